"""Many runs: experiment files, scheduling, and the report."""
