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
        seen[m.CAM] = present & sees_marker(task, robot, robots)
        seen[m.REWARD] = robot.reward * (ONE / m.HIGH_REWARD)
        seen[m.END] = robot.reward > 0


def ir_response(distance: Real) -> Real:
    beyond = max(distance - m.IR_BLIND, ZERO)
    response = m.IR_FALLOFF / (beyond * beyond + m.IR_FALLOFF)
    return response if distance < m.IR_RANGE else ZERO


def sees_marker(task: Any, robot: Any, robots: Any) -> bool:
    x, y = robot.x + m.RADIUS * robot.ahead_x, robot.y + m.RADIUS * robot.ahead_y
    to_x, to_y, reach = -x, m.BAR_TOP - y, np.float32(task.camera_range)
    along, squared = to_x * robot.ahead_x + to_y * robot.ahead_y, to_x * to_x + to_y * to_y
    sees = (along >= 0) & (along * along >= CONE_COS_SQUARED * squared) & (squared <= reach * reach)
    if len(robots) > 1 and sees:
        for other in robots:
            if other is not robot:
                off_x, off_y = other.x - x, other.y - y
                nearest = clip((off_x * to_x + off_y * to_y) / max(squared, TINY), ZERO, ONE)
                miss_x, miss_y = off_x - nearest * to_x, off_y - nearest * to_y
                in_the_way = miss_x * miss_x + miss_y * miss_y < m.RADIUS * m.RADIUS
                sees &= not ((other.present != 0) & in_the_way)
    return sees
