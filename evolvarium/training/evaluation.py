"""`evaluate`: scoring policies on a task."""

import os
from collections.abc import Iterable
from typing import Any

from evolvarium.core.errors import InputError, brief
from evolvarium.core.policy import Policy
from evolvarium.core.seeds import Purpose, checked_seed
from evolvarium.core.task import Task
from evolvarium.kernels.policy import PolicyBatch
from evolvarium.simulation.gpu import open_simulator
from evolvarium.simulation.scores import Scores
from evolvarium.training.champion import Location, TrainedPolicy, load
from evolvarium.training.settings import fastest_task


def evaluate(
    policies: Iterable[Policy | Location] | Policy | Location,
    task: str | Task | None = None,
    *,
    seed: int = 0,
    workers: int | None = 1,
    device: str = "cpu",
    held_out: bool = False,
    **task_options: Any,
) -> Scores:
    """Score policies, or policy files, by the task's protocol.

    Without a task, the one they were trained on is used. With `held_out`, they play the task's
    fixed test episodes on its reference engine, and `seed` plays no part.
    """
    if not isinstance(policies, PolicyBatch):
        alone = isinstance(policies, str | Policy) or not isinstance(policies, Iterable)
        given: Any = [policies] if alone else policies
        policies = [as_policy(policy) for policy in given]
    chosen = task_for(policies, task, task_options)
    if not isinstance(policies, PolicyBatch):
        policies = [controller_of(policy) for policy in policies]
    if held_out:
        chosen = chosen.for_held_out_score()
        episodes = chosen.episodes_for(Purpose.TEST, sets=chosen.test_sets)
    else:
        episodes = chosen.episodes_for(Purpose.TRAINING, checked_seed(seed))
    with open_simulator(device, workers) as simulator:
        return Scores.of(simulator.run(policies, chosen, episodes), chosen)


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
