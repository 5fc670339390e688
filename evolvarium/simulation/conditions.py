"""Conditions: several settings of one task, on whose mean a policy is scored."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from evolvarium.core.errors import InputError, brief
from evolvarium.core.options import idle_among, refuse_idle
from evolvarium.core.seeds import NUMBER_MASK, purpose_of
from evolvarium.core.task import Episodes, Task

Condition = Mapping[str, Any]  # some of a task's options

MOST_CONDITIONS = 64


def tasks_under(task: Task, conditions: Sequence[Condition] | None) -> tuple[Task, ...]:
    """The task under each condition, or without any the task alone."""
    if conditions is None:
        return (task,)
    if not (
        isinstance(conditions, Sequence)
        and 1 <= len(conditions) <= MOST_CONDITIONS
        and all(isinstance(each, Mapping) for each in conditions)
    ):
        raise InputError(
            f"conditions must be a list of 1 to {MOST_CONDITIONS} tables of task options, such as "
            f'[{{"n_agents": 1}}, {{"n_agents": 3}}], not {brief(conditions)}.'
        )
    try:
        tasks = tuple(
            task.replace(**{str(key).replace("-", "_"): each[key] for key in each})
            for each in conditions
        )
    except InputError as error:
        raise InputError(f"In the conditions for '{task.name}': {error}") from None
    for condition, each in zip(conditions, tasks, strict=True):
        if each.body != tasks[0].body:
            raise InputError(f"One policy needs one body, which {brief(condition)} changes.")
        if tasks.count(each) > 1:
            raise InputError(f"The conditions hold {brief(condition)} twice.")
    return tasks


def set_by_all(conditions: Sequence[Condition] | None, given: Iterable[str]) -> dict[str, str]:
    """The given options that the conditions leave without effect, as `refuse_idle` takes them."""
    covered = (key for key in given if conditions and all(key in each for each in conditions))
    return dict.fromkeys(covered, "where every condition sets it")


def refuse_idle_in(conditions: Sequence[Condition] | None, tasks: Sequence[Task]) -> None:
    refuse_idle(idle_among({key: None for each in conditions or () for key in each}, tasks))


def differences(tasks: Sequence[Task]) -> tuple[dict[str, Any], ...]:
    """For each task, its value of every option in which they differ."""
    options = [task.model_dump(mode="json") for task in tasks]
    varied = [key for key in options[0] if any(own[key] != options[0][key] for own in options)]
    return tuple({key: own[key] for key in varied} for own in options)


def episodes_like(episodes: Episodes, made_for: Task, task: Task) -> Episodes:
    """The same sets of trials in another condition, whose starts may have another size."""
    if task is made_for:
        return episodes
    first, trials = int(episodes.seeds[0]), len(made_for.trials)
    sets = max(len(episodes.seeds) // trials, 1)
    own = task.episodes_for(purpose_of(first), (first & NUMBER_MASK) // trials, sets)
    is_same_size = len(own.seeds) == len(episodes.seeds)
    return own._replace(seeds=np.array(episodes.seeds)) if is_same_size else own
