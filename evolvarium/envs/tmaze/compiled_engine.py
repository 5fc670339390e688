"""Contacts and rays in closed form, over lanes: the engine for evolution."""

import math

from evolvarium.core.arrays import Array, Record, Records
from evolvarium.core.task import TaskKernel
from evolvarium.envs.tmaze import layout as m
from evolvarium.envs.tmaze import rules, senses
from evolvarium.envs.tmaze.senses import LEFT, RIGHT, TINY
from evolvarium.kernels.jit import kernel
from evolvarium.kernels.maths import ONE, ZERO, Real, clip, root
from evolvarium.kernels.simd import any_lane, each_lane, scratch


@kernel
def step(maze: Record, robots: Records) -> None:
    rules.before_contacts(maze, robots)
    for _ in range(rules.contact_passes(len(robots))):
        for index in range(len(robots)):
            for other in range(index + 1, len(robots)):
                if any_lane(touch, robots[index], robots[other]):
                    each_lane(push_apart, robots[index], robots[other])
        for index in range(len(robots)):
            each_lane(push_out_of_walls, robots[index])
    rules.after_contacts(maze, robots)


@kernel
def sense(maze: Record, robots: Records) -> None:
    for index in range(len(robots)):
        cast(maze, robots, index, LEFT, robots[index].left_ray)
        cast(maze, robots, index, RIGHT, robots[index].right_ray)
    senses.observe(maze, robots)


@kernel
def touch(lane: int, robot: Record, other: Record) -> bool:
    dx, dy = other.x[lane] - robot.x[lane], other.y[lane] - robot.y[lane]
    near = dx * dx + dy * dy <= m.DIAMETER * m.DIAMETER
    return (robot.present[lane] & other.present[lane] != 0) & near


@kernel
def push_apart(lane: int, robot: Record, other: Record) -> None:
    dx, dy = other.x[lane] - robot.x[lane], other.y[lane] - robot.y[lane]
    distance = math.sqrt(max(dx * dx + dy * dy, TINY))
    overlapping = (robot.present[lane] & other.present[lane] != 0) & (distance < m.DIAMETER)
    push = (m.DIAMETER - distance) / (distance + distance) if overlapping else ZERO
    robot.x[lane] -= push * dx
    robot.y[lane] -= push * dy
    other.x[lane] += push * dx
    other.y[lane] += push * dy


@kernel
def push_out_of_walls(lane: int, robot: Record) -> None:
    """Worked in the right half of the maze, where one block fills the angle of stem and bar."""
    x, y = abs(robot.x[lane]), clip(robot.y[lane], m.RADIUS, m.BAR_TOP - m.RADIUS)
    beside, above = m.STEM_HALF_WIDTH - x, y - m.BAR_BOTTOM
    stretch = m.RADIUS / math.sqrt(max(beside * beside + above * above, TINY))
    # Each case is one comparison, since AVX-512 has few registers for their results.
    widest = m.STEM_HALF_WIDTH - m.RADIUS if above < min(beside, TINY) else x
    lowest = m.BAR_BOTTOM + m.RADIUS if beside <= min(above, ZERO) else y
    on_corner = min(min(beside, above), stretch - ONE) > 0
    x = m.STEM_HALF_WIDTH - beside * stretch if on_corner else min(x, widest)
    y = m.BAR_BOTTOM + above * stretch if on_corner else max(y, lowest)
    robot.x[lane], robot.y[lane] = math.copysign(x, robot.x[lane]), y


@kernel
def cast(maze: Record, robots: Records, index: int, side: Real, lengths: Array) -> None:
    aimed = scratch(maze)
    each_lane(aim, aimed, maze, robots[index], side)
    for other in range(len(robots)):
        if other != index:
            each_lane(stop_at_robot, aimed, robots[other])
    each_lane(measure, aimed, lengths)


@kernel
def aim(lane: int, aimed: Record, maze: Record, robot: Record, side: Real) -> None:
    ray = senses.ray(maze, robot, lane, side)
    for part in range(len(ray)):
        aimed.ray[part, lane] = ray[part]
    aimed.ray_length[lane] = to_wall(*ray)


@kernel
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


@kernel
def stop_at_robot(lane: int, aimed: Record, other: Record) -> None:
    x, y, dx, dy = aimed.ray[0, lane], aimed.ray[1, lane], aimed.ray[2, lane], aimed.ray[3, lane]
    off_x, off_y = other.x[lane] - x, other.y[lane] - y
    along, across = off_x * dx + off_y * dy, off_x * dy - off_y * dx
    half_chord = root(m.RADIUS * m.RADIUS - across * across)  # NaN if the ray passes by
    hits = (other.present[lane] != 0) & (half_chord >= -along)
    aimed.ray_length[lane] = min(aimed.ray_length[lane], along - half_chord if hits else m.IR_RANGE)


@kernel
def measure(lane: int, aimed: Record, lengths: Array) -> None:
    lengths[lane] = max(aimed.ray_length[lane], ZERO)


KERNEL = TaskKernel(rules.reset, sense, step)
