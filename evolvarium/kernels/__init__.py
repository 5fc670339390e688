"""Compiling, and what compiled code is made of: lanes, maths and noise."""
