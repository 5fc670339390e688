"""What a rule's variables hold while it is translated.

Whatever is known by then stays the Python object that it is. The classes here stand for the rest.
"""

import dataclasses
import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from llvmlite import ir

from evolvarium.kernels.rules.errors import Refusal

type Value = Any
type Kind = Any  # bool, int or float, or one of numpy's scalar types

BOOLEANS = (bool, np.bool_)
LONGEST_TUPLE = 32


@dataclass(frozen=True, eq=False)
class Number:
    """One number for all lanes, or a vector with one for each."""

    code: Any
    kind: Kind
    span: range | None = None  # that a loop's counter stays in


@dataclass(frozen=True)
class Slot:
    """What a number that a loop changes must be able to hold."""

    kind: Kind
    varies: bool


class Composite:
    """A dataclass whose fields may hold numbers."""


def is_number(value: Value) -> bool:
    return isinstance(value, Number | Slot | int | float | np.integer | np.floating | np.bool_)


def is_known(value: Value) -> bool:
    if isinstance(value, tuple):
        return all(map(is_known, value))
    return not isinstance(value, Number | Composite)


def is_table(items: tuple[Value, ...] | str) -> bool:
    """A long tuple of constants, which is treated as an array."""
    return len(items) > LONGEST_TUPLE and all(type(item) in (int, float) for item in items)


def varies(value: Value) -> bool:
    """Whether it may differ between lanes."""
    return isinstance(value, Number) and isinstance(value.code.type, ir.VectorType)


def kind_of(number: Value) -> Kind:
    if isinstance(number, Number | Slot):
        return number.kind
    if isinstance(number, np.generic | bool):
        return type(number)
    return int if isinstance(number, int) else float


def is_real(number: Value) -> bool:
    return issubclass(kind_of(number), float | np.floating)


@cache
def result_kind(operation: Callable[..., Any], *kinds: Kind) -> Kind:
    """Found by trying it, so that compiled rules compute in the types that plain Python does."""
    try:
        return type(operation(*(kind(1) for kind in kinds)))
    except TypeError:
        names = " and ".join(kind.__name__ for kind in kinds)
        raise Refusal(f"This does not work on {names}. Convert with int() or float().") from None


def common_kind(first: Value, second: Value) -> Kind:
    kinds = kind_of(first), kind_of(second)
    return result_kind(operator.or_ if set(kinds) <= set(BOOLEANS) else operator.add, *kinds)


def is_same(first: Value, second: Value) -> bool:
    if first is second:
        return True
    if type(first) is not type(second) or isinstance(first, np.ndarray):
        return False
    return (
        repr(first) == repr(second) if isinstance(first, float | np.floating) else first == second
    )


def mapped(function: Callable[..., Value], first: Value, *others: Value) -> Value:
    """Values that differ only in their numbers, with `function` applied to each set of those."""
    values = (first, *others)
    if all(map(is_number, values)):
        return function(*values)
    if all(type(other) is type(first) for other in others):
        if isinstance(first, Composite):
            parts = zip(*(vars(value).values() for value in values), strict=True)
            return type(first)(*(mapped(function, *part) for part in parts))
        if isinstance(first, tuple) and len(set(map(len, values))) == 1:
            items = (mapped(function, *item) for item in zip(*values, strict=True))
            return tuple.__new__(type(first), items)
    if all(is_same(first, other) for other in others):
        return first
    raise Refusal(
        "A variable, or a function's result, is a different kind of thing on different paths to "
        "here. Use a number on all of them, such as 0 or math.inf in place of None or of text."
    )


@dataclass(frozen=True)
class Storage:
    """All that is known of an array but where it starts. Strides are in bytes."""

    label: str = dataclasses.field(compare=False)
    base: Any
    dtype: np.dtype[Any]
    kind: Kind
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    has_lanes: bool
    is_writable: bool


@dataclass(frozen=True)
class Array(Composite):
    storage: Storage
    offset: Value
    choices: tuple[tuple[Value, int], ...] = ((True, 0),)  # which lanes add what to the offset


@dataclass(frozen=True, eq=False)
class Layout:
    """A view's fields, each with the bytes from one agent's to the next's."""

    label: str
    fields: dict[str, tuple[Array, int]]
    members: dict[str, Any]
    count: Value


@dataclass(frozen=True)
class Record(Composite):
    layout: Layout
    index: Value  # None for a whole team


@dataclass(frozen=True)
class Stretch(Composite):
    """Evenly spaced items of a sequence, or without one, a range."""

    sequence: Value
    first: Value
    step: Value
    length: Value


@dataclass(frozen=True)
class Zipped(Composite):
    sequences: tuple[Value, ...]
    length: Value


@dataclass(frozen=True)
class Cursor(Composite):
    sequence: Value
    length: Value
    position: Value


@dataclass(frozen=True)
class Coming(Composite):
    """A loop's next item. It is fetched only once it is known to exist."""

    sequence: Value
    position: Value


@dataclass(frozen=True)
class Closure(Composite):
    """A function, with its free variables and its first arguments."""

    function: Any
    free: tuple[Value, ...] = ()
    arguments: tuple[Value, ...] = ()


@dataclass(frozen=True)
class Generator(Composite):
    closure: Closure
