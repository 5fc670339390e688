"""The tasks, and the adapters that all of them share."""
