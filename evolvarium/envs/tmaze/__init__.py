"""An e-puck that looks for the higher of two rewards (Duerr, Mattiussi and Floreano, 2010)."""
