"""Neural networks: plastic, recurrent and layered."""
