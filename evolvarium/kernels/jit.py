"""Compiling kernels with numba, behind a disk cache that is never stale."""

import contextlib
import hashlib
import logging
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core import event
from numba.extending import register_jitable

from evolvarium.kernels import simd, vector_code

Function = TypeVar("Function", bound=Callable[..., Any])

log = logging.getLogger("evolvarium.compile")
_compile_lock = threading.Lock()
_entry_point_owners: list[object] = []  # numba frees machine code along with its dispatcher


def kernel(function: Function) -> Function:
    """Let compiled code call `function`. It is inlined there, and may not allocate arrays."""
    function.is_kernel = True  # type: ignore[attr-defined]
    register_jitable(forceinline=True, error_model="numpy", _nrt=False, no_cfunc_wrapper=True)(
        function
    )
    return function


class Compiled:
    """A kernel that Python can call. It is compiled on first use, and releases the GIL."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function: Any = function
        self._entry_points: dict[object, Callable[..., Any]] = {}

    def __call__(self, *arguments: Any) -> Any:
        return self.specialised(*arguments)(*arguments)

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
        source = self._function
        function = FunctionType(source.__code__, source.__globals__, closure=source.__closure__)
        # numba names cache files after the function and overlooks edits to its callees. A name per
        # version and signature also keeps processes that compile at once out of each other's files.
        digest = hashlib.sha256(repr((list(_ingredients(source, set())), signature)).encode())
        for module in (simd, vector_code):
            digest.update(Path(str(module.__file__)).read_bytes())
        function.__qualname__ = f"{source.__name__}_{digest.hexdigest()[:20]}"
        dispatcher = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
        with contextlib.suppress(RuntimeError):  # raised when no cache folder is writable
            dispatcher.enable_caching()
        with event.install_listener("numba:compile", _Announcer(source.__name__)):
            entry_point: Callable[..., Any] = dispatcher.compile(signature)
        _entry_point_owners.append(dispatcher)
        return entry_point


class _Announcer(event.Listener):
    def __init__(self, name: str) -> None:
        self._unannounced = [name]

    def on_start(self, _: event.Event) -> None:
        if self._unannounced:
            log.info("Compiling the kernel %s", self._unannounced.pop())

    def on_end(self, _: event.Event) -> None:
        """Only the start is news."""


def _kind(value: Any) -> object:
    """What decides a value's numba type, found faster than `numba.typeof` does."""
    if isinstance(value, np.ndarray):
        return value.dtype, value.ndim, value.flags.c_contiguous, value.flags.writeable
    if isinstance(value, tuple):
        return type(value), *map(_kind, value)
    return value.dtype if isinstance(value, np.void) else type(value)


def _ingredients(value: Any, seen: set[object]) -> Iterator[object]:
    """The bytecode and constants that end up in a kernel's machine code, its callees' included."""
    if isinstance(value, FunctionType):
        yield value.__qualname__
        if value in seen:
            return
        seen.add(value)
        code = value.__code__
        yield from _ingredients(code, seen)
        used = [value.__globals__.get(name) for name in code.co_names]
        modules = [vars(module) for module in used if isinstance(module, ModuleType)]
        used += [module.get(name) for module in modules for name in code.co_names]
        used += [cell.cell_contents for cell in value.__closure__ or ()]
        for item in used:
            if not isinstance(item, FunctionType) or hasattr(item, "is_kernel"):
                yield from _ingredients(item, seen)
    elif isinstance(value, CodeType):
        yield value.co_code, value.co_names
        yield from _ingredients(value.co_consts, seen)
    elif isinstance(value, tuple):
        for item in value:
            yield from _ingredients(item, seen)
    elif isinstance(value, np.ndarray):
        yield value.dtype, value.tobytes()
    elif isinstance(value, int | float | str | np.generic | type):
        yield value
