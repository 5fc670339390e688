"""What one agent senses and moves: all that a controller may know about a task."""

import enum
from dataclasses import dataclass

import numpy as np

from evolvarium.core.errors import InputError
from evolvarium.core.lanes import Fields


class Side(enum.IntEnum):
    LEFT = 0
    RIGHT = 1


@dataclass(frozen=True)
class Sensor:
    name: str
    low: float = 0.0
    high: float = 1.0
    side: Side | None = None


@dataclass(frozen=True)
class Actuator:
    """Takes a value in [-1, 1], and does nothing at `rest`."""

    name: str
    rest: float = 0.0
    side: Side | None = None


@dataclass(frozen=True)
class Body:
    """With `has_neighbours`, the agents form a row, and may pass values to adjacent ones."""

    sensors: tuple[Sensor, ...]
    actuators: tuple[Actuator, ...]
    has_neighbours: bool = False

    def __post_init__(self) -> None:
        if not (self.sensors and self.actuators):
            raise InputError("A body needs at least one sensor and one actuator.")
        if len({part.side is None for part in self.sensors + self.actuators}) > 1:
            raise InputError("Give a side to every sensor and actuator of a body, or to none.")

    @property
    def has_sides(self) -> bool:
        return self.sensors[0].side is not None

    @property
    def ports(self) -> Fields:
        """The fields of an agent's record through which task and policy talk."""
        return {
            "observation": (np.float32, (len(self.sensors),)),
            "action": (np.float32, (len(self.actuators),)),
        }
