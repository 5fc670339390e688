"""Branches and loops for many lanes at once.

Where lanes may disagree on a branch, both sides run, each under a mask of the lanes that take it,
and variables are blended where the sides meet. A loop goes round until its last lane has left.
What is the same in all lanes, such as a loop's counter, stays one number with an ordinary branch.
"""

import operator as op
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial, reduce
from typing import Any, NamedTuple

from llvmlite import ir

from evolvarium.kernels.rules.machine import Machine
from evolvarium.kernels.rules.program import Program
from evolvarium.kernels.rules.values import (
    Cursor,
    Number,
    Slot,
    Stretch,
    Value,
    Zipped,
    common_kind,
    is_number,
    is_same,
    is_table,
    kind_of,
    mapped,
    varies,
)
from evolvarium.kernels.vector_code import hint_loop

WORTH_SKIPPING = 30  # vector instructions, where no lane may need them
DIVISION = 10  # its cost in those
MOST_UNROLLED_ROUNDS = 32
MOST_UNROLLED_OPERATIONS = 500
MOST_UNROLLED_WORK = 16_000  # instructions times lanes, of a loop that LLVM is asked to unroll
MOST_ROUNDS = 1_000_000  # of a `while` loop, which nothing could interrupt

Variables = dict[str, Value]


class Path(NamedTuple):
    """A jump to a block, by the lanes in `mask`, if `taken`, which is the same for all lanes."""

    target: int
    taken: Value
    mask: Value
    variables: Variables


