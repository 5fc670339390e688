"""Rollouts, methods, training and storage."""
