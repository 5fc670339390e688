"""The base of a task's world in plain Python."""

from abc import abstractmethod
from typing import Any

import numpy as np

from evolvarium.core.arrays import Array
from evolvarium.core.task import World
from evolvarium.core.transitions import Info, NotRunningError, Transition, finite_actions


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
        self.steps, self._total, self._episode_seed = 0, 0.0, seed
        self.counts = dict.fromkeys(self.task.tallies, 0)
        observation = np.array(self.begin(seed, start), np.float32)
        self.check_finite(observation, 0.0, seed, 0)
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
        self.check_finite(observation, reward, self._episode_seed, self.steps)
        return observation, reward, bool(terminated), truncated, self._info(rewards)

    def _info(self, rewards: Array) -> Info:
        fitness = self._total / self.task.fitness_scale
        return {"rewards": rewards, "fitness": fitness, "violation": None, **self.counts}