class Flow:
    def __init__(
        self, machine: Machine, program: Program, run_block: Callable[[Path], list[Path]]
    ) -> None:
        self._machine, self._builder = machine, machine.builder
        self._program, self._run_block = program, run_block

    def region(self, path: Path) -> list[Path]:
        """Write a block and all that it dominates, and return the paths that lead out of them."""
        if path.target not in self._program.loops:
            return self._block(path)
        return self._follow(self._program.after_loop[path.target], self._loop(path), path)

    def merged(self, paths: list[Path], whole: Path | None = None) -> Path:
        """Paths to one block. Give `whole` if they are all that has become of it."""
        machine, (*earlier, last) = self._machine, paths
        share_mask = all(path.mask is last.mask for path in earlier)
        masks = [machine.within(p.mask, whole.mask) if whole else p.mask for p in paths]
        takers = [
            path.taken if share_mask else machine.both(path.taken, mask)
            for path, mask in zip(paths, masks, strict=True)
        ]
        variables = last.variables
        for path, condition in reversed(list(zip(earlier, takers, strict=False))):
            variables = {
                name: mapped(partial(machine.select, condition), path.variables[name], value)
                for name, value in variables.items()
                if name in path.variables
            }
        if whole is not None:
            return Path(last.target, True, whole.mask, variables)
        anyone = reduce(machine.either, takers)
        taken, mask = (anyone, last.mask) if share_mask else (True, anyone)
        return Path(last.target, taken, mask, variables)

    def _block(self, path: Path) -> list[Path]:
        return self._follow(self._program.after_block[path.target], self._run_block(path), path)

    def _follow(self, labels: list[int], paths: list[Path], whole: Path) -> list[Path]:
        for label in labels:
            arriving, paths = _split(paths, label)
            if arriving:
                path = self.merged(arriving, None if paths else whole)
                paths += self._if_taken(path, whole, self.region)
        return paths

    def _if_taken(self, path: Path, whole: Path, write: Callable[[Path], list[Path]]) -> list[Path]:
        """Write code that is skipped unless `path` is taken, and if it is long, by some lane."""
        if path.taken is True and path.mask is whole.mask:
            return write(path)
        machine, builder = self._machine, self._builder
        before, blocks, loops = builder.block, builder.function.blocks, machine.loops
        first = len(blocks)
        builder.position_at_end(builder.append_basic_block())
        paths = write(path._replace(taken=True))
        inside, last = set(blocks[first:]), builder.block
        is_long = _cost(inside) > WORTH_SKIPPING
        builder.position_at_end(before)
        needed = path.taken
        if path.mask is not whole.mask and (is_long or machine.loops > loops):
            needed = machine.both(needed, machine.in_any_lane(path.mask))
        if needed is True:
            builder.branch(blocks[first])
            builder.position_at_end(last)
            return paths
        join = builder.append_basic_block()
        builder.cbranch(needed.code, blocks[first], join)
        builder.position_at_end(last)
        builder.branch(join)
        builder.position_at_end(join)
        brought: dict[Number, Number] = {}

        def or_zero(number: Value) -> Value:
            if _is_made_in(number, inside) and number not in brought:
                brought[number] = self._phi(number, (None, before), (number.code, last))
            return brought.get(number, number)

        def taken(own: Value) -> Value:
            if path.taken is True and own is True:
                return True  # if the code was skipped, the mask is empty
            return self._phi(own, (None, before), (machine.code(own, bool), last))

        return [
            Path(p.target, taken(p.taken), or_zero(p.mask), _each(or_zero, p.variables))
            for p in paths
        ]

    def _loop(self, path: Path) -> list[Path]:
        program, header = self._program, path.target
        cursor = path.variables.get(program.cursor_of(header) or "")
        if cursor is None or isinstance(cursor.length, Number):
            return self._go_round(path)
        if _may_be_mixed(cursor.sequence) or not cursor.length:
            return self._unrolled(path, cursor.length + 1)
        if cursor.length <= MOST_UNROLLED_ROUNDS and self._is_short(path, cursor.length):
            return self._unrolled(path, cursor.length + 1)
        # The first round may set variables that are read after the loop.
        sets_more = any(name[0] != "$" for name in program.live[header] - path.variables.keys())
        return self._unrolled(path, 1) if sets_more else self._go_round(path)

    def _is_short(self, path: Path, rounds: int) -> bool:
        """Found by writing one round, and dropping it again.

        Unrolling keeps a literal from becoming a float32 early, which can change a last bit. So the
        answer must not depend on the number of lanes.
        """
        machine, builder = self._machine, self._builder
        key = tuple(machine.sites), path.target, rounds
        if key not in machine.short_loops:
            before, blocks = builder.block, builder.function.blocks
            first, loops, operations = len(blocks), machine.loops, machine.operations
            builder.position_at_end(builder.append_basic_block())
            with machine.unrolling():
                self._block(path)
            size = rounds * (machine.operations - operations)
            machine.short_loops[key] = size <= MOST_UNROLLED_OPERATIONS and machine.loops == loops
            del blocks[first:]
            builder.position_at_end(before)
            machine.operations = operations
        return machine.short_loops[key]

    def _unrolled(self, whole: Path, rounds: int) -> list[Path]:
        """Some rounds written out one by one, and a loop for any that are left."""
        path, exits = whole, []
        for _ in range(rounds):
            with self._machine.unrolling():
                back, leaving = _split(self._if_taken(path, whole, self._block), whole.target)
            exits += leaving
            if not back:
                return exits
            path = self.merged(back, None if exits else whole)
        return exits + self._if_taken(path, whole, self._go_round)

    def _go_round(self, path: Path) -> list[Path]:
        """The body is written again until its variables' types, which it may widen, settle."""
        machine, builder, header = self._machine, self._builder, path.target
        before, blocks = builder.block, builder.function.blocks
        first, parts_ways = len(blocks), False
        slots = {name: self._first_guess(header, name, own) for name, own in path.variables.items()}
        loops = machine.loops = machine.loops + 1
        while True:
            del blocks[first:]
            builder.position_at_end(builder.append_basic_block())
            inside = _each(self._carrier, slots)
            mask = self._carrier(Slot(bool, True)) if parts_ways else path.mask
            rounds = self._carrier(Slot(int, False))
            if self._program.cursor_of(header) is None:
                too_many = machine.binary(op.gt, rounds, MOST_ROUNDS)
                machine.leave_if(too_many, f"A while loop went round {MOST_ROUNDS:,} times.")
            returning, exits = _split(self._block(Path(header, True, mask, inside)), header)
            back = self.merged(returning or [Path(header, False, mask, inside)])
            wider = _each(_widened, slots, inside, inside | back.variables)
            some_leave = any(leaving.mask is not mask for leaving in exits)
            if wider == slots and (parts_ways or not some_leave):
                break
            slots, parts_ways = wider, parts_ways or some_leave

        body, feeds = set(blocks[first:]), [(rounds, 0, machine.binary(op.add, rounds, 1))]

        def feed(slot: Value, carrier: Value, start: Value, following: Value) -> None:
            if isinstance(slot, Slot):
                feeds.append((carrier, start, following))

        _each(feed, slots, inside, path.variables, inside | back.variables)
        if parts_ways:
            staying = machine.both(back.taken, back.mask)
            exits = [self._collected(leaving, blocks[first], body, feeds) for leaving in exits]
            goes_on = machine.in_any_lane(staying)
            with builder.goto_block(before):
                feeds.append((mask, machine.both(path.mask, machine.playing), staying))
        elif back.mask is mask:
            goes_on = back.taken
        else:
            goes_on = machine.opposite(reduce(machine.either, (p.taken for p in exits), False))
        for carrier, start, following in feeds:
            for number, block in ((start, before), (following, builder.block)):
                with builder.goto_block(block):
                    code = machine.code(number, carrier.kind, varies(carrier))
                carrier.code.add_incoming(code, block)
        after = builder.append_basic_block()
        jump_back = builder.cbranch(machine.code(goes_on, bool), blocks[first], after)
        if machine.lanes > 1:
            hint_loop(jump_back, [self._unrolling_hint(path, body, machine.loops > loops)])
        builder.position_at_end(before)
        builder.branch(blocks[first])
        builder.position_at_end(after)
        return exits

    def _unrolling_hint(self, path: Path, body: set[Any], holds_loops: bool) -> str:
        """A loop of unknown length is mostly over a small team, and gains nothing."""
        cursor = path.variables.get(self._program.cursor_of(path.target) or "")
        if cursor is None or isinstance(cursor.length, Number) or holds_loops:
            return "unroll.runtime.disable"
        work = cursor.length * _cost(body) * self._machine.lanes
        return "unroll.full" if work <= MOST_UNROLLED_WORK else "unroll.runtime.disable"

    def _first_guess(self, header: int, name: str, value: Value) -> Value:
        if name == self._program.cursor_of(header):
            assert isinstance(value, Cursor)
            return replace(value, position=Slot(int, False))
        if name in self._program.assigned[header] and is_number(value):
            return Slot(kind_of(value), varies(value))
        return value

    def _carrier(self, slot: Value) -> Value:
        if not isinstance(slot, Slot):
            return slot
        return Number(self._builder.phi(self._machine.type_of(slot.kind, slot.varies)), slot.kind)

    def _collected(self, path: Path, top: Any, body: set[Any], feeds: list[Any]) -> Path:
        """A way out of a loop, with the variables that each lane had when it left."""
        machine, builder = self._machine, self._builder
        leaving, end = machine.both(path.taken, path.mask), builder.block

        def keep(number: Value) -> Value:
            builder.position_at_start(top)
            so_far = self._carrier(Slot(kind_of(number), True))
            builder.position_at_end(end)
            feeds.append((so_far, 0, kept := machine.select(leaving, number, so_far)))
            return kept

        variables = _each(lambda own: keep(own) if _is_made_in(own, body) else own, path.variables)
        return Path(path.target, True, keep(True), variables)

    def _phi(self, like: Value, *sources: tuple[Any, Any]) -> Number:
        carrier = self._carrier(Slot(kind_of(like), varies(like)))
        for code, block in sources:
            carrier.code.add_incoming(carrier.code.type(None) if code is None else code, block)
        return carrier


