"""Contacts and rays in closed form: the engine for evolution."""

import math
from typing import Any

from evolvarium.envs.tmaze import layout as m
from evolvarium.envs.tmaze import rules, senses
from evolvarium.envs.tmaze.senses import LEFT, RIGHT, TINY
from evolvarium.kernels.maths import ONE, ZERO, Real, clip


def step(task: Any, maze: Any, robots: Any) -> None:
    rules.drive(task, maze, robots)
    for _ in range(rules.contact_passes(len(robots))):
        for index, robot in enumerate(robots):
            for other in robots[index + 1 :]:
                push_apart(robot, other)
        for robot in robots:
            push_out_of_walls(robot)
    rules.after_contacts(maze, robots)


def sense(task: Any, maze: Any, robots: Any) -> None:
    for robot in robots:
        robot.left_ray = cast(robot, robots, *senses.ray(task, robot, LEFT))
        robot.right_ray = cast(robot, robots, *senses.ray(task, robot, RIGHT))
    senses.observe(task, robots)


def push_apart(robot: Any, other: Any) -> None:
    dx, dy = other.x - robot.x, other.y - robot.y
    squared = dx * dx + dy * dy
    if (robot.present & other.present != 0) & (squared <= m.DIAMETER * m.DIAMETER):
        distance = math.sqrt(max(squared, TINY))
        push = max(m.DIAMETER - distance, ZERO) / (distance + distance)
        robot.x -= push * dx
        robot.y -= push * dy
        other.x += push * dx
        other.y += push * dy


def push_out_of_walls(robot: Any) -> None:
    """Worked in the right half of the maze, where one block fills the angle of stem and bar."""
    x, y = abs(robot.x), clip(robot.y, m.RADIUS, m.BAR_TOP - m.RADIUS)
    beside, above = m.STEM_HALF_WIDTH - x, y - m.BAR_BOTTOM
    stretch = m.RADIUS / math.sqrt(max(beside * beside + above * above, TINY))
    # Each case is one comparison, since AVX-512 has few registers for their results.
    widest = m.STEM_HALF_WIDTH - m.RADIUS if above < min(beside, TINY) else x
    lowest = m.BAR_BOTTOM + m.RADIUS if beside <= min(above, ZERO) else y
    on_corner = min(min(beside, above), stretch - ONE) > 0
    x = m.STEM_HALF_WIDTH - beside * stretch if on_corner else min(x, widest)
    y = m.BAR_BOTTOM + above * stretch if on_corner else max(y, lowest)
    robot.x, robot.y = math.copysign(x, robot.x), y


def cast(robot: Any, robots: Any, x: Real, y: Real, dx: Real, dy: Real) -> Real:
    length = to_wall(x, y, dx, dy)
    for other in robots:
        if other is not robot:
            off_x, off_y = other.x - x, other.y - y
            along, across = off_x * dx + off_y * dy, off_x * dy - off_y * dx
            half_chord = math.sqrt(m.RADIUS * m.RADIUS - across * across)  # NaN if the ray misses
            hits = (other.present != 0) & (half_chord >= -along)
            length = min(length, along - half_chord if hits else m.IR_RANGE)
    return max(length, ZERO)


def to_wall(x: Real, y: Real, dx: Real, dy: Real) -> Real:
    """The nearer of the first upright and the first level wall that a ray meets."""
    x, dx = (x if dx > 0 else -x), abs(dx)
    per_x, per_y = ONE / max(dx, TINY), ONE / max(abs(dy), TINY)
    to_stem = (m.STEM_HALF_WIDTH - x) * per_x
    meets_stem = (to_stem >= 0) & (y + to_stem * dy <= m.BAR_BOTTOM)
    upright = to_stem if meets_stem else (m.BAR_HALF_WIDTH - x) * per_x
    to_ledge = (y - m.BAR_BOTTOM) * per_y
    meets_ledge = (to_ledge >= 0) & (abs(x + to_ledge * dx) >= m.STEM_HALF_WIDTH)
    level = (m.BAR_TOP - y) * per_y if dy >= 0 else to_ledge if meets_ledge else y * per_y
    in_block = (abs(x) > m.STEM_HALF_WIDTH) & (y < m.BAR_BOTTOM)
    return ZERO if in_block else clip(min(upright, level), ZERO, m.IR_RANGE)
