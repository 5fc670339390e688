"""The Policy contract."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from evolvarium.core.arrays import Array


@runtime_checkable
class Policy(Protocol):
    """Anything that acts. Every agent runs the same policy."""

    def reset(self) -> None:
        """Forget the last episode."""

    def act(self, observation: Array) -> Array:
        """From [agent, sensor] to [agent, actuator]."""


class Gauge(NamedTuple):
    """One part of a policy's live state."""

    values: Array  # [agent, label]
    labels: list[str]
    low: float
    high: float

    @staticmethod
    def over_time(moments: "Sequence[Gauge]") -> "Gauge":
        """With a first axis of time, and a range that holds every moment's."""
        values, labels, lows, highs = zip(*moments, strict=True)
        return Gauge(np.array(values), labels[-1], min(lows), max(highs))
