"""Methods: named ways to get a policy for a task."""
