"""From ray lengths and poses to observations: the same on both engines."""

import math

import numpy as np

from evolvarium.core.arrays import Record, Records
from evolvarium.envs.tmaze import layout as m
from evolvarium.kernels.jit import kernel
from evolvarium.kernels.maths import ONE, ZERO, Real, clip
from evolvarium.kernels.simd import any_lane, each_lane

LEFT, RIGHT = ONE, -ONE
CONE_COS_SQUARED = np.float32(math.cos(m.CAMERA_HALF_ANGLE) ** 2)
TINY = np.float32(1e-12)


@kernel
def ray(maze: Record, robot: Record, lane: int, side: Real) -> tuple[Real, Real, Real, Real]:
    """Where an IR sensor sits, and the unit vector along which it looks."""
    ahead_x, ahead_y = robot.ahead_x[lane], robot.ahead_y[lane]
    aside_x, aside_y = -side * ahead_y, side * ahead_x
    return (
        robot.x[lane] + maze.ir_ahead * ahead_x + maze.ir_aside * aside_x,
        robot.y[lane] + maze.ir_ahead * ahead_y + maze.ir_aside * aside_y,
        maze.ir_cos * ahead_x + maze.ir_sin * aside_x,
        maze.ir_cos * ahead_y + maze.ir_sin * aside_y,
    )


@kernel
def observe(maze: Record, robots: Records) -> None:
    for index in range(len(robots)):
        each_lane(read_sensors, maze, robots[index])
        if len(robots) > 1 and any_lane(sees_marker, robots[index]):
            for other in range(len(robots)):
                if other != index:
                    each_lane(hide_marker, robots[index], robots[other])


@kernel
def read_sensors(lane: int, maze: Record, robot: Record) -> None:
    present, reward = robot.present[lane] != 0, robot.reward[lane]
    error = maze.ir_noise * robot.noise[m.IR_NOISE, lane]
    difference = ir_response(robot.left_ray[lane]) - ir_response(robot.right_ray[lane])
    _, _, to_x, to_y = view_of_marker(robot, lane)
    along, squared = (
        to_x * robot.ahead_x[lane] + to_y * robot.ahead_y[lane],
        to_x * to_x + to_y * to_y,
    )
    in_cone = (along >= 0) & (along * along >= CONE_COS_SQUARED * squared)
    in_range = squared <= maze.camera_range * maze.camera_range
    seen = robot.observation
    seen[m.IR, lane] = clip(difference + error, -ONE, ONE) if present else ZERO
    seen[m.CAM, lane] = ONE if present & in_cone & in_range else ZERO
    seen[m.REWARD, lane] = reward * (ONE / m.HIGH_REWARD)
    seen[m.END, lane] = ONE if reward > 0 else ZERO


@kernel
def ir_response(distance: Real) -> Real:
    beyond = max(distance - m.IR_BLIND, ZERO)
    response = m.IR_FALLOFF / (beyond * beyond + m.IR_FALLOFF)
    return response if distance < m.IR_RANGE else ZERO


@kernel
def view_of_marker(robot: Record, lane: int) -> tuple[Real, Real, Real, Real]:
    """Where the camera sits, and the vector from there to the marker."""
    x = robot.x[lane] + m.RADIUS * robot.ahead_x[lane]
    y = robot.y[lane] + m.RADIUS * robot.ahead_y[lane]
    return x, y, -x, m.BAR_TOP - y


@kernel
def sees_marker(lane: int, robot: Record) -> bool:
    return robot.observation[m.CAM, lane] > 0


@kernel
def hide_marker(lane: int, robot: Record, other: Record) -> None:
    x, y, to_x, to_y = view_of_marker(robot, lane)
    off_x, off_y = other.x[lane] - x, other.y[lane] - y
    nearest = clip((off_x * to_x + off_y * to_y) / max(to_x * to_x + to_y * to_y, TINY), ZERO, ONE)
    miss_x, miss_y = off_x - nearest * to_x, off_y - nearest * to_y
    hidden = (other.present[lane] != 0) & (miss_x * miss_x + miss_y * miss_y < m.RADIUS * m.RADIUS)
    seen = robot.observation[m.CAM, lane]
    robot.observation[m.CAM, lane] = ZERO if hidden else seen
