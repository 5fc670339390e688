"""Driving, rewards and the queue for the start: the same on both engines."""

import math

import numpy as np

from evolvarium.core.arrays import Array, Record, Records
from evolvarium.envs.tmaze import layout as m
from evolvarium.envs.tmaze import noise
from evolvarium.kernels.jit import kernel
from evolvarium.kernels.maths import HALF, ONE, PI32, TWO, ZERO, Real, floor, sin_cos32
from evolvarium.kernels.noise import stream_key, uniform
from evolvarium.kernels.simd import each_lane, each_lane_where

SIDE_DRAW, SWAP_DRAW, NOISE_STREAM = range(3)
TOUCH = np.float32(1e-4)  # a shallower overlap is rounding from the last push, not a contact
TICKETS_PER_STEP = 2 * m.MOST_ROBOTS  # arrivals, then robots sent back
CROWD_PASSES = 4
NO_TICKET = np.iinfo(np.int32).max


@kernel
def reset(maze: Record, robots: Records, lane: int, start: Array) -> None:
    seed = maze.seed[lane]
    maze.first_key[lane], maze.second_key[lane] = stream_key(seed, NOISE_STREAM)
    drawn_side = 1.0 if uniform(seed, SIDE_DRAW) < 0.5 else -1.0
    maze.first_high_side[lane] = drawn_side if math.isnan(start[0]) else start[0]
    delay = (m.LATEST_SWAP - m.EARLIEST_SWAP) * uniform(seed, SWAP_DRAW)
    maze.swap_step[lane] = m.EARLIEST_SWAP - floor(-delay)
    maze.waiting[lane], maze.shares_noise = len(robots), False
    for index in range(len(robots)):
        robot = robots[index]
        robot.x[lane] = robot.y[lane] = robot.heading[lane] = 0
        robot.present[lane] = robot.entries[lane] = 0
        robot.ticket[lane] = index
        noise.draw(lane, maze, robot, index, 0)
    admit(lane, maze, robots)
    for index in range(len(robots)):
        look_ahead(lane, robots[index])


@kernel
def before_contacts(maze: Record, robots: Records) -> None:
    noise.draw_for_next_step(maze, robots)
    for index in range(len(robots)):
        each_lane(drive, maze, robots[index], index)


@kernel
def contact_passes(robots: int) -> int:
    return CROWD_PASSES if robots > 1 else 1


@kernel
def after_contacts(maze: Record, robots: Records) -> None:
    for index in range(len(robots)):
        each_lane(give_reward, maze, robots[index])
    if len(robots) > 1:  # a lone robot is never held up
        each_lane(clear_start, maze)
        for index in range(len(robots)):
            each_lane(watch_start, maze, robots[index])
        each_lane(wait, maze)
    each_lane_where(may_enter, admit, maze, robots)
    for index in range(len(robots)):
        each_lane(look_ahead, robots[index])


@kernel
def drive(lane: int, maze: Record, robot: Record, index: int) -> None:
    """Take last step's arrival away; move any other robot along its heading, then turn it."""
    step = np.int32(maze.steps[lane] + 1)
    arrived = robot.reward[lane] > 0
    present = (robot.present[lane] != 0) & (not arrived)
    ticket = robot.ticket[lane]
    robot.present[lane] = present
    robot.ticket[lane] = np.int32(step * TICKETS_PER_STEP + index) if arrived else ticket
    maze.waiting[lane] += arrived

    out = robot.action[0, lane]
    straight = abs(out) <= m.STRAIGHT_BELOW
    clockwise = m.TURNING_SPEED if out > 0 else -m.TURNING_SPEED
    left_noise, right_noise = robot.noise[m.LEFT_WHEEL, lane], robot.noise[m.RIGHT_WHEEL, lane]
    left = (m.DRIVING_SPEED if straight else clockwise) * slip(maze, left_noise)
    right = (m.DRIVING_SPEED if straight else -clockwise) * slip(maze, right_noise)
    distance = (left + right) * (HALF * m.DT)
    old_x, old_y = robot.x[lane], robot.y[lane]
    x, y = old_x + distance * robot.ahead_x[lane], old_y + distance * robot.ahead_y[lane]
    contact = present & overlaps_wall(x, y)
    maze.counts[m.WALL_CONTACTS, lane] += contact
    moves = present & (not (contact & maze.walls_block))
    robot.x[lane], robot.y[lane] = (x if moves else old_x), (y if moves else old_y)
    turn_to(robot, lane, robot.heading[lane] + (right - left) * (m.DT / m.AXLE))


