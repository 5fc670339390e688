"""Some libraries keep their random generator or thread count in globals, one for all threads."""

import threading

LIBRARY_GLOBALS = threading.RLock()  # held while a run has those globals set its own way
