"""Figures. Each function takes the result of an analysis, and returns a matplotlib Figure."""
