"""Tuning a method, and ranking it among the published runs of the built-in ones."""
