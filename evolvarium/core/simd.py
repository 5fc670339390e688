"""`each_lane`: the one loop over lanes, built so that LLVM turns it into vector instructions.

Left to itself, LLVM unrolls a short loop over lanes into scalar code, or guards it with more alias
checks than it has work. So this loop carries the hint that its iterations are independent.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload

from evolvarium.core.lanes import Record

MANY_LANES = 64  # from here, four vectors in flight hide more latency than two


def each_lane(rule: Callable[..., None], record: Record, *more: Any) -> None:
    """Call the kernel `rule(lane, record, *more)` for each lane of `record`.

    The rule may write only to its own lane, and read no other lane that is being written.
    """
    for lane in range(len(record.lanes)):
        rule(lane, record, *more)


@overload(each_lane, jit_options={"forceinline": True, "_nrt": False})
def _compiled_each_lane(rule, record, *more):  # type: ignore[no-untyped-def]
    def one_lane(rule, record, *more):  # type: ignore[no-untyped-def]
        rule(0, record, *more)

    def many_lanes(rule, record, *more):  # type: ignore[no-untyped-def]
        _independent_loop(rule, record, more)

    return one_lane if record.typeof("lanes").shape == (1,) else many_lanes


@intrinsic
def _independent_loop(typing: Any, rule: Any, record: Any, more: Any) -> Any:
    call = typing.resolve_function_type(rule, (types.intp, record, *more), {})
    (lanes,) = record.typeof("lanes").shape

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        given = zip(
            (record, *more), (values[1], *cgutils.unpack_tuple(builder, values[2])), strict=True
        )
        arguments = [
            context.cast(builder, value, kind, wanted)
            for (kind, value), wanted in zip(given, call.args[1:], strict=True)
        ]
        earlier = set(builder.function.blocks)
        with cgutils.for_range(builder, context.get_constant(types.intp, lanes)) as loop:
            context.get_function(rule, call)(builder, (loop.index, *arguments))
            latch = builder.block
        blocks = [block for block in builder.function.blocks if block not in earlier]
        _mark_independent(latch, blocks, 4 if lanes >= MANY_LANES else 2)
        return context.get_dummy_value()

    return types.none(rule, record, more), generate


def _mark_independent(latch: Any, blocks: list[Any], vectors: int) -> None:
    """See "llvm.loop.parallel_accesses" in LLVM's language reference."""
    module = latch.module
    accesses = _DistinctNode(module, [], name=str(len(module.metadata)))
    for block in blocks:
        for instruction in block.instructions:
            if instruction.opname in ("load", "store", "call"):
                instruction.set_metadata("llvm.access.group", accesses)
    hints = [
        module.add_metadata(["llvm.loop.parallel_accesses", accesses]),
        module.add_metadata(["llvm.loop.unroll.disable"]),
        module.add_metadata(["llvm.loop.interleave.count", ir.IntType(32)(vectors)]),
    ]
    loop = _DistinctNode(module, [], name=str(len(module.metadata)))
    loop.operands = (loop, *hints)
    latch.terminator.set_metadata("llvm.loop", loop)


class _DistinctNode(ir.MDValue):
    """Metadata that equals only itself, which llvmlite has no class for."""

    __eq__, __hash__ = object.__eq__, object.__hash__

    def descr(self, buffer: list[str]) -> None:
        buffer.append("distinct ")
        super().descr(buffer)
