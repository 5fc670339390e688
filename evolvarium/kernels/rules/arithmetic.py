"""LLVM's instructions on numbers. A result is a vector only if an operand is."""

import operator as op
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils

from evolvarium.kernels.rules.errors import Refusal
from evolvarium.kernels.rules.values import (
    BOOLEANS,
    Kind,
    Number,
    Value,
    common_kind,
    is_real,
    is_same,
    kind_of,
    result_kind,
    varies,
)
from evolvarium.kernels.vector_code import HAS_AVX512, SEVERAL_LANES

COMPARISONS = {op.lt: "<", op.le: "<=", op.eq: "==", op.ne: "!=", op.gt: ">", op.ge: ">="}
ON_REALS = {op.add: "fadd", op.sub: "fsub", op.mul: "fmul", op.truediv: "fdiv"}
ON_BITS = {op.and_: "and_", op.or_: "or_", op.xor: "xor"}
ON_WHOLES = ON_BITS | {op.add: "add", op.sub: "sub", op.mul: "mul", op.lshift: "shl"}
WORD = ir.IntType(32)


def scalar_type(kind: Kind) -> Any:
    dtype = np.dtype(kind)
    if dtype.kind == "f":
        if dtype.itemsize not in (4, 8):
            raise Refusal(f"Rules compute in float32 and float64, not in {dtype}.")
        return ir.FloatType() if dtype.itemsize == 4 else ir.DoubleType()
    return ir.IntType(1 if dtype.kind == "b" else 8 * dtype.itemsize)


