import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evolvarium.kernels.jit import Compiled, kernel
from evolvarium.kernels.lanes import allocate, layout
from evolvarium.kernels.simd import align_stack, each_lane, scratch

FIELDS = {"x": np.float32, "total": np.float32}


@kernel
def clear(lane, sums):
    sums.total[lane] = 0


@kernel
def add(lane, sums, record):
    sums.total[lane] += record.x[lane]


@kernel
def keep(lane, record, sums):
    record.total[lane] = sums.total[lane]


def use_every_loop(records):
    first = records[0]
    align_stack(first)
    sums = scratch(first)
    each_lane(clear, sums)
    for index in range(len(records)):
        each_lane(add, sums, records[index])
    each_lane(keep, first, sums)


COMPILED = Compiled(use_every_loop)


@pytest.mark.parametrize("lanes", [1, 5, 64, 80])
@pytest.mark.parametrize("function", [use_every_loop, COMPILED], ids=["python", "compiled"])
@settings(max_examples=20, deadline=None, derandomize=True)
@given(seed=st.integers(0, 999), shift=st.sampled_from([-9, -2, 0, 9]))
def test_the_loops_over_lanes_agree_with_numpy(function, lanes, seed, shift):
    records = allocate(np.dtype((np.record, layout(lanes, FIELDS))), 3)
    records["x"] = np.random.default_rng(seed).normal(shift, 1, (3, lanes))
    x = records["x"].copy()
    function(records)
    assert np.array_equal(records["total"][0], x[0] + x[1] + x[2])
