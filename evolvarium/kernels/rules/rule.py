"""A rule: a plain function for one episode, which kernels can call for a whole block of lanes."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.np.numpy_support import as_dtype

from evolvarium.kernels.fingerprint import Fingerprint
from evolvarium.kernels.jit import written_by
from evolvarium.kernels.rules.arithmetic import WORD
from evolvarium.kernels.rules.errors import PYTHONS_ERRORS, Refusal, RuleError, at_users_line
from evolvarium.kernels.rules.machine import BYTE, FIRST_FAULT, Machine, strides_of
from evolvarium.kernels.rules.plain import with_our_maths
from evolvarium.kernels.rules.translator import Translator
from evolvarium.kernels.rules.values import Array, Layout, Number, Record, Storage
from evolvarium.kernels.rules.views import Field, Outline, view_of

ADDRESS = BYTE.as_pointer()
PLAYING = Field(0, "playing")


class Source(NamedTuple):
    dtype: np.dtype[Any]
    is_team: bool


class Rule:
    """`function` takes a view for each outline, `self` first, and may return a truth value.

    `run(records)` says whether that was true in any lane. The first record's field "playing" tells
    which lanes hold an episode. Called from Python, `run` is plain Python, for one lane.
    """

    def __init__(self, function: Callable[..., Any], *outlines: Outline) -> None:
        self._function, self._outlines = function, outlines
        self._digest = Fingerprint(outlines[0].members).digest

        def written_out(typing: Any, records: Any) -> Any:
            return types.boolean(records), self._lower

        @written_by(written_out)
        def run(records: tuple[Any, ...]) -> bool:
            return self._interpret(records)

        self.run = run

    def _interpret(self, records: tuple[Any, ...]) -> bool:
        views = []
        for outline in self._outlines:
            members = {name: with_our_maths(own) for name, own in outline.members.items()}
            views.append(view_of(outline._replace(members=members), records))
        with np.errstate(all="ignore"):
            return bool(with_our_maths(self._function)(*views))

    def translate(self, sources: Sequence[Source], module: Any = None) -> Machine:
        """Write an LLVM function of each source's address and count, and of room for arrays."""
        module = module or ir.Module()
        signature = ir.FunctionType(WORD, [*[ADDRESS, cgutils.intp_t] * len(sources), ADDRESS])
        function = ir.Function(module, signature, f"rule_{len(module.globals)}")
        function.linkage = "internal"
        function.attributes.add("alwaysinline")
        # With two such, LLVM would copy every gene to the stack ahead of the loop over agents.
        for address in function.args[4:-1:2]:
            address.add_attribute("noalias")
        builder = ir.IRBuilder(function.append_basic_block())
        machine = Machine(builder, sources[0].dtype["lanes"].shape[0])
        translator = Translator(machine)
        views = [_record(outline, sources, machine) for outline in self._outlines]
        if machine.lanes > 1:
            machine.playing = translator.truth(machine.load(_array(PLAYING, "", sources, machine)))
        try:
            with np.errstate(all="ignore"):
                result = translator.truth(translator.call(self._function, *views))
        except Refusal as refusal:
            raise RuleError(at_users_line(machine.sites, str(refusal))) from None
        except PYTHONS_ERRORS as error:
            problem = f"{type(error).__name__}: {error}"
            raise RuleError(at_users_line(machine.sites, problem)) from None
        builder.ret(machine.code(machine.in_any_lane(result), np.int32))
        return machine

    def _lower(self, context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if Fingerprint(self._outlines[0].members).digest != self._digest:
            _MADE.clear()  # a helper was edited since, so this is other code
        sources, values = [], []
        for kind, value in zip(
            signature.args[0], cgutils.unpack_tuple(builder, arguments[0]), strict=True
        ):
            is_team, count = isinstance(kind, types.Array), cgutils.intp_t(1)
            if is_team:
                array = context.make_array(kind)(context, builder, value)
                kind, value, count = kind.dtype, array.data, builder.extract_value(array.shape, 0)
            sources.append(Source(as_dtype(kind), is_team))
            values += [builder.bitcast(value, ADDRESS), count]
        machine = self.translate(sources, builder.module)
        with _heap(builder, machine.heap_bytes) as room:
            result = builder.call(machine.builder.function, [*values, room])
        convention = getattr(context.fndesc, "call_conv", None) or context.call_conv  # GPU or CPU
        with cgutils.if_unlikely(builder, builder.icmp_unsigned(">=", result, WORD(FIRST_FAULT))):
            for message, number in machine.faults.items():
                is_this = builder.icmp_unsigned("==", result, WORD(FIRST_FAULT + number))
                with builder.if_then(is_this):
                    convention.return_user_exc(builder, RuleError, (message,))
        return cgutils.is_not_null(builder, result)


@contextlib.contextmanager
def _heap(builder: Any, size: int) -> Iterator[Any]:
    def call(name: str, result: Any, argument: Any) -> Any:
        kind = ir.FunctionType(result, [argument.type])
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [argument])

    room = call("malloc", ADDRESS, cgutils.intp_t(size)) if size else ADDRESS(None)
    yield room
    if size:
        call("free", ir.VoidType(), room)


_MADE: dict[object, Any] = {}


def made_once[Made](key: object, make: Callable[[], Made]) -> Made:
    """For rules, which should be compiled once for each version of their author's code."""
    if key not in _MADE:
        _MADE[key] = make()
    return _MADE[key]


def sources_of(records: Sequence[Any]) -> list[Source]:
    return [Source(record.dtype, bool(record.ndim)) for record in records]


def _record(outline: Outline, sources: Sequence[Source], machine: Machine) -> Record:
    fields = {
        name: (
            _array(field, f"{outline.label}.{name}", sources, machine),
            sources[field.source].dtype.itemsize,
        )
        for name, field in outline.fields.items()
    }
    count = Number(machine.builder.function.args[2 * outline.source + 1], int)
    layout = Layout(outline.label, fields, dict(outline.members), count)
    return Record(layout, None if sources[outline.source].is_team else 0)


def _array(field: Field, label: str, sources: Sequence[Source], machine: Machine) -> Array:
    described: Any = sources[field.source].dtype.fields
    dtype, offset = described[field.name][:2]
    shape, row = dtype.shape, dtype.base.itemsize
    if field.has_lanes:
        shape, row = shape[:-1], row * machine.lanes
    if field.window:
        first, shape = field.window
        offset += first * row
    base, kind = machine.builder.function.args[2 * field.source], field.kind(dtype)
    facts = dtype.base, kind, shape, strides_of(shape, row), field.has_lanes, field.is_writable
    return Array(Storage(label, base, *facts), offset)
