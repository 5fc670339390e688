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
        self._seen: dict[int, tuple[int, Any]] = {}
        self._waiting: deque[Any] = deque()  # chains of objects can be too long for recursion
        self._namespaces: list[tuple[Any, set[str]]] = []  # each with the names not yet followed
        self._add(values)
        while self._waiting:
            self._add_object(self._waiting.popleft())
            if not self._waiting:
                self._follow_names()
        self.digest = self._hash.hexdigest()

    def _note(self, *facts: Any) -> None:
        self._hash.update(repr(facts).encode())

    def _add(self, value: Any) -> None:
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
            for item in (*value, *[type(value)] * (type(value) is not tuple)):
                self._add(item)
        elif isinstance(value, set | frozenset):
            self._note(sorted(Fingerprint(item).digest for item in value))
        elif isinstance(value, CodeType):
            self._note(value.co_code, value.co_names, value.co_varnames, value.co_freevars)
            self._note(value.co_argcount, value.co_kwonlyargcount)
            self._add(value.co_consts)
        else:
            if id(value) not in self._seen:
                self._seen[id(value)] = len(self._seen), value  # kept, so that its id stays its own
                self._waiting.append(value)
            self._note(self._seen[id(value)][0])

    def _add_object(self, value: Any) -> None:
        if isinstance(value, MethodType):
            self._add((value.__func__, value.__self__))
        elif isinstance(value, staticmethod | classmethod | property):
            self._add(value.fget if isinstance(value, property) else value.__func__)
        elif isinstance(value, ModuleType | type):
            self._note(value.__name__)
            if not is_a_librarys(value):
                self._namespaces.append((value, set(dir(value))))
                self._add(list(value) if isinstance(value, enum.EnumType) else None)
        elif function := python_function(value):
            self._add(getattr(value, "targetoptions", None))
            self._add_function(function)
        elif isinstance(value, list | Mapping):
            self._add(tuple(value.items() if isinstance(value, Mapping) else value))
        elif isinstance(value, partial):
            self._add((value.func, value.args, value.keywords))
        elif callable(value) and is_a_librarys(type(value)):
            self._note(_home(value), getattr(value, "__name__", None))
            self._add(getattr(value, "__self__", None))
        elif not is_a_librarys(type(value)) or _home(type(value)) in ("types", "argparse"):
            slots = {name: getattr(value, name, None) for name in getattr(value, "__slots__", ())}
            self._add((type(value), getattr(value, "__dict__", slots)))

    def _follow_names(self) -> None:
        """Of a module or a class, only what some code mentions counts."""
        for namespace, left in self._namespaces:
            mentioned = sorted(left & self.names)
            left -= self.names
            self._add(tuple((name, getattr(namespace, name, None)) for name in mentioned))

    def _add_function(self, function: FunctionType) -> None:
        code, space = function.__code__, function.__globals__
        cells = [cell.cell_contents for cell in function.__closure__ or ()]
        if str(function.__module__).startswith(f"{__package__}."):  # the toolchain, as in `cache`
            self._add((function.__module__, function.__qualname__, code, cells))
        elif is_ours(function) and not (cells or self._is_nested):
            own = _of_our_own(function)
            self._note(own.digest)
            self.names |= own.names
        else:
            names = dict.fromkeys(names_in(code))
            self.names.update(names)
            if not is_ours(function):
                self._note(code.co_filename, code.co_firstlineno, code.co_linetable)
            used = [(name, space[name]) for name in names if name in space]
            self._add((code, function.__defaults__, function.__kwdefaults__, used, cells))


@cache
def _of_our_own(function: FunctionType) -> Fingerprint:
    """Only users' code changes while a process runs."""
    return Fingerprint(function, is_nested=True)
