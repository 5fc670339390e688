"""Rules in plain Python, where `print` and a debugger work."""

import builtins
import contextlib
import os
from collections.abc import Callable, Hashable, Iterator
from enum import Enum
from functools import cache
from types import BuiltinFunctionType, CellType, FunctionType, ModuleType
from typing import Any

import numpy as np

from evolvarium.kernels.fingerprint import is_a_librarys, is_ours, names_in, python_function
from evolvarium.kernels.rules.library import OF_NUMBERS, SUBSTITUTES
from evolvarium.kernels.rules.views import Method

SWITCH = "EVOLVARIUM_PLAIN_PYTHON"


@contextlib.contextmanager
def plain_python() -> Iterator[None]:
    """Inside this `with` block, the rules of controllers and tasks are not compiled.

    They run as the Python that they are, at one or two thousand agent-steps a second.
    `print`, `breakpoint()` and a debugger work in them, and errors have ordinary tracebacks.
    """
    was_on, os.environ[SWITCH] = is_plain(), "1"
    try:
        yield
    finally:
        os.environ[SWITCH] = str(int(was_on))


def is_plain() -> bool:
    return os.environ.get(SWITCH) == "1"


def with_our_maths(value: Any, made: dict[Any, Any] | None = None) -> Any:
    """The same code, but it finds the functions that compiled rules get, and so their bits."""
    made = {} if made is None else made
    if isinstance(value, Method):
        return Method(with_our_maths(value.function, made))
    if isinstance(value, ModuleType):
        is_plain_library = is_a_librarys(value) and value.__name__ not in (
            "math",
            "numpy",
            "numpy.linalg",
        )
        return value if is_plain_library else _Namespace(value)
    if isinstance(value, type) and not (is_a_librarys(value) or issubclass(value, tuple | Enum)):
        return _Namespace(value)
    if type(value) in (tuple, list) and any(map(callable, value)):
        return tuple(with_our_maths(item, made) for item in value)
    if type(value) is dict and any(map(callable, value.values())):
        return {key: with_our_maths(item, made) for key, item in value.items()}
    if callable(value) and isinstance(value, Hashable) and value in SUBSTITUTES:
        return _substitute(value)
    if function := python_function(value):
        is_fixed = is_ours(function) and not function.__closure__
        return _copy(function, _OUR_COPIES if is_fixed else made)
    return value


_OUR_COPIES: dict[Any, Any] = {}


def _copy(function: FunctionType, made: dict[Any, Any]) -> Any:
    if function not in made:
        space, cells = dict(function.__globals__), function.__closure__ or ()
        own_cells = tuple(CellType() for _ in cells)
        copy = FunctionType(function.__code__, space, None, function.__defaults__, own_cells)
        made[function], copy.__kwdefaults__ = copy, function.__kwdefaults__
        for name in names_in(function.__code__):
            found = function.__globals__.get(name, getattr(builtins, name, None))
            if isinstance(found, BuiltinFunctionType) or name in function.__globals__:
                space[name] = with_our_maths(found, made)
        for own, cell in zip(own_cells, cells, strict=True):
            own.cell_contents = with_our_maths(cell.cell_contents, made)
    return made[function]


@cache
def _substitute(original: Callable[..., Any]) -> Callable[..., Any]:
    def substitute(*arguments: Any, **keywords: Any) -> Any:
        """What could not be compiled anyway, such as a `print` of np.tanh(array), is left as is."""
        has_array = original in OF_NUMBERS and any(isinstance(a, np.ndarray) for a in arguments)
        if has_array or keywords.keys() - {"start"}:
            return original(*arguments, **keywords)
        return with_our_maths(SUBSTITUTES[original])(*arguments, **keywords)

    return substitute


class _Namespace:
    """A module or a class, whose functions get our maths as they are looked up."""

    def __init__(self, original: Any) -> None:
        self.__original = original

    def __getattr__(self, name: str) -> Any:
        found = vars(self)[name] = with_our_maths(getattr(self.__original, name))
        return found

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self.__original(*arguments, **keywords)
