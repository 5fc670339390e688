"""The base of a task's world in plain Python."""

from abc import abstractmethod
from functools import reduce
from operator import add
from typing import Any

import numpy as np

from evolvarium.core.arrays import Array
from evolvarium.core.task import World
from evolvarium.core.transitions import Info, NotRunningError, Transition, finite_actions


class PythonWorld(World):
    """A task's simulation in plain Python. Give `begin` and `advance`, and `snapshot` to draw it.

    It checks and clips actions, adds up rewards, and ends an episode after `episode_steps`.

    Args:
        task: the one whose `world()` makes it. It is kept as `self.task`, for its options.

    Attributes:
        counts: the task's `counters` and `descriptors` by name, for `advance` to add to. They
            start each episode at 0.
        steps: how many of this episode's are complete.
    """

    @abstractmethod
    def begin(self, seed: int, start: Array) -> Any:
        """Start an episode.

        Args:
            seed: all the episode's random numbers must follow from it.
            start: the reset options, as the task's `start_numbers` gives them; empty by default.

        Returns:
            The first observation, [agent, sensor].
        """

    @abstractmethod
    def advance(self, action: Array) -> tuple[Any, Any, bool]:
        """Make one step.

        Args:
            action: [agent, actuator], within [-1, 1].

        Returns:
            The observation [agent, sensor], each agent's reward, and whether the episode is over.
        """

    def cut_short(self) -> bool:
        """Return True to truncate the episode before `episode_steps`. It is asked in each step."""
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
        # In order, as a compiled task adds them. `sum` would correct for rounding.
        reward = reduce(add, rewards.tolist(), 0.0) / len(rewards)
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
