"""Elementary functions as polynomials.

Calls to libm stop the vectoriser, and differ between machines in the last bit. These use only
IEEE arithmetic, so a chaotic episode has the same bits everywhere.
"""

import math
from typing import Any, TypeAlias

import numpy as np

from evolvarium.core.jit import kernel

Real: TypeAlias = Any  # float32 or float64; mixing in a Python float would widen a float32

ZERO, HALF, ONE, TWO = np.float32([0.0, 0.5, 1.0, 2.0])

# Taylor coefficients in x^2, lowest first; on [-pi/2, pi/2] the next term is below 1e-15.
SIN = tuple((-1) ** k / math.factorial(2 * k + 1) for k in range(10))
COS = tuple((-1) ** k / math.factorial(2 * k) for k in range(11))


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
    half_turns = np.floor(angle * (1 / math.pi) + 0.5)
    x = angle - half_turns * math.pi
    sign = 1.0 - 2.0 * (half_turns - 2.0 * np.floor(0.5 * half_turns))
    return sign * x * polynomial(x * x, SIN), sign * polynomial(x * x, COS)


@kernel
def turned(sin: float, cos: float, nudge: float) -> tuple[float, float]:
    """Sine and cosine of an angle `nudge` further on; accurate to 1e-15 for nudges up to 0.2."""
    square = nudge * nudge
    nudge_sin = nudge * polynomial(square, SIN[:5])
    nudge_cos = polynomial(square, COS[:6])
    return sin * nudge_cos + cos * nudge_sin, cos * nudge_cos - sin * nudge_sin
