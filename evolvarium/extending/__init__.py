"""Registering and checking users' own parts."""
