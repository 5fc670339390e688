"""NEAT genomes from neat-python, as policies."""
