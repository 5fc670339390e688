"""`math`'s functions for rules, built from IEEE arithmetic so that all machines agree.

Each answers in the type that it is given. Where `math` raises an error, they give NaN or infinity.
"""

import math
from typing import Any

import numpy as np

from evolvarium.kernels.maths import Real, log32, polynomial, sigmoid32, sin_cos, sin_cos32, tanh32

LN2 = math.log(2)
LN2_HIGH = 0.693359375  # nine bits, so that its multiples are exact
LN2_LOW = -2.121944400546905827679e-4
EXP = tuple(1 / math.factorial(k) for k in range(14))
ARTANH = tuple(1 / (2 * k + 1) for k in range(11))
ARCTAN = tuple((-1) ** k / (2 * k + 1) for k in range(20))
SQRT_HALF_BITS = np.float64(math.sqrt(0.5)).view(np.int64)
SPLITTER = 2.0**27 + 1  # Veltkamp's: it cuts a float64 into halves whose products are exact


def is_single(x: Real) -> bool:
    return isinstance(x, np.float32)


def like(x: Real, result: Real) -> Real:
    """A Python number gives a Python float, which widens no float32 that it meets later."""
    return type(x)(result) if isinstance(x, (np.float32, np.float64)) else float(result)


def sqrt(x: Real) -> Real:
    return like(x, np.sqrt(like(x, x)))


def fabs(x: Real) -> Real:
    return abs(like(x, x))


def copysign(x: Real, y: Real) -> Real:
    return like(x + y, np.copysign(like(x + y, x), like(x + y, y)))


def hypot(*sides: Real) -> Real:
    return sqrt(sum(side * side for side in sides))


def distance(first: Any, second: Any) -> Real:
    return sqrt(sum((a - b) * (a - b) for a, b in zip(first, second, strict=True)))


def sin(x: Real) -> Real:
    return like(x, _sine_and_cosine(x)[0])


def cos(x: Real) -> Real:
    return like(x, _sine_and_cosine(x)[1])


def tan(x: Real) -> Real:
    sine, cosine = _sine_and_cosine(x)
    return like(x, sine / cosine)


def _sine_and_cosine(x: Real) -> tuple[Real, Real]:
    sine, cosine = sin_cos32(x) if is_single(x) else sin_cos(np.float64(x))
    return min(max(sine, -1), 1), min(max(cosine, -1), 1)


def atan2(y: Real, x: Real) -> Real:
    across, up = like(x + y, x), like(x + y, y)
    small, large = min(abs(across), abs(up)), max(abs(across), abs(up))
    is_steep = small > math.tan(math.pi / 8) * large
    above, below = (small - large, small + large) if is_steep else (small, large)
    ratio = above / (1 if below == 0 else below)
    angle = ratio * polynomial(ratio * ratio, ARCTAN[: 9 if is_single(ratio) else 20])
    angle = angle + math.pi / 4 if is_steep else angle
    angle = math.pi / 2 - angle if abs(up) > abs(across) else angle
    angle = math.pi - angle if copysign(1, across) < 0 else angle
    return up if up != up else copysign(angle, up)


def atan(x: Real) -> Real:
    return atan2(x, 1)


def asin(x: Real) -> Real:
    return atan2(x, sqrt((1 - x) * (1 + x)))


def acos(x: Real) -> Real:
    return atan2(sqrt((1 - x) * (1 + x)), x)


def exp(x: Real) -> Real:
    """Results too small to be normal numbers, which are slow, are zero."""
    lowest, highest = (-86.5, 89.0) if is_single(x) else (-707.0, 710.0)
    inside = like(x, x if x > lowest else lowest)
    inside = min(inside, highest)
    doublings = like(x, np.floor(inside * (1 / LN2) + 0.5))
    rest = inside - doublings * LN2_HIGH - doublings * LN2_LOW
    if is_single(x):
        half_power = np.int32((np.int32(doublings) + 126) << 23).view(np.float32)
    else:
        half_power = np.int64((np.int64(np.int32(doublings)) + 1022) << 52).view(np.float64)
    result = like(x, polynomial(rest, EXP[: 8 if is_single(x) else 14]) * 2 * half_power)
    return like(x, result if x > lowest else x if x != x else 0)


def expm1(x: Real) -> Real:
    small = like(x, x)
    return small * polynomial(small, EXP[1:]) if abs(x) < 0.3 else exp(x) - 1


