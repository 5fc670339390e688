"""`evaluate`: scoring policies on a task."""

import os
from collections.abc import Iterable, Sequence
from typing import Any

from evolvarium.core.errors import InputError, brief
from evolvarium.core.options import changed_and_idle, refuse_idle
from evolvarium.core.policy import Policy
from evolvarium.core.seeds import Purpose, checked_seed
from evolvarium.core.task import Task
from evolvarium.kernels.policy import PolicyBatch
from evolvarium.simulation.conditions import Condition, refuse_idle_in, set_by_all, tasks_under
from evolvarium.simulation.evaluator import Evaluator
from evolvarium.simulation.gpu import open_simulator
from evolvarium.simulation.rollout import Simulator
from evolvarium.simulation.scores import Scores
from evolvarium.training.champion import Location, TrainedPolicy, load
from evolvarium.training.settings import fastest_task


def evaluate(
    policies: Iterable[Policy | Location] | Policy | Location,
    task: str | Task | None = None,
    *,
    seed: int = 0,
    conditions: Sequence[Condition] | None = None,
    workers: int | None = 1,
    device: str = "cpu",
    held_out: bool = False,
    **task_options: Any,
) -> Scores:
    """Score policies by the task's protocol.

    Args:
        policies: one or several. Each is a policy file, a run folder, "zoo:NAME", or any object
            with `reset()` and `act(observation)`.
        task: by default the one that they were trained on, under their conditions.
        seed: picks the episodes.
        conditions: tables of task options. The scores are means over them.
        workers: cores to use, or None for all.
        device: "cpu" or "cuda".
        held_out: play the task's fixed test episodes on its reference engine, whatever the seed.
        **task_options: such as `n_agents`.

    Returns:
        Arrays with one entry for each policy.

    Raises:
        InputError: an option is wrong, or a policy does not fit the task.
    """
    if not isinstance(policies, PolicyBatch):
        alone = isinstance(policies, str | Policy) or not isinstance(policies, Iterable)
        given: Any = [policies] if alone else policies
        policies = [as_policy(policy) for policy in given]
    tasks = tasks_for(policies, task, conditions, task_options)
    if not isinstance(policies, PolicyBatch):
        policies = [controller_of(policy) for policy in policies]
    with open_simulator(device, workers) as simulator:
        if held_out:
            return Scores.mean_of([held_out_scores(policies, each, simulator) for each in tasks])
        episodes = tasks[0].episodes_for(Purpose.TRAINING, checked_seed(seed))
        return Evaluator(tasks, simulator).preview(policies, episodes)


def held_out_scores(policies: Sequence[Policy], task: Task, simulator: Simulator) -> Scores:
    unseen = task.for_held_out_score()
    return on_test_episodes(policies, unseen, simulator, unseen.test_sets)


def on_test_episodes(
    policies: Sequence[Policy], task: Task, simulator: Simulator, sets: int
) -> Scores:
    episodes = task.episodes_for(Purpose.TEST, sets=sets)
    return Scores.of(simulator.run(policies, task, episodes), task)


def tasks_for(
    policies: Sequence[Policy],
    task: str | Task | None,
    conditions: Sequence[Condition] | None,
    options: dict[str, Any],
) -> tuple[Task, ...]:
    chosen = task_for(policies, task, options)
    is_own = task is None and conditions is None
    tasks = tasks_under(chosen, _own_conditions(policies, options) if is_own else conditions)
    refuse_idle_in(conditions, tasks)
    refuse_idle(changed_and_idle(options, tasks) | set_by_all(conditions, options))
    return tasks


def _own_conditions(policies: Any, fixed: dict[str, Any]) -> list[Condition] | None:
    """Those that they were trained under, less the options that are now given."""
    first, *others = (policy.settings.conditions for policy in policies)
    if any(other != first for other in others):
        raise InputError("Name the task: these policies were trained under different conditions.")
    left = [{key: each[key] for key in each if key not in fixed} for each in first]
    return [each for at, each in enumerate(left) if each not in left[:at]] or None


def as_policy(policy: Policy | Location) -> Policy:
    if isinstance(policy, str | os.PathLike):
        return load(policy)
    if isinstance(policy, type) or not (hasattr(policy, "reset") and hasattr(policy, "act")):
        raise InputError(f"A policy is an object with reset() and act(obs), not {brief(policy)}.")
    return policy


def controller_of(policy: Policy) -> Policy:
    return policy.controller if isinstance(policy, TrainedPolicy) else policy


def task_for(policies: Iterable[Policy], task: str | Task | None, options: dict[str, Any]) -> Task:
    if task is not None:
        return fastest_task(task, **options)
    own = [
        fastest_task(policy.settings.task, **options) if isinstance(policy, TrainedPolicy) else None
        for policy in policies
    ]
    if not own or own[0] is None or any(other != own[0] for other in own):
        raise InputError("Name the task: these policies were not all trained on the same one.")
    return own[0]
