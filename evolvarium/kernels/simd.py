"""Loops over lanes, for kernels. Each body here says what it means, and runs in plain Python."""

from collections.abc import Callable
from typing import Any

from numba.extending import overload

from evolvarium.core.arrays import Record
from evolvarium.kernels import vector_code


def each_lane(rule: Callable[..., None], record: Record, *more: Any) -> None:
    """Call the kernel `rule(lane, record, *more)` for each lane of `record`.

    The rule may write only to its own lane, and read no other lane that is being written.
    """
    for lane in range(len(record.lanes)):
        rule(lane, record, *more)


def scratch(record: Record) -> Record:
    """This record or one like it, for values that the calling kernel writes and then reads.

    Nothing else points into a new one, so LLVM can keep those values in registers.
    """
    return record


def align_stack(record: Record) -> None:
    """For the top of a `Compiled` function that loops over this record's lanes.

    Or vectors that leave their registers straddle cache lines, and in some processes pages, which
    doubles the time.
    """


def _compiled_as(function: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    return overload(function, jit_options={"forceinline": True, "_nrt": False}, **options)


def _is_one_lane(record: Any) -> bool:
    return bool(record.typeof("lanes").shape == (1,))


@_compiled_as(each_lane)
def _each_lane(rule, record, *more):  # type: ignore[no-untyped-def]
    def one_lane(rule, record, *more):  # type: ignore[no-untyped-def]
        rule(0, record, *more)

    def many_lanes(rule, record, *more):  # type: ignore[no-untyped-def]
        vector_code.side_by_side(rule, record, more)

    return one_lane if _is_one_lane(record) else many_lanes


@_compiled_as(scratch, inline="always")  # or it would lie in a stack frame that has ended
def _scratch(record):  # type: ignore[no-untyped-def]
    return lambda record: vector_code.on_stack(record)


@_compiled_as(align_stack, inline="always")  # it marks the function that it lies in
def _align_stack(record):  # type: ignore[no-untyped-def]
    if _is_one_lane(record):
        return lambda record: None
    return lambda record: vector_code.align_stack()
