"""Python's operators, indexing and attributes, on the values of a rule."""

import operator as op
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from evolvarium.core.errors import unknown
from evolvarium.kernels import elementary
from evolvarium.kernels.rules import library
from evolvarium.kernels.rules.errors import Refusal
from evolvarium.kernels.rules.machine import Machine
from evolvarium.kernels.rules.values import (
    Array,
    Closure,
    Generator,
    Number,
    Record,
    Stretch,
    Value,
    Zipped,
    is_known,
    is_number,
    is_real,
    is_table,
    kind_of,
    mapped,
)
from evolvarium.kernels.rules.views import Method

ONE_AT_A_TIME = (
    "Rules work on one number at a time. Loop over the array, or use sum(), min(), max() or "
    "evolvarium.maths.dot()."
)
NO_LISTS = (
    "A list, tuple or dict cannot be built up or changed in a rule. Use np.zeros(n, np.float32), "
    "a field of the memory or state, or a generator expression in sum(), min() or max()."
)


class Operations(ABC):
    def __init__(self, machine: Machine) -> None:
        self.machine = machine

    @abstractmethod
    def call(self, callee: Value, /, *arguments: Value, **keywords: Value) -> Value: ...

    def imported(self, constant: Any) -> Value:
        """An object from outside the rule."""
        if isinstance(constant, np.ndarray):
            return self.machine.table(constant) if constant.ndim else constant[()]
        if isinstance(constant, tuple):
            return tuple.__new__(type(constant), map(self.imported, constant))
        if isinstance(constant, range):
            return Stretch(None, constant.start, constant.step, len(constant))
        return self.imported(tuple(constant)) if isinstance(constant, list) else constant

    def binary(self, operation: Callable[..., Any], left: Value, right: Value) -> Value:
        machine = self.machine
        if operation in (op.is_, op.is_not) or isinstance(left, Record):
            return self._identity(operation, left, right)
        if (is_known(left) and is_known(right)) or (
            isinstance(left, tuple) and operation in (op.add, op.mul)
        ):
            return operation(left, right)
        if operation is op.contains:
            return self.call(library.contains, left, right)
        if not (is_number(left) and is_number(right)):
            if isinstance(left, Array | Stretch) or isinstance(right, Array | Stretch):
                raise Refusal(ONE_AT_A_TIME)
            raise Refusal("Both sides of this operator must be numbers.")
        if operation is op.pow:
            return self._power(left, right)
        if operation not in (op.mod, op.floordiv):
            return machine.binary(operation, left, right)
        if is_real(left) or is_real(right):
            divide = elementary.modulo if operation is op.mod else elementary.floor_divide
            return self.call(divide, left, right)
        return self._divided(left, right)[operation is op.mod]

    def _identity(self, operation: Callable[..., Any], left: Value, right: Value) -> Value:
        if operation not in (op.is_, op.is_not, op.eq, op.ne):
            raise Refusal(f"This operator needs a number, such as a field of {left.layout.label}.")
        if isinstance(left, Record) and isinstance(right, Record) and left.layout is right.layout:
            same = self.machine.binary(op.eq, left.index, right.index)
        elif is_number(left) and is_number(right) and not is_known((left, right)):
            raise Refusal("Compare numbers with == or !=, not with `is`.")
        else:
            same = left is right
        return same if operation in (op.is_, op.eq) else self.machine.opposite(same)

    def _power(self, base: Value, exponent: Value) -> Value:
        if is_known(exponent) and exponent == 2:
            return self.machine.binary(
                op.mul, self.machine.cast(base, _powers(base, exponent)), base
            )
        if is_known(exponent) and exponent == 0.5:
            return self.call(elementary.sqrt, self.machine.cast(base, _powers(base, exponent)))
        result = self.call(
            elementary.power if is_real(exponent) else elementary.whole_power, base, exponent
        )
        return self.machine.cast(result, _powers(base, exponent))

    def _divided(self, left: Value, right: Value) -> tuple[Value, Value]:
        """As `divmod`. A processor traps on dividing by 0, and the lowest number by -1."""
        machine, do = self.machine, self.machine.binary
        machine.fault(do(op.eq, right, 0), "A whole number is divided by zero.")
        is_signed = np.dtype(kind_of(right)).kind == "i"
        negates = do(op.eq, right, -1) if is_signed else False
        safe = machine.select(machine.either(do(op.eq, right, 0), negates), 1, right)
        times = do(op.floordiv, left, safe)
        if is_signed:
            times = machine.select(negates, do(op.sub, 0, left), times)
        rest = do(op.sub, left, do(op.mul, times, right))
        signs_differ = do(op.xor, do(op.lt, rest, 0), do(op.lt, right, 0))
        overshot = machine.both(do(op.ne, rest, 0), signs_differ)
        return (
            machine.select(overshot, do(op.sub, times, 1), times),
            machine.select(overshot, do(op.add, rest, right), rest),
        )

    def unary(self, operation: Callable[..., Any], value: Value) -> Value:
        if operation is op.not_:
            return self.machine.opposite(self.truth(value))
        if is_known(value):
            return operation(value)
        if not isinstance(value, Number):
            raise Refusal(ONE_AT_A_TIME)
        if operation is op.invert and value.kind is np.bool_:
            return self.machine.opposite(value)
        if operation is op.invert:
            return self.machine.binary(op.xor, value, operation(value.kind(0)))
        return self.machine.negative(value) if operation is op.neg else value

    def truth(self, value: Value) -> Value:
        if isinstance(value, Array):
            raise Refusal("An array is neither true nor false. Test one of its numbers.")
        if isinstance(value, Stretch) or (isinstance(value, Record) and value.index is None):
            value = self.length(value)
        return self.machine.cast(value, bool)

    def length(self, sequence: Value) -> Value:
        match sequence:
            case Array():
                return sequence.storage.shape[0]
            case Record(index=None):
                return sequence.layout.count
            case Stretch() | Zipped():
                return sequence.length
            case tuple() | str():
                return len(sequence)
            case Generator():
                raise Refusal("A generator expression can go only into sum, min, max, any or all.")
        raise Refusal("This is one value, not an array or another sequence.")

    def item_at(self, sequence: Value, position: Value) -> Value:
        """`position` must be in range."""
        machine = self.machine
        match sequence:
            case Array():
                return self._read(self._row(sequence, position))
            case Record():
                return replace(sequence, index=position)
            case Zipped():
                return tuple(self.item_at(each, position) for each in sequence.sequences)
            case Stretch(inner, first, step, length):
                index = machine.binary(op.add, first, machine.binary(op.mul, position, step))
                if isinstance(index, Number) and is_known((first, step, length)):
                    index = replace(index, span=range(first, first + step * length, step))
                return index if inner is None else self.item_at(inner, index)
        if not isinstance(position, Number):
            return sequence[position]
        if is_table(sequence):
            number = self.item_at(machine.table(np.array(sequence)), position)
            return machine.cast(number, float if is_real(number) else int)
        chosen = sequence[-1]
        for index, item in enumerate(sequence[:-1]):
            is_wanted = machine.binary(op.eq, position, index)
            chosen = mapped(partial(machine.select, is_wanted), item, chosen)
        return chosen

    def get_item(self, container: Value, index: Value) -> Value:
        if isinstance(container, dict):
            if not is_known(index):
                raise Refusal("A dict's key must be a constant. Index a tuple or an array instead.")
            return self.imported(container[index])
        place = self._place(container, index)
        return self._read(place) if isinstance(place, Array) else place

    def set_item(self, container: Value, index: Value, value: Value) -> None:
        if not isinstance(_array_under(container), Array):
            raise Refusal(NO_LISTS)
        self._write(self._place(container, index), value)

    def _place(self, container: Value, index: Value) -> Value:
        """An item, but from an array it is not loaded yet."""
        if isinstance(container, Array):
            return self._in_array(container, index if isinstance(index, tuple) else (index,))
        if isinstance(index, slice):
            return self._slice(container, index)
        if isinstance(container, Record) and isinstance(index, str):
            raise Refusal(f"Write {container.layout.label}.{index} instead.")
        label = container.layout.label if isinstance(container, Record) else "a sequence"
        position = self.machine.checked_index(index, self.length(container), label)
        while isinstance(container, Stretch) and container.sequence is not None:
            position = self.item_at(replace(container, sequence=None), position)
            container = container.sequence
        if isinstance(container, Array):
            return self._row(container, position)
        return self.item_at(container, position)

    def _in_array(self, array: Array, indices: tuple[Value, ...]) -> Value:
        machine, storage, axis = self.machine, array.storage, 0
        if len(indices) > len(storage.shape):
            raise Refusal(
                f"{storage.label} has shape {storage.shape}, so these indices are too many."
            )
        for index in indices:
            shape, strides = list(array.storage.shape), list(array.storage.strides)
            if not isinstance(index, slice):
                position = machine.checked_index(index, shape[axis], storage.label)
                array = machine.moved(array, position, strides.pop(axis), shape.pop(axis))
            elif is_known((index.start, index.stop, index.step)):
                kept = range(shape[axis])[index]
                array = machine.moved(array, kept.start if kept else 0, strides[axis])
                shape[axis], strides[axis] = len(kept), strides[axis] * kept.step
                axis += 1
            elif axis == 0 and index is indices[-1]:
                return self._slice(array, index)
            else:
                raise Refusal("Only the last index may be a slice whose bounds change.")
            array = _reshaped(array, shape, strides)
        return array

    def _slice(self, sequence: Value, part: slice) -> Value:
        length = self.length(sequence)
        if is_known((part.start, part.stop, part.step, length)):
            if isinstance(sequence, tuple | str):
                return sequence[part]
            return replace(self.imported(range(length)[part]), sequence=sequence)
        if part.step is not None:
            raise Refusal("This slice cannot have a step. Loop over a range, or use reversed().")
        first, count = self.call(library.slice_bounds, part.start, part.stop, length)
        return Stretch(sequence, first, 1, count)

    def _row(self, array: Array, position: Value) -> Array:
        shape, strides = array.storage.shape, array.storage.strides
        return _reshaped(
            self.machine.moved(array, position, strides[0], shape[0]), shape[1:], strides[1:]
        )

    def _read(self, place: Array) -> Value:
        return place if place.storage.shape else self.machine.load(place)

    def _write(self, place: Value, value: Value) -> None:
        if not isinstance(place, Array) or place.storage.shape:
            target, source = _array_under(place), _array_under(value)
            may_overlap = isinstance(source, Array) and (
                (source.storage.base, source.storage.label)
                == (target.storage.base, target.storage.label)
            )
            if may_overlap and source is not value:
                raise Refusal("A slice whose bounds change cannot be copied into its own array.")
            self.call(
                library.write, place, self.call(library.copy, value) if may_overlap else value
            )
        elif is_number(value):
            self.machine.store(place, value)
        else:
            raise Refusal(f"One place in {place.storage.label} holds one number, and this is none.")

    def get_attribute(self, owner: Value, name: str) -> Value:
        if isinstance(owner, Record):
            if name not in owner.layout.members:
                return self._read(self._field(owner, name))
            member = owner.layout.members[name]
            if isinstance(member, Method):
                return Closure(member.function, arguments=(owner,))
            return self.imported(member)
        if isinstance(owner, Array) and name == "copy":
            return Closure(library.copy, arguments=(owner,))
        if isinstance(owner, Array):
            shape = owner.storage.shape
            facts = {"shape": shape, "ndim": len(shape), "size": int(np.prod(shape))}
            if name not in (*facts, "dtype"):
                raise Refusal(ONE_AT_A_TIME)
            return facts.get(name, owner.storage.dtype)
        if isinstance(owner, Number) and name == "view":
            return partial(self.machine.reinterpret, owner)
        if isinstance(owner, tuple) and name in ("append", "extend", "pop", "sort", "insert"):
            raise Refusal(NO_LISTS)
        if not (is_known(owner) or name in getattr(owner, "_fields", ())):
            raise Refusal(f"This value has no attribute '{name}' in a rule.")
        return self.imported(getattr(owner, name))

    def set_attribute(self, owner: Value, name: str, value: Value) -> None:
        if not isinstance(owner, Record) or name in owner.layout.members:
            raise Refusal("Only memory and state can be changed in a rule. Declare a field there.")
        self._write(self._field(owner, name), value)

    def _field(self, record: Record, name: str) -> Array:
        layout = record.layout
        if record.index is None:
            raise Refusal(f"This is the whole team. Take one {layout.label} from it, as in a loop.")
        if name not in layout.fields:
            known = [each for each in (*layout.fields, *layout.members) if each[0] != "_"]
            raise Refusal(unknown(f"field of {layout.label}", name, known))
        array, stride = layout.fields[name]
        return self.machine.moved(array, record.index, stride)


def _powers(base: Value, exponent: Value) -> Any:
    return type(kind_of(base)(1) ** kind_of(exponent)(1))


def _array_under(value: Value) -> Value:
    return _array_under(value.sequence) if isinstance(value, Stretch) else value


def _reshaped(array: Array, shape: Any, strides: Any) -> Array:
    storage = replace(array.storage, shape=tuple(shape), strides=tuple(strides))
    return replace(array, storage=storage)
