"""The report: its statistics, its page and its LaTeX table."""
