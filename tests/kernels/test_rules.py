"""Compiled rules against CPython, `math` and numpy."""

import enum
import functools
import math
import random
from typing import NamedTuple

import numba
import numpy as np
import pytest
from rules_support import Programmer, as_rules, defined

from evolvarium import RuleError, maths

RNG = np.random.default_rng(0)
WHOLES = RNG.integers(-4, 9, (2, 64))
WHOLES[0, :16] = 2  # a block whose lanes often agree


def in_python(functions, x, y):
    return [[function(a, b) for a, b in zip(x, y, strict=True)] for function in functions]


@pytest.mark.parametrize("lanes", [1, 16])
@pytest.mark.parametrize("first_seed", [0, 8, 16])
def test_random_programs_give_what_python_gives(first_seed, lanes):
    functions = [defined(Programmer(first_seed + at).function()) for at in range(8)]
    assert as_rules(functions, *WHOLES, lanes).tolist() == in_python(functions, *WHOLES.tolist())


class Mode(enum.IntEnum):
    SWING, HOLD = 3, 5


class Pair(NamedTuple):
    low: int
    high: int


TABLE, PRIMES, GAINS = np.arange(40).reshape(2, 20) ** 2, [2, 3, 5, 7], {"p": 4}


@numba.njit
def jitted(x, by=3):
    return x * by


@functools.cache
def cached(x, *, by=2):
    return x + by


def first_above(x, y):
    for index in range(40):
        if index * y > x:
            break
    return index


def shifted(x, y):
    row = np.zeros(5, int)
    row[:] = x, y, 3, 4, 5
    row[1:] = row[:-1]
    before = row.copy()
    row[x % 3 :] = 7
    row[0] += before[-1] + np.zeros_like(row)[1]
    return sum(value * (1 + at) for at, value in enumerate(reversed(row)))


def roomy(x, y):
    grid = np.ones((60, 50))
    grid[:] = TABLE[0, 3]
    grid[x % 60, :2] = y, 2
    grid[:2, 2:6] = PRIMES
    return int(grid[x % 60, 0] + grid[1, 4] + grid[-1, -1])


def matched(x, y):
    match x:
        case 1 | 2:
            return y
        case 3 if y > 0:
            return -y
    return 0


def collatz(x, y):
    number, steps = abs(x * y) + 1, 0
    while True:
        if number == 1:
            return steps
        number, steps = (3 * number + 1 if number & 1 else number >> 1), steps + 1


IDIOMS = [
    lambda x, y: jitted(x) + cached(y, by=x),
    lambda x, y: (Mode.SWING if x > y else Mode.HOLD) * GAINS["p"],
    lambda x, y: Pair(min(x, y), high=max(x, y, 0)).high,
    lambda x, y: TABLE[x % 2, y] + TABLE[1][-1] + PRIMES[x % 4],
    lambda x, y: (x in (1, 2)) + 2 * (y not in PRIMES) + 4 * (0 < x <= y),
    lambda x, y: sum(a * b for a, b in zip(PRIMES, (x, y, 1), strict=False) if b > 0),
    lambda x, y: any(p == x for p in PRIMES) + 2 * all(p > y for p in PRIMES),
    lambda x, y: sum(TABLE[0, x:y]) + sum(range(y, x, -2)),
    lambda x, y: divmod(x, y or -1)[0] + x % (y or 7) + x**2 + 2 ** abs(y) + ~x + (x << 2),
    lambda x, y: round(x / 2) + math.floor(x / 3) + math.ceil(y / 3) + int(-x / 3),
    lambda x, y: maths.argmax((x, y, 3)) + maths.clip(x, 0, 3) + maths.sign(y) + maths.relu(x),
    first_above,
    shifted,
    roomy,
    matched,
    collatz,
]


@pytest.mark.parametrize(("lanes", "plain"), [(16, False), (1, False), (1, True)])
def test_everyday_python_means_the_same(lanes, plain):
    assert as_rules(IDIOMS, *WHOLES, lanes, plain).tolist() == in_python(IDIOMS, *WHOLES.tolist())


def of_one(name, inside=lambda x: x):
    function = getattr(math, name)
    return lambda x, y: function(inside(x))


