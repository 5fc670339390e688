"""One agent's Gymnasium spaces as a body, and the way between their values and the body's."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from gymnasium import spaces

from evolvarium.core.arrays import Array
from evolvarium.core.body import Actuator, Body, Sensor
from evolvarium.core.errors import InputError, brief
from evolvarium.core.transitions import finite_actions
from evolvarium.envs.foreign.stretch import Stretch

MOST_PORTS = 4096

Conversion = Callable[[Array], Any]


class AgentSpaces:
    """Sensors and actuators lie in the order of Gymnasium's flattening.

    `own_action` turns actuators' values, within [-1, 1], into an action of the space.
    """

    def __init__(
        self, name: str, observed: spaces.Space[Any], moved: spaces.Space[Any], rounds: bool = True
    ) -> None:
        self.name, self.observed, self.moved = name, observed, moved
        try:
            sizes = spaces.flatdim(observed), spaces.flatdim(moved)
            if max(sizes) <= MOST_PORTS:
                self.own_action = _conversion(moved, rounds)
        except (ValueError, NotImplementedError):
            raise InputError(
                f"{name} observes {brief(observed)} and acts in {brief(moved)}, but a task needs "
                "Box, Discrete, MultiDiscrete or MultiBinary spaces, or Tuples and Dicts of them."
            ) from None
        if max(sizes) > MOST_PORTS:
            raise InputError(
                f"{name} has {sizes[0]:,} observed values and {sizes[1]:,} action values, and the "
                f"limit is {MOST_PORTS:,}. Wrap it so that it has fewer."
            )
        flat: Any = spaces.flatten_space(observed)
        bounds = np.array([flat.low, flat.high], float).T.tolist()
        self.body = Body(
            tuple(Sensor(f"observation {at}", *bound) for at, bound in enumerate(bounds)),
            tuple(Actuator(f"action {at}") for at in range(sizes[1])),
        )
        # Flattening would cast a Box's values to its type, and so could hide a NaN.
        self.is_box, self._shape = isinstance(observed, spaces.Box), (1, sizes[0])

    def readings(self, observation: Any) -> Array:
        """One of the env's observations as [1, sensor]."""
        try:
            flat = observation if self.is_box else spaces.flatten(self.observed, observation)
            return np.array(flat, np.float32).reshape(self._shape)
        except (ValueError, TypeError, LookupError):
            raise InputError(
                f"The observation {brief(observation)} does not fit the space of {self.name}, "
                f"{brief(self.observed, 200)}."
            ) from None

    def own_actions(self, actions: Any, count: int) -> list[Any]:
        """A policy's answer for `count` agents, checked and clipped as a world would."""
        checked = finite_actions(actions, (count, len(self.body.actuators)))
        return [self.own_action(values) for values in checked.clip(-1, 1)]

    def own_observation(self, readings: Array) -> Any:
        return spaces.unflatten(self.observed, np.asarray(readings))


def _conversion(space: spaces.Space[Any], rounds: bool) -> Conversion:
    match space:
        case spaces.Discrete():
            # Of the space's own type, as its samples are. An env checks a plain int more slowly.
            return partial(_highest, list(space.start + np.arange(space.n, dtype=space.dtype)))
        case spaces.MultiDiscrete():
            return partial(_highest_of_each, space, _slices(space.nvec.ravel()))
        case spaces.MultiBinary():
            return partial(_positive, space)
        case spaces.Box():
            return Stretch(space, rounds)
        case spaces.Tuple() | spaces.Dict():
            keys = list(space.keys()) if isinstance(space, spaces.Dict) else None
            parts: list[Any] = list(space.values() if isinstance(space, spaces.Dict) else space)
            places = _slices([spaces.flatdim(part) for part in parts])
            return partial(_joined, keys, [_conversion(part, rounds) for part in parts], places)
    raise NotImplementedError


def _slices(sizes: Any) -> list[slice]:
    ends = np.cumsum(sizes, dtype=int).tolist()
    return [slice(end - int(size), end) for size, end in zip(sizes, ends, strict=True)]


def _highest(choices: list[Any], values: Array) -> Any:
    return choices[values.argmax()]


def _highest_of_each(space: spaces.MultiDiscrete, places: list[slice], values: Array) -> Array:
    choices = np.array([values[place].argmax() for place in places], space.dtype)
    return space.start + choices.reshape(space.shape)


def _positive(space: spaces.MultiBinary, values: Array) -> Array:
    return (values > 0).astype(space.dtype).reshape(space.shape)


def _joined(
    keys: list[str] | None, parts: list[Conversion], places: list[slice], values: Array
) -> Any:
    own = tuple(part(values[place]) for part, place in zip(parts, places, strict=True))
    return own if keys is None else dict(zip(keys, own, strict=True))