def _may_be_mixed(sequence: Value) -> bool:
    """Whether its items may differ in kind, so that no one piece of code can take them all."""
    if isinstance(sequence, Zipped):
        return any(map(_may_be_mixed, sequence.sequences))
    if isinstance(sequence, Stretch):
        return _may_be_mixed(sequence.sequence)
    return isinstance(sequence, tuple | str) and not is_table(sequence)


def _cost(blocks: Iterable[Any]) -> int:
    """Roughly, in instructions. Those on single whole numbers mostly fold into addresses."""
    return sum(
        DIVISION if "div" in instruction.opname else 1
        for block in blocks
        for instruction in block.instructions
        if isinstance(instruction.type, ir.VectorType | ir.FloatType | ir.DoubleType)
    )


def _split(paths: list[Path], label: int) -> tuple[list[Path], list[Path]]:
    return [p for p in paths if p.target == label], [p for p in paths if p.target != label]


def _each(function: Callable[..., Value], first: Variables, *others: Variables) -> Variables:
    return {name: mapped(function, first[name], *(o[name] for o in others)) for name in first}


def _is_made_in(number: Value, blocks: set[Any]) -> bool:
    return isinstance(number, Number) and getattr(number.code, "parent", None) in blocks


def _widened(slot: Value, now: Value, following: Value) -> Value:
    if is_same(now, following):
        return slot
    return Slot(common_kind(now, following), varies(now) or varies(following))
