"""Artificial Homeostatic Hormone Systems (Hamann, Schmickl and Crailsheim, 2011)."""
