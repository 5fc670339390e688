"""How a check says what it found."""

import contextlib
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

from evolvarium.core.errors import InputError
from evolvarium.kernels.rules.errors import RuleError
from evolvarium.kernels.rules.rule import Rule, sources_of

POPULATION, STEPS = 8, 30


class ConformanceError(InputError):
    pass


@contextlib.contextmanager
def attempt(what: str) -> Iterator[None]:
    try:
        yield
    except (ConformanceError, RuleError):
        raise
    except Exception as error:
        raise ConformanceError(f"{what} raised {type(error).__name__}: {error}") from error


def require(holds: Any, otherwise: str) -> None:
    if not holds:
        raise ConformanceError(otherwise)


def note_slow_lines(rule: Rule, records: Sequence[Any]) -> None:
    """Such a line is right, and may be what its author wants, so this only warns."""
    for place in rule.translate(sources_of(records)).lane_by_lane:
        warnings.warn(
            f"{place} So this line did not vectorise, and runs for one episode at a time. Keep "
            "such look-ups out of inner loops.",
            stacklevel=4,
        )
