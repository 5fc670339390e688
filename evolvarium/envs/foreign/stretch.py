"""From [-1, 1] to a Box: evenly between bounds, and ever more steeply where there is none."""

from typing import Any

import numpy as np
from gymnasium.spaces import Box

from evolvarium.core.arrays import Array
from evolvarium.kernels.jit import Compiled, kernel
from evolvarium.kernels.maths import HALF, ONE, Real

NO_BOUND = 1e30  # spaces often write "unbounded" as the largest float32
REACH = 100  # on a side without a bound


class Stretch:
    """Compiled, since numpy would take a third as long as a small env's whole step."""

    def __init__(self, space: Box, rounds: bool) -> None:
        self._space, self._rounds = space, rounds and space.dtype.kind != "f"
        self._precision = np.dtype(float) if self._rounds else np.result_type(space.dtype, "f")
        low, high = (side.astype(self._precision).ravel() for side in (space.low, space.high))
        self._bounds = np.array(
            [
                np.where(space.bounded_below.ravel() & (low > -NO_BOUND), low, -np.inf),
                np.where(space.bounded_above.ravel() & (high < NO_BOUND), high, np.inf),
            ]
        )
        self._is_ready = self._precision == space.dtype and len(space.shape) == 1
        self._stretch = _stretch.specialised(np.empty(0, np.float32), self._bounds, low)

    def __call__(self, values: Array) -> Array:
        own = np.empty(len(values), self._precision)
        self._stretch(np.ascontiguousarray(values, np.float32), self._bounds, own)
        if self._is_ready:
            return own
        own = np.rint(own) if self._rounds else own
        return own.astype(self._space.dtype).reshape(self._space.shape)

    def __reduce__(self) -> tuple[Any, ...]:
        return Stretch, (self._space, self._rounds)


@kernel
def _widened(value: Real) -> Real:
    return value * REACH / (REACH - (REACH - 1) * abs(value))


@Compiled
def _stretch(values: Array, bounds: Array, own: Array) -> None:
    for at in range(min(len(values), bounds.shape[1])):
        low, high, share = bounds[0, at], bounds[1, at], (values[at] + ONE) * HALF
        if low > -np.inf and high < np.inf:
            own[at] = min(low + share * (high - low), high)
        elif low > -np.inf:
            own[at] = low + _widened(share)
        elif high < np.inf:
            own[at] = high - _widened(ONE - share)
        else:
            own[at] = _widened(values[at])
