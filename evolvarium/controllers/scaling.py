"""Sensor values as shares in [0, 1]."""

import numpy as np

from evolvarium.core.body import Body
from evolvarium.core.jit import kernel
from evolvarium.core.lanes import Array
from evolvarium.core.maths import HALF, ONE, ZERO, Real, clip

WIDEST_RANGE = 1e6  # Gymnasium spaces often write "unbounded" as the largest float32
HUGE = np.float32(1e30)


def sensor_scales(body: Body) -> tuple[Array, Array]:
    """Each sensor's lower bound, and one over its range; both are 0 for an unbounded sensor."""
    scales = [
        (sensor.low, 1 / (sensor.high - sensor.low))
        if 0 < sensor.high - sensor.low <= WIDEST_RANGE
        else (0, 0)
        for sensor in body.sensors
    ]
    low, scale = np.array(scales, np.float32).T
    return low, scale


@kernel
def within_bounds(value: Real, low: Real, scale: Real) -> Real:
    return clip((value - low) * scale, ZERO, ONE)


@kernel
def squashed(value: Real) -> Real:
    value = clip(value, -HUGE, HUGE)
    return HALF + HALF * value / (ONE + abs(value))
