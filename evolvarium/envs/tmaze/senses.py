"""From ray lengths and poses to observations: the same on both engines."""

import math
from typing import Any

import numpy as np

from evolvarium.envs.tmaze import layout as m
from evolvarium.kernels.maths import ONE, ZERO, Real, clip

LEFT, RIGHT = ONE, -ONE
CONE_COS_SQUARED = np.float32(math.cos(m.CAMERA_HALF_ANGLE) ** 2)
TINY = np.float32(1e-12)


def ray(task: Any, robot: Any, side: Real) -> tuple[Real, Real, Real, Real]:
    """Where an IR sensor sits, and the unit vector along which it looks."""
    ahead, aside, cos, sin = task.ir_mount
    ahead_x, ahead_y = robot.ahead_x, robot.ahead_y
    aside_x, aside_y = -side * ahead_y, side * ahead_x
    return (
        robot.x + ahead * ahead_x + aside * aside_x,
        robot.y + ahead * ahead_y + aside * aside_y,
        cos * ahead_x + sin * aside_x,
        cos * ahead_y + sin * aside_y,
    )


def observe(task: Any, robots: Any) -> None:
    for robot in robots:
        present, seen = robot.present != 0, robot.observation
        difference = ir_response(robot.left_ray) - ir_response(robot.right_ray)
        error = task.ir_noise * robot.noise[m.IR_NOISE]
        seen[m.IR] = clip(difference + error, -ONE, ONE) if present else ZERO
        seen[m.CAM] = present & faces_marker(task, robot)
        seen[m.REWARD] = robot.reward * (ONE / m.HIGH_REWARD)
        seen[m.END] = robot.reward > 0
        if len(robots) > 1 and seen[m.CAM] > 0:
            for other in robots:
                if other is not robot:
                    seen[m.CAM] *= not hides_marker(other, *view_of_marker(robot))


def ir_response(distance: Real) -> Real:
    beyond = max(distance - m.IR_BLIND, ZERO)
    response = m.IR_FALLOFF / (beyond * beyond + m.IR_FALLOFF)
    return response if distance < m.IR_RANGE else ZERO


def view_of_marker(robot: Any) -> tuple[Real, Real, Real, Real]:
    """Where the camera sits, and the vector from there to the marker."""
    x, y = robot.x + m.RADIUS * robot.ahead_x, robot.y + m.RADIUS * robot.ahead_y
    return x, y, -x, m.BAR_TOP - y


def faces_marker(task: Any, robot: Any) -> bool:
    _, _, to_x, to_y = view_of_marker(robot)
    along, squared = to_x * robot.ahead_x + to_y * robot.ahead_y, to_x * to_x + to_y * to_y
    in_cone = (along >= 0) & (along * along >= CONE_COS_SQUARED * squared)
    return in_cone & (squared <= np.float32(task.camera_range) ** 2)


def hides_marker(other: Any, x: Real, y: Real, to_x: Real, to_y: Real) -> bool:
    off_x, off_y = other.x - x, other.y - y
    nearest = clip((off_x * to_x + off_y * to_y) / max(to_x * to_x + to_y * to_y, TINY), ZERO, ONE)
    miss_x, miss_y = off_x - nearest * to_x, off_y - nearest * to_y
    return (other.present != 0) & (miss_x * miss_x + miss_y * miss_y < m.RADIUS * m.RADIUS)
