"""Rules: plain Python for one episode, compiled to vector code for many. See `rule.py`."""
