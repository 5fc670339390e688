"""Elementary functions as polynomials.

Calls to libm stop the vectoriser, and differ between machines in the last bit. These use only
IEEE arithmetic, so a chaotic episode has the same bits everywhere.
"""

import math
from typing import Any

import numpy as np

from evolvarium.kernels.jit import kernel

type Real = Any  # float32 or float64; mixing in a Python float would widen a float32


def singles(*numbers: float) -> tuple[Real, ...]:
    return tuple(map(np.float32, numbers))


ZERO, HALF, ONE, TWO = singles(0, 0.5, 1, 2)

# Taylor coefficients in x^2, lowest first; on [-pi/2, pi/2] the next term is below 1e-15.
SIN = tuple((-1) ** k / math.factorial(2 * k + 1) for k in range(10))
COS = tuple((-1) ** k / math.factorial(2 * k) for k in range(11))

# The same series, and those of exp(x) and artanh(x) / x, cut off at single precision.
SIN32, COS32 = singles(*SIN[:6]), singles(*COS[:7])
EXP32 = singles(*(1 / math.factorial(k) for k in range(7)))
ARTANH32 = singles(*(1 / (2 * k + 1) for k in range(4)))
PI32, LN2, SQRT_HALF = singles(math.pi, math.log(2), math.sqrt(0.5))
MANTISSA_BITS, EXPONENT_BIAS = 23, 127
SATURATED = np.float32(60)


@kernel
def floor(x: Real) -> Real:
    """As a float of the same width. A name of our own, since a GPU spells it differently."""
    return np.floor(x)


@kernel
def clip(x: Real, low: Real, high: Real) -> Real:
    """NaN becomes `low`, so that the result is always safe to index with."""
    x = x if x > low else low
    return x if x < high else high


@kernel
def polynomial(x: Real, coefficients: tuple[Real, ...]) -> Real:
    total = coefficients[-1]
    for power in range(len(coefficients) - 2, -1, -1):
        total = total * x + coefficients[power]
    return total


@kernel
def sin_cos(angle: float) -> tuple[float, float]:
    """Accurate to 1e-15 within a few turns of zero."""
    half_turns = floor(angle * (1 / math.pi) + 0.5)
    x = angle - half_turns * math.pi
    sign = 1.0 - 2.0 * (half_turns - 2.0 * floor(0.5 * half_turns))
    return sign * x * polynomial(x * x, SIN), sign * polynomial(x * x, COS)


@kernel
def turned(sin: float, cos: float, nudge: float) -> tuple[float, float]:
    """Sine and cosine of an angle `nudge` further on; accurate to 1e-15 for nudges up to 0.2."""
    square = nudge * nudge
    nudge_sin = nudge * polynomial(square, SIN[:5])
    nudge_cos = polynomial(square, COS[:6])
    return sin * nudge_cos + cos * nudge_sin, cos * nudge_cos - sin * nudge_sin


@kernel
def sin_cos32(angle: Real) -> tuple[Real, Real]:
    half_turns = floor(angle * (ONE / PI32) + HALF)
    x = angle - half_turns * PI32
    sign = ONE - TWO * (half_turns - TWO * floor(HALF * half_turns))
    return sign * x * polynomial(x * x, SIN32), sign * polynomial(x * x, COS32)


@kernel
def sigmoid32(x: Real) -> Real:
    """1 / (1 + exp(-x)), and exactly a half at zero."""
    x = clip(-x, -SATURATED, SATURATED)
    doublings = floor(x * (ONE / LN2) + HALF)
    power = np.int32((np.int32(doublings) + EXPONENT_BIAS) << MANTISSA_BITS).view(np.float32)
    return ONE / (ONE + power * polynomial(x - doublings * LN2, EXP32))


@kernel
def tanh32(x: Real) -> Real:
    return TWO * sigmoid32(TWO * x) - ONE


@kernel
def log32(x: Real) -> Real:
    """For positive, normal numbers."""
    bits = np.float32(x).view(np.int32)
    doublings = np.int32(bits - np.float32(SQRT_HALF).view(np.int32)) >> MANTISSA_BITS
    near_one = np.int32(bits - (doublings << MANTISSA_BITS)).view(np.float32)
    ratio = (near_one - ONE) / (near_one + ONE)
    return np.float32(np.int32(doublings)) * LN2 + TWO * ratio * polynomial(ratio * ratio, ARTANH32)
