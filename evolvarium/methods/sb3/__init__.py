"""The bridge to Stable-Baselines3. Only training and converting need it; replaying does not."""
