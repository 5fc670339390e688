"""Each robot's random numbers for a step. They depend on the seed and the step alone.

A population plays the same trials, so a block's lanes mostly repeat a few seeds, in step. Its
lanes then draw for the coming steps, one each, and share what they drew.
"""

import numpy as np

from evolvarium.core.arrays import Record, Records
from evolvarium.envs.tmaze import layout as m
from evolvarium.kernels.jit import kernel
from evolvarium.kernels.maths import ZERO
from evolvarium.kernels.noise import Bits, gaussian, halves, quick_bits
from evolvarium.kernels.simd import each_lane

DRAWS = 3  # for each robot in each step
WHEEL_DRAW, IR_DRAW, HEADING_DRAW = range(DRAWS)


@kernel
def draw_for_next_step(maze: Record, robots: Records) -> None:
    steps_ahead = len(maze.lanes) // m.TRIALS
    turn = maze.steps[0] % steps_ahead if steps_ahead else 0
    if turn == 0:
        maze.shares_noise = steps_ahead > 1 and repeats_trials(maze)
    for index in range(len(robots)):
        if turn == 0 or not maze.shares_noise:
            each_lane(draw_ahead, maze, robots[index], index)
        if steps_ahead > 1 and maze.shares_noise:
            if turn == 0:
                each_lane(put_by, robots[index])
            each_lane(deal, robots[index], turn * m.TRIALS)


@kernel
def repeats_trials(maze: Record) -> bool:
    for lane in range(len(maze.lanes)):
        trial = lane % m.TRIALS
        if (
            maze.first_key[lane] != maze.first_key[trial]
            or maze.second_key[lane] != maze.second_key[trial]
            or maze.steps[lane] != maze.steps[0]
        ):
            return False
    return True


@kernel
def draw_ahead(lane: int, maze: Record, robot: Record, index: int) -> None:
    ahead = np.int32(lane // m.TRIALS if maze.shares_noise else 0)
    draw(lane, maze, robot, index, maze.steps[lane] + 1 + ahead)


@kernel
def draw(lane: int, maze: Record, robot: Record, index: int, step: int) -> None:
    noise = robot.noise
    noise[m.LEFT_WHEEL, lane], noise[m.RIGHT_WHEEL, lane] = halves(
        noise_bits(maze, lane, index, step, WHEEL_DRAW)
    )
    noise[m.IR_NOISE, lane] = gaussian(noise_bits(maze, lane, index, step, IR_DRAW))
    noise[m.ENTRY_HEADING, lane], _ = halves(noise_bits(maze, lane, index, step, HEADING_DRAW))


@kernel
def noise_bits(maze: Record, lane: int, robot: int, step: Bits, purpose: int) -> Bits:
    # The casts keep numba from widening a whole vector to 64 bits.
    number = np.int32(np.int32(step) * np.int32(m.MOST_ROBOTS * DRAWS)) + np.int32(
        robot * DRAWS + purpose
    )
    return quick_bits(maze.first_key[lane], maze.second_key[lane], number)


@kernel
def put_by(lane: int, robot: Record) -> None:
    for use in range(len(robot.noise)):
        robot.coming_noise[use, lane] = robot.noise[use, lane]


@kernel
def deal(lane: int, robot: Record, first: int) -> None:
    """Choosing among four numbers makes vector code, and indexing by the lane does not."""
    for use in range(len(robot.noise)):
        own = ZERO
        for trial in range(m.TRIALS):
            number = robot.coming_noise[use, np.uint64(first + trial)]
            own = number if lane % m.TRIALS == trial else own
        robot.noise[use, lane] = own
