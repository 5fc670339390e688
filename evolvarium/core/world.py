"""The World contract: one episode at a time, stepped from Python."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from gymnasium.error import ResetNeeded

from evolvarium.core.errors import InputError, brief
from evolvarium.kernels.lanes import Array

if TYPE_CHECKING:
    from evolvarium.core.task import Task

Info: TypeAlias = dict[str, Any]
Transition: TypeAlias = tuple[Array, float, bool, bool, Info]  # as Gymnasium's `step` returns it
Snapshot: TypeAlias = dict[str, Any]  # what a scene needs to draw one moment

NOT_FINITE = "An action holds NaN or infinity. Actions must be numbers in [-1, 1]."


class NotRunningError(InputError, ResetNeeded):
    def __init__(self, message: str = "") -> None:
        super().__init__(message or "The episode has ended, or has not begun. Call reset() first.")


def as_actions(actions: Any, shape: tuple[int, ...]) -> Array:
    try:
        array = np.ascontiguousarray(actions, np.float32)
    except (TypeError, ValueError):
        raise InputError(f"An action must be an array of numbers, not {brief(actions)}.") from None
    if array.shape != shape:
        raise InputError(f"The action has shape {np.shape(actions)}, but must have shape {shape}.")
    return array


def finite_actions(actions: Any, shape: tuple[int, ...]) -> Array:
    array = as_actions(actions, shape)
    if not np.isfinite(array).all():
        raise InputError(NOT_FINITE)
    return array


class World(ABC):
    def __init__(self, task: "Task") -> None:
        self.task = task
        self.running = False
        self.action_shape = (task.n_agents, len(task.body.actuators))

    @abstractmethod
    def reset(self, seed: int, start: Array) -> tuple[Array, Info]: ...

    @abstractmethod
    def step(self, action: Any) -> Transition: ...

    def snapshot(self) -> Snapshot:
        return {}

    def close(self) -> None:  # noqa: B027
        """Release what the world holds outside Python."""


class PythonWorld(World):
    """A world in plain Python: give `begin` and `advance`; checks and bookkeeping are done here.

    `advance` may add to `self.counts`, which holds the task's counters.
    """

    @abstractmethod
    def begin(self, seed: int, start: Array) -> Any:
        """Start an episode, and return its observation [agent, sensor]."""

    @abstractmethod
    def advance(self, action: Array) -> tuple[Any, Any, bool]:
        """Return the observation, each agent's reward, and whether the episode is terminated."""

    def cut_short(self) -> bool:
        """Whether the world itself has run out of time."""
        return False

    def reset(self, seed: int, start: Array) -> tuple[Array, Info]:
        self.steps, self._total = 0, 0.0
        self.counts = dict.fromkeys(self.task.counters, 0)
        observation = np.array(self.begin(seed, start), np.float32)
        self.running = True
        return observation, self._info(np.zeros(self.task.n_agents))

    def step(self, action: Any) -> Transition:
        if not self.running:
            raise NotRunningError
        action = finite_actions(action, self.action_shape)
        observation, rewards, terminated = self.advance(action.clip(-1, 1))
        rewards = np.array(rewards, np.float64)
        reward = sum(rewards.tolist()) / len(rewards)
        self.steps += 1
        self._total += reward
        truncated = self.steps >= self.task.episode_steps or self.cut_short()
        self.running = not (terminated or truncated)
        observation = np.array(observation, np.float32)
        return observation, reward, bool(terminated), truncated, self._info(rewards)

    def _info(self, rewards: Array) -> Info:
        fitness = self._total / self.task.fitness_scale
        return {"rewards": rewards, "fitness": fitness, "violation": None, **self.counts}
