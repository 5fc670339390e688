"""Calling Chipmunk, the C library inside pymunk, from kernels.

A call from Python costs several times what Chipmunk does with it. Functions are called by
addresses that the kernels are given when they run, since a cached kernel can hold none.
"""

import sysconfig
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from pymunk._chipmunk_cffi import ffi, lib

# Elsewhere a struct of two words travels in registers, just as two arguments do.
STRUCTS_GO_BY_ADDRESS = sysconfig.get_platform() == "win-amd64"
VECTOR = types.UniTuple(types.float64, 2)


def addresses(*names: str) -> Any:
    """A record with the address of each of these functions."""
    found = tuple(int(ffi.cast("uintptr_t", ffi.addressof(lib, name))) for name in names)
    return np.array(found, [(name, np.uint64) for name in names])


@intrinsic
def call(typing: Any, function: Any, *arguments: Any) -> Any:
    """Pointers are uint64 or arrays, and structs are pairs. A result is read as a pointer."""
    return types.uint64(function, types.StarArgTuple.from_types(arguments)), _write_call


@intrinsic
def call_for_vector(typing: Any, function: Any, *arguments: Any) -> Any:
    return VECTOR(function, types.StarArgTuple.from_types(arguments)), _write_call


def _write_call(context: Any, builder: Any, signature: Any, given: Any) -> Any:
    def invoke(result: Any, arguments: list[Any]) -> Any:
        kind = ir.FunctionType(result, [argument.type for argument in arguments])
        return builder.call(builder.inttoptr(given[0], kind.as_pointer()), arguments)

    arguments = []
    for kind, value in zip(signature.args[1], cgutils.unpack_tuple(builder, given[1]), strict=True):
        if isinstance(kind, types.Array):
            arguments.append(context.make_array(kind)(context, builder, value).data)
        elif not isinstance(kind, types.BaseTuple):
            arguments.append(value)
        elif STRUCTS_GO_BY_ADDRESS:
            arguments.append(cgutils.alloca_once_value(builder, value))
        else:
            arguments += cgutils.unpack_tuple(builder, value)
    if signature.return_type != VECTOR:
        return invoke(ir.IntType(64), arguments)
    if STRUCTS_GO_BY_ADDRESS:
        vector = cgutils.alloca_once(builder, context.get_value_type(VECTOR))
        invoke(ir.VoidType(), [vector, *arguments])
        return builder.load(vector)
    pair = invoke(ir.LiteralStructType([ir.DoubleType()] * 2), arguments)
    return context.make_tuple(builder, VECTOR, cgutils.unpack_tuple(builder, pair, 2))