REAL_FUNCTIONS = [
    *(of_one(name) for name in ("sin", "cos", "atan", "exp", "expm1", "tanh", "sinh", "cosh")),
    *(
        of_one(name)
        for name in ("fabs", "degrees", "radians", "exp2", "asinh", "cbrt", "erf", "erfc")
    ),
    *(of_one(name, abs) for name in ("sqrt", "log", "log2", "log10", "log1p")),
    *(of_one(name, lambda x: x / 32) for name in ("asin", "acos", "atanh", "tan")),
    lambda x, y: math.acosh(1 + abs(x) // 1) + np.linalg.norm((x, y)),
    lambda x, y: math.isclose(x, y, abs_tol=0.5),
    lambda x, y: math.atan2(x, y),
    lambda x, y: math.hypot(x, y, 1.0) + math.dist((x, 1), (0, y)),
    lambda x, y: math.pow(abs(x), y / 8),
    lambda x, y: math.copysign(x, y),
    lambda x, y: math.fmod(x, y),
    lambda x, y: x % y,
    lambda x, y: x // 0.75,
    lambda x, y: x**2,
    lambda x, y: maths.sigmoid(x),
    lambda x, y: maths.wrap_angle(x),
    lambda x, y: np.clip(np.tanh(x) + np.maximum(x, y), -0.1, 3),
]


@pytest.mark.parametrize(("dtype", "error"), [(np.float32, 2e-6), (np.float64, 1e-14)])
def test_maths_is_accurate_and_has_the_same_bits_in_plain_python(dtype, error):
    x, y = (RNG.uniform(-1, 1, (2, 128)) * RNG.choice([1e-3, 1, 30], (2, 128))).astype(dtype)
    compiled = as_rules(REAL_FUNCTIONS, x, y)
    exact = np.array(in_python(REAL_FUNCTIONS, x.tolist(), y.tolist()))
    assert compiled == pytest.approx(exact, rel=error, abs=error)
    assert np.array_equal(compiled, as_rules(REAL_FUNCTIONS, x, y, 1))
    assert np.array_equal(compiled, as_rules(REAL_FUNCTIONS, x, y, 1, plain=True))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_maths_at_the_edges_agrees_with_numpy(dtype):
    functions = [
        lambda x, y: np.exp(x),
        lambda x, y: np.log(x),
        lambda x, y: np.tanh(x),
        lambda x, y: np.arctan2(x, y),
        lambda x, y: y**x,
        lambda x, y: x**3,
    ]
    tiny = np.finfo(dtype).smallest_subnormal
    x = np.array([0, -0.0, 1, -1, np.inf, -np.inf, np.nan, 1e30, -1e30, tiny, 88, 3, 4, 0.5, -3, 2])
    x, y = np.tile(x, 2).astype(dtype), np.repeat([-2, 0], 16).astype(dtype)
    with np.errstate(all="ignore"):
        expected = np.array([function(x, y) for function in functions])
    assert as_rules(functions, x, y) == pytest.approx(expected, rel=2e-6, abs=1e-30, nan_ok=True)


def test_a_literal_does_not_widen_a_float32():
    def halving(x, y):
        total = 0.0
        for _ in range(50):
            total = total * 0.1 + x / 3 - 1e-3 * y
        return total

    x, y = RNG.random((2, 16), np.float32)
    assert np.array_equal(as_rules([halving], x, y)[0], halving(x, y))


def test_the_bits_do_not_depend_on_the_number_of_lanes():
    """Whether a loop is unrolled decides when its literals become float32."""

    def drifting(rounds):
        def function(x, y):
            last = 0.1
            for turn in range(rounds):
                weight = 0.1 if turn % 2 else y
                last = last * 0.1 + weight * 0.1 * math.tanh(x + turn)
            return last

        return function

    functions, (x, y) = [*map(drifting, (1, 2, 5, 9, 14, 40))], RNG.random((2, 64), np.float32)
    one, *others = (as_rules(functions, x, y, lanes) for lanes in (1, 16, 64))
    assert all(np.array_equal(one, other) for other in others)


def growing(x, y):
    items = []
    items.append(x)


def unset(x, y):
    if x > 0:
        result = 1
    return result


def endless(x, y):
    while x > 0:
        x += 1
    return x


def recursive(x, y):
    return recursive(x - 1, y) if x else 0


def guarded(x, y):
    try:
        return x
    except ValueError:
        return y


def insisting(x, y):
    if x >= 8:
        raise ValueError("x is too large")
    return x


def asserting(x, y):
    assert x < 8 or y > 8
    return x


MISTAKES = [
    (lambda x, y: print(x), "plain_python"),
    (lambda x, y: random.random(), r"uniform\(\) or normal"),
    (lambda x, y: np.random.normal(), r"uniform\(\) or normal"),
    (lambda x, y: np.sum(TABLE * x), "one number at a time"),
    (lambda x, y: np.tanh(TABLE[0]), "one number at a time"),
    (lambda x, y: [x * k for k in range(3)][0], "np.zeros"),  # noqa: RUF015
    (lambda x, y: math.gamma(x), r"gamma\(\) cannot be compiled"),
    (lambda x, y: TABLE[0, x / 2], r"whole number. Convert it with int\(\)"),
    (lambda x, y: TABLE[2, x], "out of range: there are 2"),
    (lambda x, y: TABLE[0, x * y], "out of range: there are 20"),
    (lambda x, y: PRIMES[x], "out of range: there are 4"),
    (lambda x, y: x // y, "divided by zero"),
    (lambda x, y: int(x / 0.0), "NaN, or beyond"),
    (lambda x, y: x if y > 0 else None, "different kind of thing"),
    (lambda x, y: missing(x), "'missing' is not defined"),  # noqa: F821
    (lambda x, y: maths.dot(TABLE[0], PRIMES), "one length"),
    (growing, "np.zeros"),
    (unset, "'result' is not set on every path"),
    (endless, "while loop went round"),
    (recursive, "calls itself"),
    (guarded, "try and except"),
    (asserting, "raised an error"),
    (insisting, "x is too large"),
]


@pytest.mark.parametrize(("function", "message"), MISTAKES)
def test_a_mistake_is_named_with_its_line(function, message):
    with pytest.raises(RuleError, match=message) as raised:
        as_rules([function], *WHOLES)
    place, source, _ = str(raised.value).splitlines()
    line = int(place.removeprefix(f"{__file__}, line ").partition(",")[0])
    assert 0 <= line - function.__code__.co_firstlineno <= 3
    assert source.strip()


def test_an_index_that_no_lane_uses_is_no_fault():
    def careful(x, y):
        return PRIMES[x] if 0 <= x < 4 else 100 // y if y else 0

    assert as_rules([careful], *WHOLES).tolist() == in_python([careful], *WHOLES.tolist())
