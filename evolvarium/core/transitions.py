"""What goes into a world's step, and what comes out."""

import math
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded

from evolvarium.core.arrays import Array
from evolvarium.core.errors import InputError, brief

type Info = dict[str, Any]
type Transition = tuple[Array, float, bool, bool, Info]  # as Gymnasium's `step` returns it
type Snapshot = dict[str, Any]  # what a scene needs to draw one moment

NOT_FINITE = "An action holds NaN or infinity. Actions must be numbers in [-1, 1]."


class NotRunningError(InputError, ResetNeeded):
    def __init__(self, message: str = "") -> None:
        super().__init__(message or "The episode has ended, or has not begun. Call reset() first.")


def as_actions(actions: Any, shape: tuple[int, ...]) -> Array:
    try:
        array = np.ascontiguousarray(actions, np.float32)
    except (TypeError, ValueError):
        raise InputError(f"An action must be an array of numbers, not {brief(actions)}.") from None
    if array.shape != shape:
        raise InputError(f"The action has shape {np.shape(actions)}, but must have shape {shape}.")
    return array


def finite_actions(actions: Any, shape: tuple[int, ...]) -> Array:
    array = as_actions(actions, shape)
    if np.count_nonzero(np.isfinite(array)) < array.size:  # twice as quick as `all`
        raise InputError(NOT_FINITE)
    return array


def not_finite_in(observation: Array, reward: float) -> str | None:
    """What a step gave that cannot be used, in words."""
    # `argmax` stops at a NaN, and is several times quicker than `isnan` and `any`.
    if math.isnan(observation.item(observation.argmax())):
        return "an observation that holds NaN"
    return None if math.isfinite(reward) else f"a reward of {reward}"
