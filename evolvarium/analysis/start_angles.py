"""The pendulums from other starts than in training (hormone paper, Figure 15)."""

import itertools
import math
from typing import Any, NamedTuple

import numpy as np

from evolvarium.analysis.subject import NotApplicableError, Source, Subject, scored
from evolvarium.core.arrays import Array
from evolvarium.core.errors import InputError
from evolvarium.core.seeds import Purpose
from evolvarium.core.task import Episodes, Task
from evolvarium.envs.pendulums.physics import paper_angle
from evolvarium.envs.pendulums.task import Pendulums

MOST_ANGLES = 1001


class AngleMap(NamedTuple):
    """What `start_angle_map` found.

    Attributes:
        angles: those that were tried, from 0 to 2 pi.
        fitness: [first pendulum's angle, second's]. For one cart it has one axis.
        paper_start: those pendulums' angles in the paper.
    """

    angles: Array
    fitness: Array
    paper_start: list[float]


def start_angle_map(
    policy: Source, task: str | Task | None = None, *, angles: int = 41, **task_options: Any
) -> AngleMap:
    """Score a policy from each start of the first two pendulums. Others start as in the paper.

    Args:
        policy: a policy, or anything that `load` takes.
        task: the pendulums; by default as the policy was trained on them.
        angles: how many for each pendulum, from 2 to 1,001.
        **task_options: such as `n_agents`.

    Returns:
        The fitness from each start.

    Raises:
        InputError: an argument is wrong.
        NotApplicableError: the task is another.
    """
    _, controller, task = Subject.of(policy, task, task_options)
    if not isinstance(task, Pendulums):
        raise NotApplicableError("Only the pendulums have start angles.")
    if not 2 <= angles <= MOST_ANGLES:
        raise InputError(f"angles must be from 2 to {MOST_ANGLES}, not {angles}.")
    grid, varied = np.linspace(0, 2 * math.pi, angles), min(task.n_agents, 2)
    usual = [paper_angle(cart) for cart in range(task.n_agents)]
    starts = [
        task.start_numbers({"angles": [*first, *usual[varied:]]})
        for first in itertools.product(grid, repeat=varied)
    ]
    seeds = task.episodes_for(Purpose.TEST).seeds[:1].repeat(len(starts))
    fitness = scored([controller], task, Episodes(seeds, np.array(starts))).episode_fitness
    return AngleMap(grid, fitness.reshape([angles] * varied), usual[:varied])
