"""The Policy contract."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from evolvarium.core.arrays import Array


@runtime_checkable
class Policy(Protocol):
    """Anything with `reset` and `act`; it need not be a subclass. All agents run the same policy.

    An agent's action may depend only on its own sensors, and on what its neighbours pass on.
    A registered class is made with `body=` if it takes that, and otherwise with no arguments.

    For `watch` and `analyze`, it may also have `state()`, which returns a `Gauge` for each name;
    `ablations()`, which returns the policy without each named part; and `analyses()`, as a
    `Task` has.
    """

    def reset(self) -> None:
        """Forget the last episode."""

    def act(self, observation: Array) -> Array:
        """Return an action [agent, actuator] in [-1, 1] for an `observation` [agent, sensor]."""


class Gauge(NamedTuple):
    """One part of a policy's live state, which `watch` and `analyze` draw.

    Attributes:
        values: an array [agent, label].
        labels: a name for each column.
        low: the bottom of the scale.
        high: its top.
    """

    values: Array
    labels: list[str]
    low: float
    high: float

    @staticmethod
    def over_time(moments: "Sequence[Gauge]") -> "Gauge":
        """With a first axis of time, and a range that holds every moment's."""
        values, labels, lows, highs = zip(*moments, strict=True)
        return Gauge(np.array(values), labels[-1], min(lows), max(highs))
