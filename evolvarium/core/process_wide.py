"""Settings that are one for all threads: libraries' generators and thread counts, and Python's."""

import contextlib
import gc
import threading
from collections.abc import Iterator

LIBRARY_GLOBALS = threading.RLock()  # held while a run has those globals set its own way


@contextlib.contextmanager
def collector_paused() -> Iterator[None]:
    """For making very many objects without cycles, which the collector would scan in vain."""
    with LIBRARY_GLOBALS, contextlib.ExitStack() as undo:
        if gc.isenabled():
            undo.callback(gc.enable)
        gc.disable()
        yield
