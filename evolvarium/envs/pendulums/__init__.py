"""Coupled inverted pendulums (Hamann, Schmickl and Crailsheim, 2011)."""
