"""The contracts between tasks, policies, encodings and searches, and the kernel helpers."""
