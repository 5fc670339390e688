"""The worlds from which a run learns, of one task or several, as one SB3 `VecEnv`."""

import math
from collections.abc import Sequence
from typing import Any, Literal, NoReturn

import numpy as np
from stable_baselines3.common.vec_env import VecEnv

from evolvarium.core.arrays import Array
from evolvarium.core.seeds import successor
from evolvarium.core.task import Task
from evolvarium.methods.sb3.bridge import sb3_env


def world_counts(tasks: Sequence[Task], slots: int) -> list[int]:
    """About `slots` agents in all. Each is a sample, so the tasks get like shares of them."""
    largest = max(task.n_agents for task in tasks)
    share = math.ceil(slots / len(tasks) / largest) * largest
    return [round(share / task.n_agents) for task in tasks]


class Experience(VecEnv):
    """Task after task, world after world. It lets nothing through that would poison the weights."""

    def __init__(self, tasks: Sequence[Task], slots: int, reward: Literal["team", "own"]) -> None:
        counts = world_counts(tasks, slots)
        self._parts = [
            sb3_env(task, count, reward=reward) for task, count in zip(tasks, counts, strict=True)
        ]
        self._first_worlds = np.cumsum([0, *counts[:-1]]).tolist()
        self._splits = np.cumsum([part.num_envs for part in self._parts[:-1]], dtype=int)
        self._tasks = [
            task for task, count in zip(tasks, counts, strict=True) for _ in range(count)
        ]
        self.first_slots = np.cumsum([0, *(task.n_agents for task in self._tasks[:-1])])
        self.worlds = len(self._tasks)
        self._episode_seeds = np.zeros(self.worlds, np.uint64)
        self._steps = np.zeros(self.worlds, np.int64)
        first, size = self._parts[0], sum(part.num_envs for part in self._parts)
        super().__init__(size, first.observation_space, first.action_space)

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        assert seed is not None
        self._episode_seeds = np.arange(seed, seed + self.worlds, dtype=np.uint64)
        parts = zip(self._parts, self._first_worlds, strict=True)
        return [own for part, first in parts for own in part.seed(seed + first)]

    def reset(self) -> Array:
        observations = np.concatenate([part.reset() for part in self._parts])
        self._steps[:] = 0
        self._check("an observation", observations)
        return observations

    def step_async(self, actions: Array) -> None:
        for part, own in zip(self._parts, np.split(actions, self._splits), strict=True):
            part.step_async(own)

    def step_wait(self) -> tuple[Array, Array, Array, list[dict[str, Any]]]:
        *arrays, lists = zip(*(part.step_wait() for part in self._parts), strict=True)
        observations, rewards, done = map(np.concatenate, arrays)
        infos = [info for own in lists for info in own]
        self._steps += 1
        self._check("a reward", rewards)
        if done.any():
            last = np.zeros_like(observations)
            last[done] = [infos[slot]["terminal_observation"] for slot in np.flatnonzero(done)]
            self._check("an observation", last)
            ended = done[self.first_slots]
            self._episode_seeds[ended] = successor(self._episode_seeds[ended])
            self._steps[ended] = 0
        self._check("an observation", observations)
        return observations, rewards, done, infos

    def _check(self, kind: str, values: Array) -> None:
        if not np.isfinite(values).all():
            place = tuple(np.argwhere(~np.isfinite(values))[0])
            world = np.searchsorted(self.first_slots, place[0], "right") - 1
            seed, step = int(self._episode_seeds[world]), int(self._steps[world])
            raise self._tasks[world].not_finite(f"{kind} of {values[place]}", seed, step)

    def close(self) -> None:
        for part in self._parts:
            part.close()

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        values = [value for part in self._parts for value in part.get_attr(attr_name)]
        return [values[slot] for slot in self._get_indices(indices)]

    def _not_for_training(self, *_: Any, **__: Any) -> NoReturn:
        raise NotImplementedError

    set_attr = env_method = env_is_wrapped = _not_for_training
