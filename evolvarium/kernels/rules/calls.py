"""Calls to what is not written in Python: the few functions that the translator itself knows."""

import enum
import math
import operator as op
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np

from evolvarium.kernels.rules import library
from evolvarium.kernels.rules.errors import TO_DEBUG, Refusal
from evolvarium.kernels.rules.operations import NO_LISTS, ONE_AT_A_TIME, Operations
from evolvarium.kernels.rules.values import (
    Array,
    Cursor,
    Number,
    Record,
    Stretch,
    Value,
    Zipped,
    is_known,
    is_number,
    is_real,
    kind_of,
    result_kind,
)

EXACT = {np.floor: "floor", np.rint: "rint", np.sqrt: "sqrt", np.copysign: "copysign"}
LARGEST_CONVERTED = 2.0**31  # most processors convert vectors only to 32 bits


class Calls(Operations):
    def primitive(self, callee: Any) -> Callable[..., Value] | None:
        if isinstance(callee, type) and (callee in (bool, int, float) or _is_numpys(callee)):
            return partial(self._converted, callee)
        if isinstance(callee, partial) and callee.func == self.machine.reinterpret:
            return callee
        if callee in EXACT:
            return partial(self._exactly, callee)
        known: dict[Any, Callable[..., Value]] = {
            abs: self._absolute,
            len: self.length,
            range: self._range,
            zip: self._zip,
            enumerate: self._enumerate,
            reversed: self._reversed,
            slice: slice,
            tuple: self.unpacked,
            type: lambda value: kind_of(value) if is_number(value) else type(value),
            isinstance: lambda value, kinds: issubclass(self.call(type, value), kinds),
            hasattr: _has,
            getattr: self.get_attribute,
            setattr: self.set_attribute,
            np.ndim: _axes,
            np.zeros: partial(self._filled, 0),
            np.empty: partial(self._filled, 0),
            np.ones: partial(self._filled, 1),
        }
        return known.get(callee)

    def unpacked(self, sequence: Value) -> tuple[Value, ...]:
        length = self.length(sequence)
        if isinstance(length, Number):
            raise Refusal("Only a sequence of a fixed length can be unpacked. Loop over this one.")
        return tuple(self.item_at(sequence, index) for index in range(length))

    def cursor(self, sequence: Value) -> Cursor:
        if isinstance(sequence, Cursor):
            return sequence
        return Cursor(sequence, self.length(sequence), 0)

    def _converted(self, kind: Any, value: Value = 0) -> Value:
        machine = self.machine
        if kind is bool:
            return self.truth(value)
        if is_known(value):
            return kind(value)
        if not is_number(value):
            raise Refusal(ONE_AT_A_TIME)
        if kind is int and is_real(value):
            fits = machine.binary(op.lt, self._absolute(value), LARGEST_CONVERTED)
            problem = "A number to be made whole is NaN, or beyond 2**31. Clip it first."
            machine.fault(machine.opposite(fits), problem)
            value = machine.cast(machine.select(fits, value, 0), np.int32)
        return machine.cast(value, kind)

    def _exactly(self, function: Any, *numbers: Value) -> Value:
        if not all(map(is_number, numbers)):
            raise Refusal(ONE_AT_A_TIME)
        if is_known(numbers):
            return function(*numbers)
        kind = result_kind(function, *map(kind_of, numbers))
        return self.machine.cast(self.machine.intrinsic(EXACT[function], *numbers), kind)

    def _absolute(self, value: Value) -> Value:
        if is_known(value):
            return abs(value)
        if not is_number(value):
            raise Refusal(ONE_AT_A_TIME)
        machine = self.machine
        if is_real(value):
            return machine.intrinsic("fabs", value)
        return machine.select(machine.binary(op.lt, value, 0), machine.negative(value), value)

    def _range(self, *bounds: Value) -> Value:
        if not all(map(is_number, bounds)) or any(map(is_real, bounds)):
            raise Refusal("range() takes whole numbers. Convert with int().")
        if is_known(bounds):
            return self.imported(range(*bounds))
        whole = [self.machine.cast(bound, int) for bound in bounds]
        first, stop, step = (0, *whole, 1) if len(whole) == 1 else (*whole, 1)[:3]
        length = self.binary(op.sub, stop, first)
        if isinstance(step, Number) or step != 1:
            length = self.unary(op.neg, self.binary(op.floordiv, self.unary(op.neg, length), step))
        return Stretch(None, first, step, self.call(max, length, 0))

    def _zip(self, *sequences: Value, strict: bool = False) -> Zipped:
        lengths = [self.length(sequence) for sequence in sequences]
        for length in lengths[1:] if strict else ():
            self.machine.fault(
                self.binary(op.ne, length, lengths[0]), "The lengths in zip() differ."
            )
        return Zipped(sequences, reduce(partial(self.call, min), lengths))

    def _enumerate(self, sequence: Value, start: Value = 0) -> Zipped:
        length = self.length(sequence)
        return Zipped((Stretch(None, start, 1, length), sequence), length)

    def _reversed(self, sequence: Value) -> Value:
        if isinstance(sequence, tuple):
            return sequence[::-1]
        length = self.length(sequence)
        return Stretch(sequence, self.binary(op.sub, length, 1), -1, length)

    def _filled(self, number: int, shape: Value, dtype: Any = float) -> Array:
        if not is_known(shape):
            raise Refusal(
                "The size of an array must be known when the rule is compiled, and the number of "
                "agents is not. Use a constant, a whole-number option, or a field of each agent."
            )
        sizes = tuple(map(op.index, shape if isinstance(shape, tuple) else (shape,)))
        array = self.machine.local_array(sizes, np.dtype(dtype))
        self.call(library.write, array, number)
        return array


def is_pure(callee: Any) -> bool:
    """Whether a call whose arguments are all known can be made at once."""
    if isinstance(callee, type):
        return issubclass(callee, enum.Enum | BaseException | str)
    owner = getattr(callee, "__self__", None)
    is_lookup = isinstance(owner, dict) and callee.__name__ == "get"
    return is_lookup or owner is math or isinstance(owner, str | tuple | np.generic)


def advice_on(callee: Any) -> str:
    name = getattr(callee, "__name__", type(callee).__name__)
    homes = {
        getattr(each, "__module__", None) or ""
        for each in (callee, type(getattr(callee, "__self__", None)))
    }
    if name in ("print", "breakpoint", "set_trace"):
        return f"{name}() {TO_DEBUG}"
    if any("random" in home for home in homes):
        return (
            "Random numbers must follow from the episode's seed. Use uniform() or normal(), "
            "which are methods of a controller's `agent` and of a task's `world`."
        )
    if callee in (list, dict, set, sorted, np.array, np.asarray):
        return NO_LISTS
    if name == "mark_try_block":
        return "try and except cannot be compiled. Test for the case with `if`."
    return (
        f"{name}() cannot be compiled. A rule may call Python functions of your own, "
        "evolvarium.maths, most of math, and abs, min, max, sum and round."
    )


def _is_numpys(kind: type) -> bool:
    return issubclass(kind, np.integer | np.floating | np.bool_)


def _axes(value: Value) -> int:
    if isinstance(value, Stretch):
        return _axes(value.sequence) or 1
    if isinstance(value, tuple):
        return 1 + max(map(_axes, value), default=0)
    return len(value.storage.shape) if isinstance(value, Array) else 0


def _has(value: Value, name: str) -> bool:
    if name == "__len__":
        return isinstance(value, tuple | Array | Stretch)
    if isinstance(value, Record):
        return name in value.layout.fields or name in value.layout.members
    return is_known(value) and hasattr(value, name)
