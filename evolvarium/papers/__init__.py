"""The two papers' studies: their experiments, their figures, and verdicts on their claims."""
