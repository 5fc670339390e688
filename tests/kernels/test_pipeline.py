import gc

import numba
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evolvarium.kernels.jit import Compiled, kernel
from evolvarium.kernels.lanes import allocate, layout, with_attributes
from evolvarium.kernels.maths import sin_cos

GRID = with_attributes(layout(5, {"cells": (np.float32, (2, 3)), "marks": np.int8}))


def index_in_every_way(records, cube, first, second, third, seen):
    record, plane = records[first], cube[first]
    seen[0] = record.cells[first, second, third]
    seen[1] = record.cells[first][second][np.uint8(abs(third))]
    seen[2] = cube[first, second][np.int32(third)]
    seen[3] = plane[second, 1:][-1] + plane[:, third][second]
    seen[4] = plane.size + 100 * plane.strides[0] + 10_000 * record.cells[0].strides[0]
    seen[5] = record.marks[third] + len(record.cells[-1, -1])
    record.marks[third] = second
    record.cells[first, second, third] = plane[second, third] = third
    cube[0, second] = 7


INDEXING = Compiled(index_in_every_way)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.integers(-2, 1), st.integers(-3, 2), st.integers(-4, 4), st.booleans())
def test_indices_mean_what_they_mean_to_numpy(first, second, third, is_strided):
    def outcome(function):
        rng, records, seen = np.random.default_rng(0), allocate(GRID, 2), np.zeros(6)
        records["cells"], records["marks"] = rng.random((2, 2, 3, 5)), rng.random((2, 5)) < 0.5
        cube = rng.random((2, 3, 12))[..., :: 1 + is_strided]
        function(records, cube, first, second, third, seen)
        return records.tobytes(), cube.tolist(), seen.tolist()

    assert outcome(INDEXING) == outcome(index_in_every_way)


@numba.njit
def plain_numba(angle):
    return sin_cos(angle)[0]


@kernel
def show(numbers):
    print(numbers[0], round(plain_numba(numbers[0]) + sin_cos(numbers[0])[1], 3))


def test_kernels_and_plain_numba_call_each_other_and_can_print(capsys):
    Compiled(lambda numbers: show(numbers))(np.array([0.5]))
    assert capsys.readouterr().out == "0.5 1.357\n"
    assert plain_numba(0.5) == pytest.approx(np.sin(0.5), abs=1e-15)


@pytest.mark.parametrize("is_collecting", [True, False])
def test_compiling_leaves_the_collector_as_it_was(is_collecting):
    (gc.enable if is_collecting else gc.disable)()
    gc.freeze()
    try:
        with pytest.raises(numba.TypingError):
            Compiled(lambda number: number.no_such_field)(1)
        assert gc.isenabled() == is_collecting
        assert gc.get_freeze_count() > 10_000
    finally:
        gc.unfreeze()
        gc.enable()
