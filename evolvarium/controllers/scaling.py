"""Scaling between a body's own ranges and a controller's."""

from typing import Any

import numpy as np

from evolvarium.core.arrays import Array, Record
from evolvarium.core.body import Body
from evolvarium.kernels.jit import kernel
from evolvarium.kernels.maths import HALF, ONE, ZERO, Real, clip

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


def silent_scales(body: Body) -> Array:
    """Each sensor's shift and scale. Zero stays zero if it can, so a silent sensor has no say."""
    low, scale = sensor_scales(body)
    usable = np.where(scale > 0, scale, 1)
    return np.array([np.where(scale > 0, np.clip(0, low, low + 1 / usable), 0), usable])


def sensor_shares(body: Body, observations: Array) -> Array:
    """What the kernels below make of observations [..., sensor]."""
    low, scale = sensor_scales(body)
    bounded: Array = np.vectorize(within_bounds, "f")(observations, low, scale)
    unbounded: Array = np.vectorize(squashed, "f")(observations)
    return np.where(scale > 0, bounded, unbounded)


def rest_values(body: Body) -> Array:
    return np.array([actuator.rest for actuator in body.actuators], np.float32)


def body_constants(body: Body) -> dict[str, Array]:
    """For a `Controller` that calls `scaled_sensors`, and takes silence for rest."""
    shift, scale = silent_scales(body).astype(np.float32)
    return {"shift": shift, "scale": scale, "rest": rest_values(body)}


def scaled_sensors(controller: Any, agent: Any) -> Array:
    seen = np.zeros(len(agent.observation), np.float32)
    for sensor, value in enumerate(agent.observation):
        seen[sensor] = (value - controller.shift[sensor]) * controller.scale[sensor]
    return seen


@kernel
def within_bounds(value: Real, low: Real, scale: Real) -> Real:
    return clip((value - low) * scale, ZERO, ONE)


@kernel
def squashed(value: Real) -> Real:
    value = clip(value, -HUGE, HUGE)
    return HALF + HALF * value / (ONE + abs(value))


@kernel
def actuate(lane: int, block: Record, agent: Record) -> None:
    """Turn drives into actions, so that no drive means rest: the hormone paper's equation 9."""
    for actuator in range(len(block.rest)):
        rest, drive = block.rest[actuator], agent.action[actuator, lane]
        agent.action[actuator, lane] = clip(rest + drive * (ONE - rest), -ONE, ONE)
