"""Searches and selection schemes."""
