"""Each robot's random numbers for a step. They depend on the seed and the step alone.

A population plays the same trials, so a block's lanes mostly repeat a few seeds, in step. Its
lanes then draw for the coming steps, one each, and share what they drew. No rule can see
another lane, so this is written as kernels.
"""

from typing import Any

import numpy as np

from evolvarium.core.arrays import Record, Records
from evolvarium.core.task import TaskKernel
from evolvarium.envs.task_rules import TaskRules
from evolvarium.envs.tmaze import layout as m
from evolvarium.kernels.jit import kernel
from evolvarium.kernels.maths import ZERO, Real
from evolvarium.kernels.noise import Bits, gaussian, halves, quick_bits
from evolvarium.kernels.simd import each_lane

DRAWS = 3  # for each robot in each step
WHEEL_DRAW, IR_DRAW, HEADING_DRAW = range(DRAWS)


class RulesWithNoise(TaskRules):
    def around(self, rules: TaskKernel) -> TaskKernel:
        return _with_noise(rules)

    def allocate(
        self, blocks: int, lanes: int, n_agents: int, shared: dict[str, Any]
    ) -> tuple[Records, Records]:
        return super().allocate(blocks, lanes, n_agents, shared | {"shares_noise": False})


def _with_noise(rules: TaskKernel) -> TaskKernel:
    restart, advance, report = rules

    @kernel
    def restart_alone(records: tuple[Record, Records]) -> bool:
        records[0].shares_noise = False
        return restart(records)

    @kernel
    def draw_and_advance(records: tuple[Record, Records]) -> bool:
        draw_for_next_step(*records)
        return advance(records)

    return TaskKernel(restart_alone, draw_and_advance, report)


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
            maze.own_first_key[lane] != maze.own_first_key[trial]
            or maze.own_second_key[lane] != maze.own_second_key[trial]
            or maze.steps[lane] != maze.steps[0]
        ):
            return False
    return True


@kernel
def draw_ahead(lane: int, maze: Record, robot: Record, index: int) -> None:
    ahead = np.int32(lane // m.TRIALS if maze.shares_noise else 0)
    keys, own = (maze.own_first_key[lane], maze.own_second_key[lane]), robot.own_noise
    own[0, lane], own[1, lane], own[2, lane], own[3, lane] = of_step(
        *keys, index, maze.steps[lane] + 1 + ahead
    )


@kernel
def of_step(first_key: Bits, second_key: Bits, robot: int, step: Bits) -> tuple[Real, ...]:
    """In the order of a robot's `noise`."""
    # The casts keep numba from widening a whole vector to 64 bits.
    first = np.int32(np.int32(step) * np.int32(m.MOST_ROBOTS * DRAWS)) + np.int32(robot * DRAWS)
    left, right = halves(quick_bits(first_key, second_key, np.int32(first + WHEEL_DRAW)))
    error = gaussian(quick_bits(first_key, second_key, np.int32(first + IR_DRAW)))
    heading, _ = halves(quick_bits(first_key, second_key, np.int32(first + HEADING_DRAW)))
    return left, right, error, heading


@kernel
def put_by(lane: int, robot: Record) -> None:
    for use in range(len(robot.own_noise)):
        robot.own_coming_noise[use, lane] = robot.own_noise[use, lane]


@kernel
def deal(lane: int, robot: Record, first: int) -> None:
    """Choosing among four numbers makes vector code, and indexing by the lane does not."""
    for use in range(len(robot.own_noise)):
        own = ZERO
        for trial in range(m.TRIALS):
            number = robot.own_coming_noise[use, np.uint64(first + trial)]
            own = number if lane % m.TRIALS == trial else own
        robot.own_noise[use, lane] = own
