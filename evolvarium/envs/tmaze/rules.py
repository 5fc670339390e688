"""Driving, rewards and the queue for the start: the same on both engines."""

import math
from typing import Any

import numpy as np

from evolvarium.envs.tmaze import layout as m
from evolvarium.envs.tmaze import noise
from evolvarium.kernels.maths import PI32, Real, sin_cos32
from evolvarium.kernels.noise import stream_key, uniform

SIDE_DRAW, SWAP_DRAW, NOISE_STREAM = range(3)
TOUCH = np.float32(1e-4)  # a shallower overlap is rounding from the last push, not a contact
TICKETS_PER_STEP = 2 * m.MOST_ROBOTS  # arrivals, then robots sent back
CROWD_PASSES = 4
NO_TICKET = np.int32(np.iinfo(np.int32).max)


def reset(task: Any, maze: Any, robots: Any) -> None:
    maze.first_key, maze.second_key = stream_key(maze.seed, NOISE_STREAM)
    drawn_side = 1.0 if uniform(maze.seed, SIDE_DRAW) < 0.5 else -1.0
    maze.first_high_side = drawn_side if math.isnan(maze.high_side) else maze.high_side
    delay = (m.LATEST_SWAP - m.EARLIEST_SWAP) * uniform(maze.seed, SWAP_DRAW)
    maze.swap_step = m.EARLIEST_SWAP + math.ceil(delay)
    maze.waiting = len(robots)
    for index, robot in enumerate(robots):
        robot.ticket = index
        for use, number in enumerate(noise.of_step(maze.first_key, maze.second_key, index, 0)):
            robot.noise[use] = number
    admit(maze, robots)
    look_ahead(robots)


def contact_passes(robots: int) -> int:
    return CROWD_PASSES if robots > 1 else 1


def drive(task: Any, maze: Any, robots: Any) -> None:
    """Take last step's arrivals away; move any other robot along its heading, then turn it."""
    for index, robot in enumerate(robots):
        if robot.observation[m.END] > 0:
            robot.present = 0
            robot.ticket = (maze.steps + 1) * TICKETS_PER_STEP + index
            maze.waiting += 1
        out = robot.action[0]
        straight = abs(out) <= m.STRAIGHT_BELOW
        clockwise = m.TURNING_SPEED if out > 0 else -m.TURNING_SPEED
        left = (m.DRIVING_SPEED if straight else clockwise) * slip(task, robot, m.LEFT_WHEEL)
        right = (m.DRIVING_SPEED if straight else -clockwise) * slip(task, robot, m.RIGHT_WHEEL)
        distance = (left + right) * (0.5 * m.DT)
        x, y = robot.x + distance * robot.ahead_x, robot.y + distance * robot.ahead_y
        contact = (robot.present != 0) & overlaps_wall(x, y)
        maze.wall_contacts += contact
        if (robot.present != 0) & (task.walls == "slide" or not contact):
            robot.x, robot.y = x, y
        heading = robot.heading + (right - left) * (m.DT / m.AXLE)
        robot.heading = heading - 2 * PI32 * np.floor(heading * (0.5 / PI32) + 0.5)


def slip(task: Any, robot: Any, wheel: int) -> Real:
    return 1 + task.wheel_noise * (2 * robot.noise[wheel] - 1)


def look_ahead(robots: Any) -> None:
    for robot in robots:
        robot.ahead_y, robot.ahead_x = sin_cos32(robot.heading)


def overlaps_wall(x: Real, y: Real) -> bool:
    """The end walls lie beyond the end zones, where no robot gets."""
    reach = m.RADIUS - TOUCH
    beside, above = max(m.STEM_HALF_WIDTH - abs(x), 0), max(y - m.BAR_BOTTOM, 0)
    near_block = beside * beside + above * above < reach * reach
    return near_block | (y < reach) | (y > m.BAR_TOP - reach)


def after_contacts(maze: Any, robots: Any) -> None:
    for robot in robots:
        give_reward(maze, robot)
    ready = maze.waiting
    if len(robots) > 1:  # a lone robot is never held up
        in_the_way = sum((np.int32(blocks_start(robot)) for robot in robots), np.int32(0))
        is_held_up = (ready != 0) & (in_the_way != 0)
        maze.waited += is_held_up
        ready = 0 if is_held_up & (maze.waited < m.PATIENCE) else ready
        if is_held_up & (ready != 0):
            send_back(maze, robots)
    if ready:
        admit(maze, robots)
    look_ahead(robots)


def give_reward(maze: Any, robot: Any) -> None:
    first_side = maze.first_high_side
    high_side = -first_side if maze.steps + 1 >= maze.swap_step else first_side
    arrives = (robot.present != 0) & (abs(robot.x) >= m.END_ZONE)
    is_high = robot.x * high_side > 0
    robot.reward = (m.HIGH_REWARD if is_high else m.LOW_REWARD) if arrives else 0
    maze.high_rewards += robot.reward == m.HIGH_REWARD
    maze.low_rewards += robot.reward == m.LOW_REWARD


def send_back(maze: Any, robots: Any) -> None:
    """Whoever is in the way goes to the back of the queue."""
    for index, robot in enumerate(robots):
        if blocks_start(robot):
            robot.present = 0
            robot.ticket = (maze.steps + 1) * TICKETS_PER_STEP + m.MOST_ROBOTS + index
            maze.waiting += 1


def admit(maze: Any, robots: Any) -> None:
    """Put the head of the queue at the start."""
    first_ticket = NO_TICKET
    for robot in robots:
        first_ticket = min(first_ticket, NO_TICKET if robot.present else robot.ticket)
    for robot in robots:
        if robot.ticket == first_ticket:
            robot.present, robot.x, robot.y = 1, 0, m.START_Y
            robot.heading = 0.5 * PI32 + m.START_SPREAD * (2 * robot.noise[m.ENTRY_HEADING] - 1)
    maze.waiting -= 1
    maze.waited = 0


def blocks_start(robot: Any) -> bool:
    x, y = robot.x, robot.y - m.START_Y
    return (robot.present != 0) & (x * x + y * y < m.DIAMETER * m.DIAMETER)
