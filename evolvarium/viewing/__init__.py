"""Episodes on screen and as GIFs."""
