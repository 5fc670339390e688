import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from evolvarium.kernels import maths, noise
from evolvarium.kernels.jit import Compiled


@given(st.floats(-10, 10), st.floats(-0.2, 0.2))
def test_sine_and_cosine_match_libm(angle, nudge):
    assert maths.sin_cos(angle) == pytest.approx((math.sin(angle), math.cos(angle)), abs=3e-15)
    turned = maths.turned(math.sin(angle), math.cos(angle), nudge)
    assert turned == pytest.approx((math.sin(angle + nudge), math.cos(angle + nudge)), abs=3e-15)


@Compiled
def single_precision(x):
    x = np.float32(x)
    return (*maths.sin_cos32(x), maths.sigmoid32(x), maths.tanh32(x), maths.log32(abs(x)))


@given(st.floats(-7, 7, width=32).filter(lambda x: abs(x) > 1e-6))
def test_single_precision_functions_match_scipy(x):
    exact = (math.sin(x), math.cos(x), special.expit(x), math.tanh(x), math.log(abs(x)))
    assert single_precision(x) == pytest.approx(exact, abs=2e-6)


def test_a_neuron_saturates_and_is_silent_at_zero():
    assert [single_precision(x)[3] for x in (-1e30, 0.0, 1e30)] == [-1, 0, 1]


@Compiled
def fill_with_draws(seed, values):
    first_key, second_key = noise.stream_key(seed, 0)
    for number in range(values.shape[1]):
        bits = noise.quick_bits(first_key, second_key, number)
        values[0, number], values[1, number] = noise.halves(bits)
        values[2, number], values[3, number] = noise.uniform(seed, number), noise.gaussian(bits)


def draws(seed, count):
    fill_with_draws(seed, values := np.empty((4, count)))
    return values


@pytest.mark.parametrize("seed", [0, 1, 2**64 - 1])
def test_noise_has_the_right_distributions_and_no_correlation(seed):
    values = draws(np.uint64(seed), 20_000)
    for row, distribution in zip(values, ["uniform"] * 3 + ["norm"], strict=True):
        assert stats.kstest(row, distribution).pvalue > 1e-3
        assert abs(np.corrcoef(row[1:], row[:-1])[0, 1]) < 0.03
    assert abs(np.corrcoef(values[0], draws(np.uint64(seed ^ 1), 20_000)[0])[0, 1]) < 0.03
