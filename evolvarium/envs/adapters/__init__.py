"""Any task as an environment of Gymnasium, PettingZoo or Stable-Baselines3."""
