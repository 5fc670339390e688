import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evolvarium.kernels.jit import Compiled, kernel
from evolvarium.kernels.lanes import allocate, layout
from evolvarium.kernels.simd import align_stack, any_lane, each_lane, each_lane_where, scratch

FIELDS = {"x": np.float32, "total": np.float32, "turn": np.int32}


@kernel
def is_above(lane, record, limit):
    return record.x[lane] > limit


@kernel
def is_positive(lane, record):
    return record.x[lane] > 0


@kernel
def take_turn(lane, record, turns):
    turns[0] += 1
    record.turn[lane] = turns[0]


@kernel
def clear(lane, sums):
    sums.total[lane] = 0


@kernel
def add(lane, sums, record):
    sums.total[lane] += record.x[lane]


@kernel
def keep(lane, record, sums):
    record.total[lane] = sums.total[lane]


def use_every_loop(records, turns, limit):
    first = records[0]
    align_stack(first)
    each_lane_where(is_positive, take_turn, first, turns)
    sums = scratch(first)
    each_lane(clear, sums)
    for index in range(len(records)):
        each_lane(add, sums, records[index])
    each_lane(keep, first, sums)
    return any_lane(is_above, first, limit)


COMPILED = Compiled(use_every_loop)


@pytest.mark.parametrize("lanes", [1, 5, 64, 80])
@pytest.mark.parametrize("function", [use_every_loop, COMPILED], ids=["python", "compiled"])
@settings(max_examples=20, deadline=None, derandomize=True)
@given(seed=st.integers(0, 999), shift=st.sampled_from([-9, -2, 0, 9]))
def test_the_loops_over_lanes_agree_with_numpy(function, lanes, seed, shift):
    records = allocate(np.dtype((np.record, layout(lanes, FIELDS))), 3)
    records["x"] = np.random.default_rng(seed).normal(shift, 1, (3, lanes))
    x, turns = records["x"].copy(), np.zeros(1, np.int32)
    assert function(records, turns, np.float32(0.5)) == (x[0] > 0.5).any()
    assert np.array_equal(records["turn"][0], np.cumsum(x[0] > 0) * (x[0] > 0))
    assert np.array_equal(records["total"][0], x[0] + x[1] + x[2])
