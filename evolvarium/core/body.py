"""What one agent senses and moves: all that a controller may know about a task."""

import enum
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evolvarium.core.arrays import Array, Fields
from evolvarium.core.errors import InputError, unknown


class Side(enum.IntEnum):
    """The half of a body that a sensor or an actuator is on: `LEFT` or `RIGHT`."""

    LEFT = 0
    RIGHT = 1


@dataclass(frozen=True)
class Sensor:
    """One number that an agent observes, as in `Sensor("offset", low=-2, high=2)`.

    Attributes:
        name: for plots and gauges.
        low: its least reading; 0 by default. It may be -inf.
        high: its greatest reading; 1 by default. It may be inf.
        side: its half of the body, if the body has halves. Hormone controllers keep a
            compartment for each.
        mirror: the name of the sensor that swaps readings with it in a mirrored world.
        levels: how many different readings it has, or None, the default, if it is continuous.
    """

    name: str
    low: float = 0.0
    high: float = 1.0
    side: Side | None = None
    mirror: str | None = None
    levels: int | None = None


@dataclass(frozen=True)
class Actuator:
    """One number that an agent sets, from -1 to 1, as in `Actuator("move")`.

    Attributes:
        name: for plots and gauges.
        rest: the value at which it does nothing; 0 by default.
        side: its half of the body, if the body has halves.
        mirror: the name of the actuator that takes its place in a mirrored world.
    """

    name: str
    rest: float = 0.0
    side: Side | None = None
    mirror: str | None = None


def mirror_images(parts: Sequence[Sensor | Actuator]) -> list[int]:
    """The index of each part's mirror image, or its own. One of a pair names the other."""
    indices = {part.name: index for index, part in enumerate(parts)}
    images = list(range(len(parts)))
    for index, part in enumerate(parts):
        if part.mirror is not None:
            if part.mirror not in indices:
                raise InputError(unknown("mirror image", part.mirror, indices))
            other = indices[part.mirror]
            if {images[index], images[other]} != {index, other}:
                raise InputError(f"'{part.name}' or '{part.mirror}' has two mirror images.")
            images[index], images[other] = other, index
    return images


@dataclass(frozen=True)
class Body:
    """What one agent senses and moves, as `Body(sensors, actuators)`. All agents have the same.

    Attributes:
        sensors: a tuple, in the order of an observation's numbers.
        actuators: a tuple, in the order of an action's numbers.
        has_neighbours: True if the agents form a row, and may pass values to adjacent ones.

    Raises:
        InputError: a tuple is empty, only some parts have a side, or a `mirror` names no part or
            one that has another mirror image.
    """

    sensors: tuple[Sensor, ...]
    actuators: tuple[Actuator, ...]
    has_neighbours: bool = False

    def __post_init__(self) -> None:
        if not (self.sensors and self.actuators):
            raise InputError("A body needs at least one sensor and one actuator.")
        if len({part.side is None for part in self.sensors + self.actuators}) > 1:
            raise InputError("Give a side to every sensor and actuator of a body, or to none.")
        for sensor in self.sensors:
            if not (sensor.levels is None or (type(sensor.levels) is int and sensor.levels > 1)):
                raise InputError(f"The levels of '{sensor.name}' must be a whole number above 1.")
        mirror_images(self.sensors)
        mirror_images(self.actuators)

    def __hash__(self) -> int:
        """Coarse, but quick: caches ask for it several times a generation."""
        return hash((len(self.sensors), len(self.actuators), self.sensors[0].name))

    @property
    def has_sides(self) -> bool:
        return self.sensors[0].side is not None

    def sample_observations(self, rng: np.random.Generator, *leading: int) -> Array:
        """Random ones within the sensors' bounds, to try a policy on."""
        low, high = np.transpose([(sensor.low, sensor.high) for sensor in self.sensors])
        low, high = np.clip(-5, low, high), np.clip(5, low, high)
        return rng.uniform(low, high, (*leading, len(low))).astype(np.float32)

    @property
    def ports(self) -> Fields:
        """The fields of an agent's record through which task and policy talk."""
        return {
            "observation": (np.float32, (len(self.sensors),)),
            "action": (np.float32, (len(self.actuators),)),
        }
