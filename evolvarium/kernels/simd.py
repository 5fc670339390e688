"""Loops over lanes, for kernels. Each body here says what it means, and runs in plain Python."""

from collections.abc import Callable
from typing import Any

from evolvarium.core.arrays import Record
from evolvarium.kernels import vector_code
from evolvarium.kernels.jit import written_by


@written_by(vector_code.side_by_side)
def each_lane(rule: Callable[..., None], record: Record, *more: Any) -> None:
    """Call the kernel `rule(lane, record, *more)` for each lane of `record`.

    The rule may write only to its own lane, and read no other lane that is being written.
    """
    for lane in range(len(record.lanes)):
        rule(lane, record, *more)


@written_by(vector_code.on_stack)
def scratch(record: Record) -> Record:
    """This record or one like it, for values that the calling kernel writes and then reads.

    Nothing else points into a new one, so LLVM can keep those values in registers.
    """
    return record


@written_by(vector_code.align_stack)
def align_stack(record: Record) -> None:
    """For the top of a `Compiled` function that loops over this record's lanes.

    Or vectors that leave their registers straddle cache lines, and in some processes pages, which
    doubles the time.
    """
