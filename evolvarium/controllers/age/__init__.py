"""Analog Genetic Encoding, modular or not (Duerr, Mattiussi and Floreano, 2010)."""
