"""Rollouts on the CPU and the GPU, and their scores."""
