"""Loads, stores and faults, each for the lanes that take the present path."""

import contextlib
import math
import operator as op
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils

from evolvarium.kernels.lanes import CACHE_LINE
from evolvarium.kernels.rules.arithmetic import WORD, Arithmetic, scalar_type
from evolvarium.kernels.rules.errors import Refusal, Site, at_users_line
from evolvarium.kernels.rules.values import (
    BOOLEANS,
    Array,
    Number,
    Storage,
    Value,
    is_number,
    is_real,
    kind_of,
    varies,
)

BYTE = ir.IntType(8)
FIRST_FAULT = 2  # a rule's function returns 0 or 1, or else this plus the fault's number
MOST_CHOICES = 16  # beyond that, fetching lane by lane is faster
MOST_LOCAL_NUMBERS = 100_000
LARGEST_ON_STACK = 8192  # bytes; some systems give a thread half a megabyte


def strides_of(shape: tuple[int, ...], item_bytes: int) -> tuple[int, ...]:
    return tuple(item_bytes * math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


class Machine(Arithmetic):
    def __init__(self, builder: Any, lanes: int) -> None:
        super().__init__(builder, lanes)
        self.mask: Value = True  # the lanes that take the present path
        self.playing: Value = True  # idle lanes hold anything, so they can have no fault
        self.sites: list[Site] = []
        self.faults: dict[str, int] = {}
        self.lane_by_lane: dict[str, None] = {}  # the places that are no vector code
        self._narrowings: dict[Number, tuple[Value, Number]] = {}
        self.heap_bytes = 0  # that the function's last argument must point to
        self._tables: dict[object, Array] = {}
        self.loops = self.operations = 0  # how many have been written
        self.short_loops: dict[object, bool] = {}
        self._is_unrolling = False

    @contextlib.contextmanager
    def unrolling(self) -> Iterator[None]:
        outside, self._is_unrolling = self._is_unrolling, True
        yield
        self._is_unrolling = outside

    def narrowed(self, condition: Number) -> Number:
        """The present mask's lanes in which `condition` holds."""
        mask = self.both(self.mask, condition)
        self._narrowings[mask] = self.mask, condition
        return mask

    def within(self, mask: Value, wider: Value) -> Value:
        """A condition that tells `mask` from the rest of `wider`, and is cheaper if it can be."""
        parent, condition = self._narrowings.get(mask, (wider, mask))
        return condition if parent is wider else mask

    def fault(self, condition: Value, problem: str) -> None:
        """Leave the rule if `condition` holds in a lane that is playing and takes this path."""
        if varies(condition) or varies(self.mask):
            condition = self.both(self.both(condition, self.mask), self.playing)
        self.leave_if(self.in_any_lane(condition), problem)

    def leave_if(self, condition: Value, problem: str) -> None:
        if isinstance(condition, Number) or condition:
            number = self.faults.setdefault(at_users_line(self.sites, problem), len(self.faults))
            with self.builder.if_then(self.code(condition, bool), likely=False):
                self.builder.ret(WORD(FIRST_FAULT + number))

    def checked_index(self, index: Value, length: Value, label: str) -> Value:
        """Counted from the end if negative, and in range even in lanes that do not use it."""
        if not is_number(index) or is_real(index) or kind_of(index) in BOOLEANS:
            raise Refusal(f"An index of {label} must be a whole number. Convert it with int().")
        index = self.cast(index, int)
        size = "" if isinstance(length, Number) else f": there are {length} along that axis"
        problem = f"An index of {label} is out of range{size}."
        span = index.span if size and isinstance(index, Number) else None
        if span and 0 <= span[0] < length and 0 <= span[-1] < length:
            return index
        wrapped = self.binary(op.add, index, length)
        index = self.select(self.binary(op.lt, index, 0), wrapped, index)
        outside = self.either(self.binary(op.lt, index, 0), self.binary(op.ge, index, length))
        if outside is True and not self._is_unrolling:  # a loop may never reach this round
            raise Refusal(problem)
        self.fault(outside, problem)
        return self.select(outside, 0, index)

    def moved(self, array: Array, steps: Value, stride: int, length: int | None = None) -> Array:
        """Where lanes differ on a short axis, all its places are visited, each under a mask."""
        if varies(steps) and length and length * len(array.choices) <= MOST_CHOICES:
            choices = tuple(
                (self.both(lanes, self.binary(op.eq, steps, step)), offset + step * stride)
                for lanes, offset in array.choices
                for step in range(length)
            )
            return replace(array, choices=choices)
        offset = self.binary(op.add, array.offset, self.binary(op.mul, steps, stride))
        return replace(array, offset=offset)

    def load(self, place: Array) -> Value:
        (_, first), *others = place.choices
        number = self._load(self.moved(place, first, 1))
        for lanes, offset in others:
            number = self.select(lanes, self._load(self.moved(place, offset, 1)), number)
        return number

    def _load(self, place: Array) -> Value:
        storage = place.storage
        element, as_vector = _stored_type(storage), storage.has_lanes and self.lanes > 1
        if varies(place.offset):
            code = self._gather(place)
        else:
            kind = ir.VectorType(element, self.lanes) if as_vector else element
            address = self._address(storage, self.code(place.offset, int), kind)
            code = self.builder.load(address, align=storage.dtype.itemsize)
        if storage.kind in BOOLEANS:
            return self.cast(Number(code, np.uint8), storage.kind)
        return Number(code, storage.kind)

    def store(self, place: Array, number: Value) -> None:
        storage = place.storage
        if not storage.is_writable:
            raise Refusal(f"{storage.label} cannot be changed here. Copy it into a variable.")
        if is_real(number) and storage.dtype.kind in "iu":
            raise Refusal(f"{storage.label} holds whole numbers. Convert with int() or round().")
        number = self.cast(number, storage.kind)
        for lanes, offset in place.choices:
            self._store(self.moved(place, offset, 1), number, self.both(self.mask, lanes))

    def _store(self, place: Array, number: Value, mask: Value) -> None:
        storage = place.storage
        if mask is not True:
            number = self.select(mask, number, self._load(place))
        code = self.code(
            number, np.uint8 if storage.kind in BOOLEANS else storage.kind, self.lanes > 1
        )
        if varies(place.offset):
            numbers = self._spilled(code)
            self._each_address(
                place, lambda lane, at: self.builder.store(self.builder.load(numbers(lane)), at)
            )
        else:
            address = self._address(storage, self.code(place.offset, int), code.type)
            self.builder.store(code, address, align=storage.dtype.itemsize)

    def local_array(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
        if min(shape, default=-1) < 0 or math.prod(shape) > MOST_LOCAL_NUMBERS:
            raise Refusal(f"An array needs a length, and may hold {MOST_LOCAL_NUMBERS:,} numbers.")
        builder, row = self.builder, dtype.itemsize * self.lanes
        size = row * max(math.prod(shape), 1)
        with builder.goto_entry_block():
            if size <= LARGEST_ON_STACK or self.is_gpu:
                room = builder.alloca(ir.ArrayType(BYTE, size))
                room.align = CACHE_LINE
                base = builder.bitcast(room, BYTE.as_pointer())
            else:
                base = builder.gep(builder.function.args[-1], [cgutils.intp_t(self.heap_bytes)])
                self.heap_bytes += size + -size % CACHE_LINE
        strides = strides_of(shape, row)
        return Array(Storage("an array", base, dtype, dtype.type, shape, strides, True, True), 0)

    def table(self, numbers: Any) -> Array:
        """A constant array."""
        key = numbers.dtype, numbers.shape, numbers.tobytes()
        if key not in self._tables:
            self._tables[key] = self._new_table(numbers)
        return self._tables[key]

    def _new_table(self, numbers: Any) -> Array:
        if numbers.dtype.kind not in "biuf":
            raise Refusal(f"Rules take arrays of numbers, not of {numbers.dtype}.")
        module, dtype, shape = self.builder.module, numbers.dtype, numbers.shape
        content = cgutils.make_bytearray(numbers.tobytes() + bytes(dtype.itemsize))
        table = cgutils.global_constant(module, f"table_{len(module.globals)}", content)
        table.align = dtype.itemsize
        base, strides = table.bitcast(BYTE.as_pointer()), strides_of(shape, dtype.itemsize)
        storage = Storage("a constant", base, dtype, dtype.type, shape, strides, False, False)
        return Array(storage, 0)

    def _address(self, storage: Storage, offset: Any, kind: Any) -> Any:
        address = self.builder.gep(storage.base, [offset], inbounds=True)
        return self.builder.bitcast(address, kind.as_pointer())

    def _gather(self, place: Array) -> Any:
        builder, vector = self.builder, ir.VectorType(_stored_type(place.storage), self.lanes)
        numbers = self._spilled(vector(None))
        self._each_address(place, lambda lane, at: builder.store(builder.load(at), numbers(lane)))
        return builder.load(builder.bitcast(numbers(WORD(0)), vector.as_pointer()))

    def _spilled(self, vector: Any) -> Callable[[Any], Any]:
        """Gives the address of each lane's number."""
        room = cgutils.alloca_once_value(self.builder, vector)
        first = self.builder.bitcast(room, vector.type.element.as_pointer())
        return lambda lane: self.builder.gep(first, [lane])

    def _each_address(self, place: Array, visit: Callable[[Any, Any], Any]) -> None:
        builder, storage = self.builder, place.storage
        problem = f"The index of {storage.label} differs between episodes."
        self.lane_by_lane[at_users_line(self.sites, problem)] = None
        offsets = self._spilled(place.offset.code)
        with cgutils.for_range(builder, cgutils.intp_t(self.lanes)) as loop:
            own = builder.mul(
                loop.index, cgutils.intp_t(storage.dtype.itemsize * storage.has_lanes)
            )
            offset = builder.add(builder.load(offsets(loop.index)), own)
            visit(loop.index, self._address(storage, offset, _stored_type(storage)))


def _stored_type(storage: Storage) -> Any:
    return BYTE if storage.kind in BOOLEANS else scalar_type(storage.kind)