class Arithmetic:
    def __init__(self, builder: Any, lanes: int) -> None:
        self.builder, self.lanes = builder, lanes
        self.is_gpu = builder.module.triple.startswith("nvptx")
        self._wide_forms: dict[Any, Value] = {}
        self._opposites: dict[Number, Number] = {}

    def type_of(self, kind: Kind, as_vector: bool) -> Any:
        return ir.VectorType(scalar_type(kind), self.lanes) if as_vector else scalar_type(kind)

    def code(self, number: Value, kind: Kind, as_vector: bool = False) -> Any:
        """As an operand of this kind and width."""
        number = self.cast(number, kind)
        if not isinstance(number, Number):
            constant = scalar_type(kind)((float if is_real(number) else int)(number))
            if not as_vector:
                return constant
            splat = ir.FormattedConstant(constant.type, f"splat ({constant})")
            splat.type = self.type_of(kind, True)  # llvmlite would spell out every lane
            return splat
        if varies(number) or not as_vector:
            return number.code
        blank = self.type_of(kind, True)(None)
        first = self.builder.insert_element(blank, number.code, WORD(0))
        return self.builder.shuffle_vector(first, blank, ir.VectorType(WORD, self.lanes)(None))

    def operands(self, kind: Kind, *numbers: Value) -> list[Any]:
        as_vector = any(map(varies, numbers))
        return [self.code(number, kind, as_vector) for number in numbers]

    def cast(self, number: Value, kind: Kind) -> Value:
        if not isinstance(number, Number):
            return kind(number)
        source, target = np.dtype(number.kind), np.dtype(kind)
        if source == target:
            return number if number.kind is kind else Number(number.code, kind, number.span)
        if kind in BOOLEANS:
            return Number(self.binary(op.ne, number, 0).code, kind)
        if source.kind == "b" and self._is_kept_wide(number):
            return self.cast(self.binary(op.and_, self._wide(number), 1), kind)
        if source.kind == "b" and target.kind == "f":
            return self.select(number, kind(1), kind(0))
        signed = "s" if "i" in (source.kind, target.kind) else "u"
        if source.kind == "f":
            resize = "fpext" if target.itemsize > source.itemsize else "fptrunc"
            instruction = resize if target.kind == "f" else f"fpto{signed}i"
        elif target.kind == "f":
            instruction = f"{signed}itofp"
        elif target.itemsize < source.itemsize:
            instruction = "trunc"
        else:
            instruction = "sext" if source.kind == "i" else "zext"
        convert = getattr(self.builder, instruction)
        return Number(convert(number.code, self.type_of(kind, varies(number))), kind)

    def reinterpret(self, number: Number, kind: Kind) -> Number:
        if np.dtype(kind).itemsize != np.dtype(number.kind).itemsize:
            raise Refusal("view() needs a type of the same size.")
        return Number(self.builder.bitcast(number.code, self.type_of(kind, varies(number))), kind)

    def binary(self, operation: Callable[..., Any], left: Value, right: Value) -> Value:
        """Whole numbers are divided towards zero here, and never by zero."""
        if not (isinstance(left, Number) or isinstance(right, Number)):
            return operation(left, right)
        builder, kind = self.builder, result_kind(operation, kind_of(left), kind_of(right))
        if operation in COMPARISONS:
            return Number(self._compare(COMPARISONS[operation], left, right), kind)
        if kind in BOOLEANS and operation not in (*ON_BITS, op.mul):
            raise Refusal("To numpy, True + True is True. Put int() around each comparison.")
        if kind in BOOLEANS and self._is_kept_wide(left, right):
            logic = op.and_ if operation is op.mul else operation
            bits = self.binary(logic, self._wide(left), self._wide(right))
            result = self.cast(self.binary(op.lt, bits, 0), kind)
            self._wide_forms[result.code] = bits
            return result
        family, (first, second) = np.dtype(kind).kind, self.operands(kind, left, right)
        if operation in (op.lshift, op.rshift):  # LLVM leaves longer shifts undefined
            longest = self.code(8 * np.dtype(kind).itemsize - 1, kind, varies(Number(first, kind)))
            second = builder.and_(second, longest)
        by_sign = {op.rshift: "lshr", op.floordiv: "udiv"}
        if family == "i":
            by_sign = {op.rshift: "ashr", op.floordiv: "sdiv"}
        instruction = (ON_REALS if family == "f" else ON_WHOLES | by_sign)[operation]
        return Number(getattr(builder, instruction)(first, second), kind)

    def _is_kept_wide(self, *conditions: Value) -> bool:
        """Without AVX-512, LLVM packs a long vector's truth values into bytes, which is slow."""
        return not HAS_AVX512 and self.lanes > SEVERAL_LANES and any(map(varies, conditions))

    def _wide(self, condition: Value) -> Value:
        """As 32 bits that are all set or all clear."""
        if not varies(condition):
            return self.select(condition, np.int32(-1), np.int32(0))
        if condition.code in self._wide_forms:
            return self._wide_forms[condition.code]
        bits = Number(self.builder.sext(condition.code, self.type_of(np.int32, True)), np.int32)
        return self.reinterpret(self._fenced(self.reinterpret(bits, np.float32)), np.int32)

    def _compare(self, sign: str, left: Value, right: Value) -> Any:
        kind = common_kind(left, right)
        compare = {
            "f": self.builder.fcmp_unordered if sign == "!=" else self.builder.fcmp_ordered,
            "i": self.builder.icmp_signed,
        }.get(np.dtype(kind).kind, self.builder.icmp_unsigned)
        return compare(sign, *self.operands(kind, left, right))

    def negative(self, number: Number) -> Value:
        kind = result_kind(op.neg, number.kind)
        if is_real(number):  # a GPU's compiler has no fneg
            return Number(self.builder.fsub(*self.operands(kind, -0.0, number)), kind)
        return self.binary(op.sub, 0, number)

    def intrinsic(self, name: str, *numbers: Value) -> Number:
        """One that IEEE 754 defines to the last bit."""
        kind = common_kind(common_kind(numbers[0], numbers[-1])(0), 0.0)
        operands = self.operands(kind, *numbers)
        suffix = f"v{self.lanes}" * any(map(varies, numbers)) + scalar_type(kind).intrinsic_name
        signature = ir.FunctionType(operands[0].type, [each.type for each in operands])
        module = self.builder.module
        # A GPU's compiler takes them from a library.
        symbol = (
            f"__nv_{name}{'f' * (kind is np.float32)}" if self.is_gpu else f"llvm.{name}.{suffix}"
        )
        function = cgutils.get_or_insert_function(module, signature, symbol)
        return Number(self.builder.call(function, operands), kind)

    def select(self, condition: Value, chosen: Value, other: Value) -> Value:
        if is_same(chosen, other):
            return chosen
        if not isinstance(condition, Number):
            return chosen if condition else other
        if condition in self._opposites:
            return self.select(self._opposites[condition], other, chosen)
        kind, as_vector = common_kind(chosen, other), any(map(varies, (condition, chosen, other)))
        arms = [self.code(arm, kind, as_vector) for arm in (chosen, other)]
        result = Number(self.builder.select(condition.code, *arms), kind)
        compared = condition.code.operands if isinstance(condition.code, ir.FCMPInstr) else ()
        if as_vector and {arm.get_reference() for arm in arms} == {
            c.get_reference() for c in compared
        }:
            # A minimum or maximum is one instruction, unless LLVM moves later steps into its arms.
            return self._fenced(result)
        return result

    def _fenced(self, number: Number) -> Number:
        """The same number, but LLVM cannot see how it was made."""
        return self.intrinsic("arithmetic.fence", number)

    def both(self, first: Value, second: Value) -> Value:
        if isinstance(first, Number) and isinstance(second, Number):
            return self.binary(op.and_, first, second)
        known, other = (second, first) if isinstance(first, Number) else (first, second)
        return other if known else False

    def either(self, first: Value, second: Value) -> Value:
        if isinstance(first, Number) and isinstance(second, Number):
            return self.binary(op.or_, first, second)
        known, other = (second, first) if isinstance(first, Number) else (first, second)
        return True if known else other

    def opposite(self, condition: Value) -> Value:
        result = self.binary(op.xor, condition, True)
        if isinstance(result, Number):
            self._opposites[result] = condition
        return result

    def in_any_lane(self, condition: Value) -> Value:
        if not varies(condition):
            return condition
        bits = self.builder.bitcast(condition.code, ir.IntType(self.lanes))
        return Number(cgutils.is_not_null(self.builder, bits), bool)
