"""Policies and their encodings."""
