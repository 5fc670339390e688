"""The values that tuning may give each option."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from evolvarium.core.errors import InputError, brief, unknown
from evolvarium.training.method import Method

LOG_SCALE_FROM = 10  # the ratio of a range's ends
EDGE = 0.05  # of a range
SIGNIFICANT_FIGURES = 3  # so that what is printed is what was run


class Numbers(NamedTuple):
    low: float
    high: float
    is_whole: bool

    @property
    def is_logarithmic(self) -> bool:
        return self.low > 0 and self.high >= LOG_SCALE_FROM * self.low

    def suggest(self, trial: Any, name: str) -> float:
        if self.is_whole:
            return trial.suggest_int(name, self.low, self.high, log=self.is_logarithmic)
        drawn = trial.suggest_float(name, self.low, self.high, log=self.is_logarithmic)
        return min(max(float(f"{drawn:.{SIGNIFICANT_FIGURES}g}"), self.low), self.high)

    def beyond_nearby_end(self, value: float) -> float | None:
        """A value just outside the range, if this one lies at its edge."""
        scale = math.log if self.is_logarithmic else float
        place = (scale(value) - scale(self.low)) / (scale(self.high) - scale(self.low))
        step = 1 if self.is_whole else 1e-9 * (self.high - self.low)
        return self.low - step if place <= EDGE else self.high + step if place >= 1 - EDGE else None

    @property
    def extremes(self) -> list[Any]:
        return [self.low, self.high]


class Choices(NamedTuple):
    extremes: list[Any]  # any of them

    def suggest(self, trial: Any, name: str) -> Any:
        """By its place, since Optuna takes no lists or tables as choices."""
        return self.extremes[trial.suggest_categorical(name, range(len(self.extremes)))]


Range = Numbers | Choices


def ranges_for(
    method: Method, fixed: Mapping[str, Any], given: Mapping[str, Any]
) -> dict[str, Range]:
    """The method's own with the user's over them, less the options that the user has fixed.

    Choices come first, since they decide which of the numbers have an effect.
    """
    declared: dict[str, Any] = {}
    for kind in reversed(type(method).__mro__):
        declared |= vars(kind).get("tunable", {})
    for name in (name for name in given if _is_among(name, fixed) and given[name] is not None):
        raise InputError(f"{name} has both a value and a range. Give one of them.")
    wanted = {name: own for name, own in declared.items() if not _is_among(name, fixed)} | dict(
        given
    )
    ranges = {name: _range(method, name, own) for name, own in wanted.items() if own is not None}
    return dict(sorted(ranges.items(), key=lambda item: isinstance(item[1], Numbers)))


def _is_among(name: str, options: Mapping[str, Any]) -> bool:
    option, _, key = name.partition(".")
    if not key or option not in options:
        return option in options
    return isinstance(options[option], Mapping) and key in options[option]


def _range(method: Method, name: str, given: Any) -> Range:
    fields = type(method).model_fields
    option, _, key = name.partition(".")
    if option not in fields or (key and not isinstance(getattr(method, option), Mapping)):
        raise InputError(unknown(f"option of {method.name}", name, fields))
    if isinstance(given, list | range | np.ndarray) and len(given):
        return Choices([*map(_plain, given)])
    given = tuple(map(_plain, given)) if isinstance(given, tuple) else given
    is_pair = isinstance(given, tuple) and len(given) == 2
    if not (
        is_pair
        and all(type(end) in (int, float) for end in given)
        and -math.inf < given[0] < given[1] < math.inf
    ):
        raise InputError(
            f"The range of {name} must be (low, high) or a list of choices, not {brief(given)}."
        )
    usual, (low, high) = getattr(method, option), given
    if type(usual) is int and low % 1 == high % 1 == 0:
        return Numbers(int(low), int(high), is_whole=True)
    return Numbers(low, high, type(low) is type(high) is int and not isinstance(usual, float))


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else value


def with_value(options: dict[str, Any], method: Method, name: str, value: Any) -> dict[str, Any]:
    """`name` is an option, or "OPTION.KEY" for one key of an option that is a table."""
    option, _, key = name.partition(".")
    if not key:
        return options | {option: value}
    table = options.get(option, {})
    return options | {
        option: dict(table if isinstance(table, Mapping) else getattr(method, option))
        | {key: value}
    }
