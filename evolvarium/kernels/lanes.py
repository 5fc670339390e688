"""Records whose fields end in a lane axis: independent episodes that lie side by side.

The lane count is part of a record's type, so the compiler knows every stride and can turn a loop
over lanes into vector instructions. One lane makes the same kernels scalar.
"""

import ctypes
import math
from functools import cache
from typing import Any

import numpy as np

from evolvarium.core.arrays import Fields, Records

CACHE_LINE = 64


def layout(lanes: int, per_lane: Fields, shared: Fields | None = None) -> np.dtype[Any]:
    """A record type: each `per_lane` field gains a last axis of `lanes`; `shared` ones do not.

    In a kernel, `len(record.lanes)` is the lane count.
    """
    return _layout(
        lanes, tuple((per_lane | {"lanes": np.uint8}).items()), tuple((shared or {}).items())
    )


@cache
def _layout(lanes: int, per_lane: tuple[Any, ...], shared: tuple[Any, ...]) -> np.dtype[Any]:
    kinds = {name: np.dtype(kind) for name, kind in per_lane}
    kinds = {name: np.dtype((kind.base, (*kind.shape, lanes))) for name, kind in kinds.items()}
    kinds |= {name: np.dtype(kind) for name, kind in shared}
    # Whole cache lines come first and the record is padded, so that no vector straddles two lines.
    fields = sorted(kinds.items(), key=lambda field: _order(field[1]))
    spare = -np.dtype(fields, align=True).itemsize % CACHE_LINE
    if lanes > 1 and spare:
        fields.append(("padding", np.dtype((np.uint8, (spare,)))))
    return np.dtype(fields, align=True)


def _order(field: np.dtype[Any]) -> tuple[bool, int]:
    return field.itemsize % CACHE_LINE != 0, -field.base.itemsize


def with_attributes(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """Fields become attributes in Python too, for kernels that are run uncompiled."""
    return np.dtype((np.record, dtype)) if dtype.names else dtype


def allocate(dtype: np.dtype[Any], *shape: int) -> Records:
    """Zeroed records that start on a cache line."""
    raw = np.zeros(math.prod(shape) * dtype.itemsize + CACHE_LINE, np.uint8)
    address = ctypes.addressof(ctypes.c_char.from_buffer(raw.data))  # raw.ctypes is slow
    return np.ndarray(shape, dtype, raw, -address % CACHE_LINE)


def allocate_block(
    lanes: int, per_lane: Fields, constants: dict[str, Any], count: int = 1
) -> Records:
    """Records whose shared fields hold `constants`, each with the type that numpy gives it."""
    values = {name: np.asarray(value) for name, value in constants.items()}
    shared = {name: (value.dtype, value.shape) for name, value in values.items()}
    records = allocate(layout(lanes, per_lane, shared), count)
    for name, value in values.items():
        records[name] = value
    return records
