"""A digest of a function and of all that it can reach: its helpers, defaults and constants."""

import enum
import hashlib
import sys
from collections import deque
from collections.abc import Iterator, Mapping
from functools import cache, partial
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

# Their versions stand for their code.
LIBRARIES = sys.stdlib_module_names | {"numpy", "numba", "llvmlite", "scipy", "pydantic", "_pytest"}
PLAIN = (type(None), bool, int, float, complex, str, bytes, range, slice, np.generic, np.dtype)


def _home(thing: Any) -> str:
    module = thing.__name__ if isinstance(thing, ModuleType) else getattr(thing, "__module__", "")
    return str(module).partition(".")[0]


def is_a_librarys(thing: Any) -> bool:
    return _home(thing) in LIBRARIES


def is_ours(thing: Any) -> bool:
    return _home(thing) == "evolvarium"


def python_function(callee: Any) -> FunctionType | None:
    """The function itself, or the one inside `numba.njit` or `functools.cache`."""
    if isinstance(callee, FunctionType):
        return None if is_a_librarys(callee) else callee
    is_wrapper = callable(callee) and is_a_librarys(type(callee)) and not isinstance(callee, type)
    inner = getattr(callee, "__wrapped__", None) if is_wrapper else None
    return python_function(inner) if inner else None


def names_in(code: CodeType) -> Iterator[str]:
    """Of globals and attributes."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from names_in(constant)


class Fingerprint:
    """`names` are the globals and attributes that the code mentions.

    Line numbers count in users' code, because compiled rules hold their error messages.
    """

    def __init__(self, *values: Any, is_nested: bool = False) -> None:
        self.names: set[str] = set()
        self._is_nested = is_nested
        self._hash = hashlib.sha256()
        self._seen: dict[object, tuple[int, Any]] = {}
        self._waiting: deque[tuple[Any, tuple[str, ...]]] = deque()  # chains can be long
        self._add(values)
        while self._waiting:
            self._add_object(*self._waiting.popleft())
        self.digest = self._hash.hexdigest()

    def _note(self, *facts: Any) -> None:
        self._hash.update(repr(facts).encode())

    def _is_new(self, value: Any, names: tuple[str, ...]) -> bool:
        count = len(self._seen)
        number, _ = self._seen.setdefault((id(value), names), (count, value))
        self._note(number)
        return number == count

    def _add(self, value: Any, names: tuple[str, ...] = ()) -> None:
        """`names` are the attributes that may be read, if the value is a module."""
        self._note(type(value).__name__)
        if isinstance(value, enum.Enum):
            self._add((value.name, value.value))
        elif isinstance(value, PLAIN):
            self._note(value)
        elif isinstance(value, np.ndarray):
            self._note(value.dtype, value.shape)
            self._hash.update(value.tobytes())
        elif isinstance(value, tuple):
            self._note(len(value), getattr(value, "_fields", ()))
            for item in value:
                self._add(item, names)
            if type(value) is not tuple:
                self._add(type(value))
        elif isinstance(value, set | frozenset):
            self._note(sorted(Fingerprint(item).digest for item in value))
        elif isinstance(value, CodeType):
            self._note(value.co_code, value.co_names, value.co_varnames, value.co_freevars)
            self._note(value.co_argcount, value.co_kwonlyargcount)
            self._add(value.co_consts)
        elif self._is_new(value, names if isinstance(value, ModuleType) else ()):
            self._waiting.append((value, names))

    def _add_object(self, value: Any, names: tuple[str, ...]) -> None:
        if isinstance(value, MethodType):
            self._add((value.__func__, value.__self__))
        elif function := python_function(value):
            self._add(getattr(value, "targetoptions", None))
            self._add_function(function)
        elif isinstance(value, list | Mapping):
            self._add(tuple(value.items() if isinstance(value, Mapping) else value), names)
        elif isinstance(value, partial):
            self._add((value.func, value.args, value.keywords))
        elif isinstance(value, staticmethod | classmethod | property):
            self._add(value.fget if isinstance(value, property) else value.__func__)
        elif isinstance(value, ModuleType):
            self._note(value.__name__)
            if not is_a_librarys(value):
                self._add([(n, getattr(value, n)) for n in names if n in dir(value)], names)
        elif isinstance(value, type):
            self._note(value.__qualname__)
            for base in value.__mro__:
                if not (is_a_librarys(base) or is_ours(base)):
                    self._add({name: own for name, own in vars(base).items() if name[:2] != "__"})
        elif callable(value) and is_a_librarys(type(value)):
            self._note(_home(value), getattr(value, "__name__", None))
            self._add(getattr(value, "__self__", None))
        elif not is_a_librarys(type(value)) or _home(type(value)) in ("types", "argparse"):
            slots = {name: getattr(value, name, None) for name in getattr(value, "__slots__", ())}
            self._add((type(value), getattr(value, "__dict__", slots)), names)

    def _add_function(self, function: FunctionType) -> None:
        code = function.__code__
        cells = [cell.cell_contents for cell in function.__closure__ or ()]
        if str(function.__module__).startswith(f"{__package__}."):  # the toolchain, as in `cache`
            self._add((function.__module__, function.__qualname__, code, cells))
            return
        if is_ours(function) and not (cells or self._is_nested):
            own = _of_our_own(function)
            self._note(own.digest)
            self.names |= own.names
            return
        names = tuple(dict.fromkeys(names_in(code)))
        self.names.update(names)
        if not is_ours(function):
            self._note(code.co_filename, code.co_firstlineno, code.co_linetable)
        used = [
            (name, function.__globals__[name]) for name in names if name in function.__globals__
        ]
        self._add((code, function.__defaults__, function.__kwdefaults__, used, cells), names)


@cache
def _of_our_own(function: FunctionType) -> Fingerprint:
    """Only users' code changes while a process runs."""
    return Fingerprint(function, is_nested=True)