def log(x: Real, base: Real = None) -> Real:
    if base is not None:
        return log(x) / log(base)
    is_tiny = x < (2.0**-126 if is_single(x) else 2.0**-1022)
    normal = like(x, x * 2.0**64 if is_tiny else x)
    result = log32(normal) if is_single(x) else like(x, _log64(np.float64(normal)))
    result = result - 64 * LN2 if is_tiny else result
    return like(x, result if 0 < x < math.inf else -math.inf if x == 0 else sqrt(x))


def _log64(x: Real) -> Real:
    bits = x.view(np.int64)
    doublings = (bits - SQRT_HALF_BITS) >> 52
    near_one = np.int64(bits - (doublings << 52)).view(np.float64)
    ratio = (near_one - 1) / (near_one + 1)
    return np.float64(np.int32(doublings)) * LN2 + 2 * ratio * polynomial(ratio * ratio, ARTANH)


def log1p(x: Real) -> Real:
    """The second factor makes up for what adding 1 rounded away."""
    rounded = like(x, 1 + x)
    return (
        log(rounded) * (x / (rounded - 1))
        if 0 < abs(rounded - 1) < 1
        else (like(x, x) if rounded == 1 else log(rounded))
    )


def sigmoid(x: Real) -> Real:
    """1 / (1 + exp(-x)), which rises from 0 to 1."""
    return sigmoid32(x) if is_single(x) else 1 / (1 + exp(-x))


def tanh(x: Real) -> Real:
    if is_single(x):
        curved = tanh32(x)
        return curved if abs(x) > 2.0**-8 else x
    decayed = expm1(-2 * abs(x))
    return copysign(decayed / (decayed + 2), x)


def sinh(x: Real) -> Real:
    return (expm1(x) - expm1(-x)) / 2


def cosh(x: Real) -> Real:
    return (exp(x) + exp(-x)) / 2


def atanh(x: Real) -> Real:
    return (log1p(x) - log1p(-x)) / 2


def asinh(x: Real) -> Real:
    return copysign(log1p(abs(x) + x * x / (1 + hypot(1, x))), x)


def acosh(x: Real) -> Real:
    return log1p(x - 1 + sqrt(x - 1) * sqrt(x + 1))


def cbrt(x: Real) -> Real:
    return copysign(power(fabs(x), 1 / 3), x)


def erf(x: Real) -> Real:
    """By a series whose terms are all positive. Beyond `reach`, the result rounds to 1."""
    reach, terms = (4.0, 46) if is_single(x) else (6.0, 100)
    near = np.float64(min(max(x, -reach), reach))
    series = 0.0
    for term in range(terms, 0, -1):
        series = 1 + series * (near * near) * (2 / (2 * term + 1))
    return like(x, 2 / math.sqrt(math.pi) * near * exp(-near * near) * series)


def is_close(a: Real, b: Real, *, rel_tol: float = 1e-9, abs_tol: float = 0.0) -> bool:
    return a == b or abs(a - b) <= max(rel_tol * max(abs(a), abs(b)), abs_tol) < math.inf


def power(base: Real, exponent: Real) -> Real:
    """Worked in float64, so that a float32 is rounded once, as in plain Python."""
    x, y = np.float64(base), np.float64(exponent)
    size = exp(y * log(abs(x)))
    signed = -size if y != 2 * np.floor(y / 2) else size
    result = (signed if y == np.floor(y) else math.nan) if x < 0 else size
    return like(base + exponent, 1 if y == 0 or x == 1 else result)


def whole_power(base: Real, exponent: int) -> Real:
    is_real = isinstance(base, (float, np.floating))
    assert is_real or exponent >= 0, "A whole number has no negative power. Convert with float()."
    factor = np.float64(base) if is_real else base
    result = type(factor)(1)
    for _ in range(abs(exponent)):
        result = result * factor
    return like(base, 1 / result if exponent < 0 else result) if is_real else result


def fmod(x: Real, y: Real) -> Real:
    """Exact while the quotient is below 2**26."""
    size, divisor = abs(np.float64(like(x + y, x))), abs(np.float64(like(x + y, y)))
    times, spread = np.floor(size / divisor), divisor * SPLITTER
    high = spread - (spread - divisor)
    rest = size if size < divisor else size - times * high - times * (divisor - high)
    return like(x + y, np.copysign(rest + divisor if rest < 0 else rest, np.float64(x)))


def modulo(x: Real, y: Real) -> Real:
    rest = fmod(x, y)
    return copysign(rest + y if rest != 0 and (rest < 0) != (y < 0) else rest, y)


def floor_divide(x: Real, y: Real) -> Real:
    return like(x + y, np.floor((x - modulo(x, y)) / y + 0.5))
