"""The contracts between tasks, policies, encodings and searches, with options and errors."""