@kernel
def slip(maze: Record, share: Real) -> Real:
    return ONE + maze.wheel_noise * (TWO * share - ONE)


@kernel
def turn_to(robot: Record, lane: int, heading: Real) -> None:
    robot.heading[lane] = heading - TWO * PI32 * floor(heading * (HALF / PI32) + HALF)


@kernel
def look_ahead(lane: int, robot: Record) -> None:
    robot.ahead_y[lane], robot.ahead_x[lane] = sin_cos32(robot.heading[lane])


@kernel
def overlaps_wall(x: Real, y: Real) -> bool:
    """The end walls lie beyond the end zones, where no robot gets."""
    reach = m.RADIUS - TOUCH
    beside, above = max(m.STEM_HALF_WIDTH - abs(x), ZERO), max(y - m.BAR_BOTTOM, ZERO)
    near_block = beside * beside + above * above < reach * reach
    return near_block | (y < reach) | (y > m.BAR_TOP - reach)


@kernel
def give_reward(lane: int, maze: Record, robot: Record) -> None:
    x, first_side = robot.x[lane], maze.first_high_side[lane]
    high_side = (
        -first_side if np.int32(maze.steps[lane] + 1) >= maze.swap_step[lane] else first_side
    )
    arrives = (robot.present[lane] != 0) & (abs(x) >= m.END_ZONE)
    is_high = x * high_side > 0
    robot.reward[lane] = (m.HIGH_REWARD if is_high else m.LOW_REWARD) if arrives else ZERO
    maze.counts[m.HIGH_REWARDS, lane] += arrives & is_high
    maze.counts[m.LOW_REWARDS, lane] += arrives & (not is_high)


@kernel
def clear_start(lane: int, maze: Record) -> None:
    maze.blocked[lane] = 0


@kernel
def watch_start(lane: int, maze: Record, robot: Record) -> None:
    maze.blocked[lane] |= blocks_start(robot, lane)


@kernel
def wait(lane: int, maze: Record) -> None:
    maze.waited[lane] += (maze.waiting[lane] != 0) & (maze.blocked[lane] != 0)


@kernel
def may_enter(lane: int, maze: Record) -> bool:
    """Someone is waiting, and the start is free or the wait has been long enough."""
    its_turn = (maze.blocked[lane] == 0) | (maze.waited[lane] >= m.PATIENCE)
    return (maze.waiting[lane] != 0) & its_turn


@kernel
def admit(lane: int, maze: Record, robots: Records) -> None:
    """Put the head of the queue at the start, and send any robot in its way to the back."""
    head, first_ticket = 0, NO_TICKET
    for index in range(len(robots)):
        robot = robots[index]
        ticket = NO_TICKET if robot.present[lane] else robot.ticket[lane]
        head, first_ticket = index if ticket < first_ticket else head, min(ticket, first_ticket)
    if maze.blocked[lane]:
        step = maze.steps[lane] + 1
        for index in range(len(robots)):
            if blocks_start(robots[index], lane):
                robots[index].present[lane] = 0
                robots[index].ticket[lane] = step * TICKETS_PER_STEP + m.MOST_ROBOTS + index
                maze.waiting[lane] += 1
    robot = robots[head]
    robot.present[lane], robot.x[lane], robot.y[lane] = 1, 0, m.START_Y
    robot.entries[lane] += 1
    share = robot.noise[m.ENTRY_HEADING, lane]
    turn_to(robot, lane, HALF * PI32 + m.START_SPREAD * (TWO * share - ONE))
    maze.waiting[lane] -= 1
    maze.waited[lane] = 0


@kernel
def blocks_start(robot: Record, lane: int) -> bool:
    x, y = robot.x[lane], robot.y[lane] - m.START_Y
    return (robot.present[lane] != 0) & (x * x + y * y < m.DIAMETER * m.DIAMETER)
