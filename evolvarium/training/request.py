"""From what a user asks for to a run's settings."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from evolvarium.core.errors import InputError, brief
from evolvarium.core.options import changed_and_idle
from evolvarium.core.policy import Policy
from evolvarium.core.task import Task
from evolvarium.envs.catalogue import task_class
from evolvarium.simulation.conditions import Condition, refuse_idle_in, set_by_all
from evolvarium.simulation.rollout import reset_policy
from evolvarium.training.catalogue import METHODS
from evolvarium.training.champion import Location, TrainedPolicy
from evolvarium.training.evaluation import as_policy
from evolvarium.training.method import Method
from evolvarium.training.settings import Settings, Start, options_by_owner, task_by_bare_name

COMPARED_STEPS = 50


def requested(
    method: str | Method,
    task: str | Task,
    seed: int,
    options: Mapping[str, Any],
    conditions: Sequence[Condition] | None = None,
    start_from: TrainedPolicy | Location | None = None,
    began_in_0_1: bool = False,
) -> tuple[Settings, dict[str, str]]:
    """The settings, and why each option that was given but has no effect has none."""
    task = task_by_bare_name(task)
    given = options_by_owner(method, task, options)
    if isinstance(method, Method):
        own = method.model_dump(exclude_unset=True) if began_in_0_1 else method.changed_options()
        given["method"] = own | given["method"]
    parent = None if start_from is None else _parent(start_from, method)
    inherited = {} if parent is None else parent.settings.method.genome_options()
    by_owner = given | {"method": inherited | given["method"]}
    if began_in_0_1:
        method_class = type(method) if isinstance(method, Method) else METHODS[method]
        former = (task if isinstance(task, Task) else task_class(task)).former_defaults()
        by_owner["method"] = method_class.as_in_0_1(by_owner["method"])
        by_owner["task"] = former | by_owner["task"]
    named = {
        f"{owner}.{key}": value for owner, own in by_owner.items() for key, value in own.items()
    }
    settings = Settings.resolve(method, task, seed, conditions, **named)
    if parent is not None:
        _check_fits(parent, settings, inherited)
        start = Start(origin=repr(parent), genome=parent.genome)
        settings = dataclasses.replace(settings, start_from=start)
    if began_in_0_1:  # its idle options are part of what it stores
        return settings, {}
    refuse_idle_in(conditions, settings.tasks)
    idle = changed_and_idle(given["method"], [settings.method]) | set_by_all(
        conditions, given["task"]
    )
    return settings, idle | changed_and_idle(given["task"], settings.tasks) | _repeats(
        given["task"], settings
    )


def _repeats(given: Mapping[str, Any], settings: Settings) -> dict[str, str]:
    """More episodes of a task without chance only use the budget up."""
    task, method = settings.task, settings.method
    asked = [key for key in task.repeat_options if given.get(key, 1) != 1]
    if not asked or method.adds_noise or any(each.is_random for each in settings.tasks):
        return {}
    return {} if method.is_random(task) else dict.fromkeys(asked, "where all episodes are alike")


def _parent(source: TrainedPolicy | Location, method: str | Method) -> TrainedPolicy:
    parent = as_policy(source)
    if not isinstance(parent, TrainedPolicy):
        raise InputError(f"start_from takes a policy from train() or load(), not {brief(source)}.")
    own = parent.settings.method.name
    wanted = method.name if isinstance(method, Method) else METHODS[method].name
    if own != wanted:
        raise InputError(f"start_from needs a policy of '{wanted}', and this is one of '{own}'.")
    return parent


def _check_fits(parent: TrainedPolicy, settings: Settings, inherited: dict[str, Any]) -> None:
    """An option may differ from the parent's, as a wider bound does, if it still acts the same."""
    task = settings.task
    if parent.settings.task.body != task.body:
        raise InputError(
            f"start_from needs a policy for the body of '{task.name}', and that of "
            f"'{parent.settings.task.name}' is another."
        )
    own = settings.method.genome_options()
    if not (changed := [key for key in inherited if own[key] != inherited[key]]):
        return
    try:
        moved = TrainedPolicy(
            dataclasses.replace(parent.settings, method=settings.method), parent.genome
        )
        fits = np.array_equal(_actions(parent.controller, task), _actions(moved.controller, task))
    except (ValueError, KeyError, TypeError):
        fits = False
    if not fits:
        values = ", ".join(f"{key} = {brief(inherited[key])}" for key in changed)
        raise InputError(f"The policy to start from has {values}. Leave that out to take it over.")


def _actions(policy: Policy, task: Task) -> list[Any]:
    reset_policy(policy, task, 0)
    observations = task.body.sample_observations(np.random.default_rng(0), COMPARED_STEPS, 2)
    return [np.array(policy.act(observation)) for observation in observations]
