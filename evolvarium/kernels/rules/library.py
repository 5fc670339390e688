"""What rules get in place of Python's and numpy's functions, compiled and in plain Python alike."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from evolvarium.kernels import elementary as e
from evolvarium.kernels.maths import Real


def fold(combine: Callable[[Any, Any], Any], items: Any, result: Any) -> Any:
    """The one way in which compiled code can take the items of a generator expression."""
    for item in items:
        result = combine(result, item)
    return result


def total(items: Any, start: Real = 0) -> Real:
    return fold(lambda so_far, item: so_far + item, items, start)


def product(items: Any, start: Real = 1) -> Real:
    return fold(lambda so_far, item: so_far * item, items, start)


def mean(items: Any) -> Real:
    return total(items) / len(items)


def dot(first: Any, second: Any) -> Real:
    """The sum of the products of `first` and `second`, two sequences of one length."""
    assert len(first) == len(second), "dot() needs two sequences of one length."
    result = 0
    for index in range(len(first)):
        result += first[index] * second[index]
    return result


def smaller(first: Real, second: Real) -> Real:
    return type(first + second)(second if second < first else first)


def larger(first: Real, second: Real) -> Real:
    return type(first + second)(second if second > first else first)


def _extreme(choose: Callable[..., Real], worst: float, given: tuple[Any, ...]) -> Real:
    items = given if len(given) > 1 else given[0]
    if hasattr(items, "__len__"):
        return fold(choose, items[1:], items[0])
    return fold(choose, items, worst)


def minimum(*given: Any) -> Real:
    return _extreme(smaller, math.inf, given)


def maximum(*given: Any) -> Real:
    return _extreme(larger, -math.inf, given)


def argmax(items: Any) -> int:
    """The index of the largest of the `items`, or of the first such."""
    best, largest = 0, items[0]
    for index in range(1, len(items)):
        if items[index] > largest:
            best, largest = index, items[index]
    return best


def argmin(items: Any) -> int:
    best, smallest = 0, items[0]
    for index in range(1, len(items)):
        if items[index] < smallest:
            best, smallest = index, items[index]
    return best


def clip(x: Real, low: Real, high: Real) -> Real:
    """`x`, or the nearer of `low` and `high` if it is not between them."""
    return smaller(larger(x, low), high)


def sign(x: Real) -> Real:
    """-1 if `x` is negative, 1 if it is positive, or else 0."""
    return type(x)(1 if x > 0 else -1 if x < 0 else x)


def contains(items: Any, wanted: Real) -> bool:
    return any(item == wanted for item in items)


def rounded(x: Real, digits: int | None = None) -> Real:
    if digits is None:
        return int(np.rint(x))
    return e.like(x, np.rint(x * 10.0**digits) / 10.0**digits)


def copy(array: Any) -> Any:
    result = np.zeros(array.shape, array.dtype)
    write(result, array)
    return result


def write(target: Any, source: Any) -> None:
    """`target[:] = source`, where the two do not overlap."""
    has_rows = np.ndim(source) == np.ndim(target)
    assert np.ndim(source) <= np.ndim(target), "The right side has more axes than the left."
    assert not has_rows or len(source) == len(target), "The two sides differ in length."
    for index in range(len(target)):
        item = source[index] if has_rows else source
        if np.ndim(target) > 1:
            write(target[index], item)
        else:
            target[index] = item


def slice_bounds(start: int | None, stop: int | None, length: int) -> tuple[int, int]:
    """The first index and the length of a slice whose step is 1."""
    first = 0 if start is None else clip(start + length if start < 0 else start, 0, length)
    end = length if stop is None else clip(stop + length if stop < 0 else stop, 0, length)
    return first, max(end - first, 0)


_BY_MATHS_NAME: dict[str, Callable[..., Any]] = {
    **{name: getattr(e, name) for name in ("fabs", "hypot", "fmod")},
    **{name: getattr(e, name) for name in ("sin", "cos", "tan", "asin", "acos", "atan", "atan2")},
    **{name: getattr(e, name) for name in ("exp", "expm1", "log", "log1p")},
    **{
        name: getattr(e, name)
        for name in ("sinh", "cosh", "tanh", "asinh", "acosh", "atanh", "cbrt")
    },
    "log2": lambda x: e.log(x, 2),
    "log10": lambda x: e.log(x, 10),
    "exp2": lambda x: e.power(2, x),
    "degrees": lambda x: x * (180 / math.pi),
    "radians": lambda x: x * (math.pi / 180),
    "isnan": lambda x: x != x,
    "isinf": lambda x: abs(x) == math.inf,
    "isfinite": lambda x: abs(x) < math.inf,
}

OF_NUMBERS: dict[Any, Callable[..., Any]] = {
    **{getattr(math, name): own for name, own in _BY_MATHS_NAME.items()},
    **{getattr(np, name): own for name, own in _BY_MATHS_NAME.items()},
    math.sqrt: e.sqrt,
    math.copysign: e.copysign,
    math.floor: lambda x: int(np.floor(x)),
    math.ceil: lambda x: int(-np.floor(-x)),
    math.trunc: lambda x: int(x),
    math.erf: e.erf,
    math.erfc: lambda x: 1 - e.erf(x),
    math.isclose: e.is_close,
    math.pow: e.power,
    np.power: lambda base, exponent: base**exponent,
    np.square: lambda x: x * x,
    np.ceil: lambda x: -np.floor(-x),
    np.abs: lambda x: abs(x),
    np.mod: lambda x, y: x % y,
    np.sign: sign,
    np.clip: clip,
    np.minimum: smaller,
    np.maximum: larger,
    np.where: lambda condition, chosen, other: chosen if condition else other,
    round: rounded,
    pow: lambda base, exponent: base**exponent,
    divmod: lambda x, y: (x // y, x % y),
}
OF_SEQUENCES: dict[Any, Callable[..., Any]] = {
    **dict.fromkeys((sum, math.fsum, np.sum), total),
    **dict.fromkeys((math.prod, np.prod), product),
    **dict.fromkeys((min, np.min), minimum),
    **dict.fromkeys((max, np.max), maximum),
    any: lambda items: fold(lambda found, item: found | bool(item), items, False),
    all: lambda items: fold(lambda found, item: found & bool(item), items, True),
    math.dist: e.distance,
    np.linalg.norm: lambda items: e.sqrt(dot(items, items)),
    np.zeros_like: lambda array: np.zeros(array.shape, array.dtype),
    np.mean: mean,
    np.dot: dot,
    np.argmax: argmax,
    np.argmin: argmin,
}
SUBSTITUTES = OF_NUMBERS | OF_SEQUENCES
