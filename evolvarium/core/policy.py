"""The Policy contract."""

from typing import NamedTuple, Protocol, runtime_checkable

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
