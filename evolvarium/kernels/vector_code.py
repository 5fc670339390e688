"""The LLVM code behind `simd`'s loops over many lanes.

Left to itself, LLVM unrolls a short loop over lanes into scalar code, or guards it with more alias
checks than it has work. So these loops carry the hint that their iterations are independent.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target

from evolvarium.kernels.lanes import CACHE_LINE

FEWEST_LANES = 4  # that LLVM makes a vector of
HAS_AVX512 = "+avx512f" in cpu_target.target_context.codegen().magic_tuple()[-1]
# From these, two and four vectors in flight hide most latency.
SEVERAL_LANES, MANY_LANES = 16, 64 if HAS_AVX512 else 32


def side_by_side(typing: Any, rule: Any, record: Any, *more: Any) -> Any:
    """Calls `rule(lane, record, *more)` for each lane."""
    signature = typing.resolve_function_type(rule, (types.intp, record, *more), {})
    lanes = _lanes(record)

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        unpacked = (values[1], *cgutils.unpack_tuple(builder, values[2]))
        given = zip(unpacked, (record, *more), signature.args[1:], strict=True)
        arguments = [context.cast(builder, *each) for each in given]
        call = context.get_function(rule, signature)
        _independent_loop(builder, lanes, lambda lane: call(builder, (lane, *arguments)))
        return context.get_dummy_value()

    return types.none(rule, record, types.StarArgTuple.from_types(more)), generate


def on_stack(typing: Any, record: Any) -> Any:
    def generate(context: Any, builder: Any, *_: Any) -> Any:
        place = cgutils.alloca_once(builder, context.get_data_type(record))
        place.align = CACHE_LINE
        return place

    return record(record), generate


def align_stack(typing: Any, record: Any) -> Any:
    def generate(context: Any, builder: Any, *_: Any) -> Any:
        if _lanes(record) > 1:
            builder.function.attributes.alignstack = CACHE_LINE
            builder.function.attributes.add("nounwind")  # llvmlite drops a lone alignstack
        return context.get_dummy_value()

    return types.none(record), generate


def _lanes(record: Any) -> int:
    return int(record.typeof("lanes").shape[0])


def _independent_loop(builder: Any, lanes: int, body: Callable[[Any], Any]) -> None:
    """See "llvm.loop.parallel_accesses" in LLVM's language reference."""
    if lanes < FEWEST_LANES or builder.module.triple.startswith("nvptx"):  # a GPU has no vectors
        for lane in range(lanes):
            body(cgutils.intp_t(lane))
        return
    earlier = set(builder.function.blocks)
    with cgutils.for_range(builder, cgutils.intp_t(lanes)) as loop:
        body(loop.index)
        latch = builder.block
    module = builder.module
    accesses = _DistinctNode(module, [], name=str(len(module.metadata)))
    for block in builder.function.blocks:
        for instruction in () if block in earlier else block.instructions:
            if instruction.opname in ("load", "store", "call"):
                instruction.set_metadata("llvm.access.group", accesses)
    vectors = 4 if lanes >= MANY_LANES else 2 if lanes >= SEVERAL_LANES else 1
    hint_loop(
        latch.terminator,
        ["parallel_accesses", accesses],
        ["unroll.disable"],
        ["interleave.count", ir.IntType(32)(vectors)],
    )


def hint_loop(jump_back: Any, *hints: list[Any]) -> None:
    module = jump_back.module
    named = [module.add_metadata([f"llvm.loop.{name}", *more]) for name, *more in hints]
    node = _DistinctNode(module, [], name=str(len(module.metadata)))
    node.operands = (node, *named)
    jump_back.set_metadata("llvm.loop", node)


class _DistinctNode(ir.MDValue):
    """Metadata that equals only itself, which llvmlite has no class for."""

    __eq__, __hash__ = object.__eq__, object.__hash__

    def descr(self, buffer: list[str]) -> None:
        buffer.append("distinct ")
        super().descr(buffer)
