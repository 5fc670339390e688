"""The keywords of `gym.make` and `gym.make_vec`: a task's options, and Gymnasium's time limit.

A registered limit would make `gym.make` wrap every env in `TimeLimit`, which costs a third of a
step and would cut a longer `episode_steps` short. So the envs keep the limit themselves.
"""

import dataclasses
import sys
from types import FrameType
from typing import Any

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec
from pydantic import field_validator

from evolvarium.core.errors import InputError, brief, unknown
from evolvarium.core.options import Options, Whole, changed_and_idle, refuse_idle
from evolvarium.core.task import MOST_EPISODE_STEPS, Task
from evolvarium.envs.catalogue import make_task, task_class

NO_LIMIT = sys.maxsize


class UnknownKeywordError(InputError, TypeError):
    """TorchRL offers keywords such as `frameskip`, and drops those refused in Python's words."""


class _Limit(Options):
    max_episode_steps: Whole | None

    @field_validator("max_episode_steps")
    @classmethod
    def _in_steps(cls, steps: int | None) -> int | None:
        if steps is not None and steps < 1 and steps != -1:
            raise ValueError("should be at least 1, or -1 for no limit")
        return NO_LIMIT if steps == -1 else steps


def task_and_limit(
    task: str | Task, max_episode_steps: int | None, options: dict[str, Any]
) -> tuple[Task, int]:
    """The task, and the step that truncates its episodes.

    `max_episode_steps` sets `episode_steps`, unless that is given too and is less. A limit beyond
    any `episode_steps` leaves the task, and so the scale of its fitness, as it is.
    """
    known = (type(task) if isinstance(task, Task) else task_class(task)).model_fields
    for key in (key for key in options if key not in known):
        message = unknown("option", key, known)
        raise UnknownKeywordError(f"Got an unexpected keyword argument {brief(key)}. {message}")
    task = make_task(task, **options)
    refuse_idle(changed_and_idle(options, [task]))
    limit = _Limit(max_episode_steps=max_episode_steps).max_episode_steps
    if limit is None or ("episode_steps" in options and task.episode_steps <= limit):
        return task, task.episode_steps
    return (task if limit > MOST_EPISODE_STEPS else task.replace(episode_steps=limit)), limit


def limit_given_to_make(caller: FrameType) -> int | None:
    """`gym.make` keeps `max_episode_steps` from the env that it makes, and -1 leaves no trace."""
    if caller.f_code is not gym.make.__code__:
        return None
    given, spec = caller.f_locals["max_episode_steps"], caller.f_locals["env_spec"]
    return spec.max_episode_steps if given is None else given


class LimitInSpec:
    """Shows an env's `step_limit` in the spec that Gymnasium hands it."""

    step_limit: int
    _spec: EnvSpec | None = None

    @property
    def spec(self) -> EnvSpec | None:
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        limit = None if self.step_limit == NO_LIMIT else self.step_limit
        self._spec = spec and dataclasses.replace(spec, max_episode_steps=limit)
