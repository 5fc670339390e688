"""Training a policy: settings, budgets, runs and their files."""
