"""Compiling kernels with numba, behind a disk cache that is never stale."""

import contextlib
import gc
import logging
import threading
from collections.abc import Callable, Iterator
from types import FunctionType
from typing import Any

import numba
import numpy as np
from numba.core import event
from numba.core.typing.templates import infer_global, make_intrinsic_template
from numba.extending import register_jitable

from evolvarium.core.errors import InputError
from evolvarium.kernels.cache import KernelCache, toolchain
from evolvarium.kernels.fingerprint import Fingerprint
from evolvarium.kernels.lanes import with_attributes
from evolvarium.kernels.pipeline import KernelCompiler

OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "_nrt": False,
    "pipeline_class": KernelCompiler,
}

log = logging.getLogger("evolvarium.compile")
_compile_lock = threading.Lock()
_entry_point_owners: list[object] = []  # numba frees machine code along with its dispatcher


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Let compiled code call `function`. It is inlined there, and may not allocate arrays."""
    register_jitable(forceinline=True, **OPTIONS)(function)
    return function


def written_by[Function: Callable[..., Any]](
    definition: Callable[..., Any],
) -> Callable[[Function], Function]:
    """Compiled code calls `definition`, a numba intrinsic, in place of the decorated function."""

    def register(function: Function) -> Function:
        template = make_intrinsic_template(function, definition, function.__name__)
        infer_global(function, numba.types.Function(template))
        return function

    return register


class Compiled:
    """A kernel that Python can call. It is compiled on first use, and releases the GIL.

    Like any kernel it may not allocate, so its caller gives it arrays for its results.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function: Any = function
        self._entry_points: dict[object, Callable[..., Any]] = {}

    def __call__(self, *arguments: Any) -> Any:
        return self.specialised(*arguments)(*arguments)

    def interpreted(self, *arguments: Any) -> Any:
        """The same call in plain Python, where records get their fields as attributes too."""
        with np.errstate(all="ignore"):  # noise relies on whole numbers that wrap round
            return self.function(*map(_with_attributes, arguments))

    def specialised(self, *examples: Any) -> Callable[..., Any]:
        """The machine code for arguments like these. It checks no types, so it is quick to call."""
        key = _kind(examples)
        if key not in self._entry_points:
            with _compile_lock:
                if key not in self._entry_points:
                    self._entry_points[key] = self._compile(examples)
        return self._entry_points[key]

    def _compile(self, examples: tuple[Any, ...]) -> Callable[..., Any]:
        signature = tuple(numba.typeof(example) for example in examples)
        source = self.function
        function = FunctionType(
            source.__code__, source.__globals__, None, source.__defaults__, source.__closure__
        )
        # numba's own cache overlooks edits to whatever a function calls.
        digest = Fingerprint(source, repr(signature), toolchain()).digest
        function.__qualname__ = f"{source.__name__}_{digest[:24]}"
        dispatcher = numba.njit(nogil=True, **OPTIONS)(function)
        with contextlib.suppress(RuntimeError):  # raised when no cache folder is writable
            dispatcher._cache = KernelCache(function)
        with (
            _collector_paused(),
            event.install_listener("numba:compile", _Announcer(source.__name__)),
        ):
            try:
                entry_point: Callable[..., Any] = _with_room(dispatcher.compile, signature)
            except InputError as error:  # it names the user's line, which numba's frames would bury
                raise error.with_traceback(None) from None
        _entry_point_owners.append(dispatcher)
        return entry_point


@contextlib.contextmanager
def _collector_paused() -> Iterator[None]:
    """numba makes many objects, and most stay. They go unscanned to the oldest generation."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if not gc.get_freeze_count():  # or this would thaw what the program itself froze
            gc.freeze()
            gc.unfreeze()
        if was_enabled:
            gc.enable()


def _with_room(work: Callable[..., Any], argument: Any) -> Any:
    """Python maps and unmaps memory whenever its calls cross the end of a 16 kB piece of stack.

    Compilers recurse, and so do it all the time. This frame is so large that it gets a new piece,
    with as much again to spare.
    """
    return work(argument)


_with_room.__code__ = _with_room.__code__.replace(co_stacksize=1 << 16)


class _Announcer(event.Listener):
    def __init__(self, name: str) -> None:
        self._unannounced = [name]

    def on_start(self, _: event.Event) -> None:
        if self._unannounced:
            log.info("Compiling the kernel %s", self._unannounced.pop())

    def on_end(self, _: event.Event) -> None:
        """Only the start is news."""


def _with_attributes(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple.__new__(type(value), map(_with_attributes, value))
    return value.view(with_attributes(value.dtype)) if isinstance(value, np.ndarray) else value


def _kind(value: Any) -> object:
    """What decides a value's numba type, found faster than `numba.typeof` does."""
    if isinstance(value, np.ndarray):
        return value.dtype, value.ndim, value.flags.c_contiguous, value.flags.writeable
    if isinstance(value, tuple):
        return type(value), *map(_kind, value)
    return value.dtype if isinstance(value, np.void) else type(value)
