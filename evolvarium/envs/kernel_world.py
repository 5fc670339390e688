"""A task's kernels on one lane: the World behind `gym.make` and PettingZoo."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from evolvarium.core.arrays import Array, Record, Records
from evolvarium.core.errors import InputError
from evolvarium.core.task import Task, TaskKernel, World
from evolvarium.core.transitions import (
    NOT_FINITE,
    Info,
    NotRunningError,
    Snapshot,
    Transition,
    as_actions,
)
from evolvarium.envs.episode import (
    open_episode,
    read_lane,
    snapshot,
    tally,
    violation_names,
    write_lane,
)
from evolvarium.kernels.jit import Compiled, kernel

Outcome = tuple[float, float, int, int]  # reward, return, violations, steps
REFUSED: Outcome = (0.0, 0.0, 0, -1)


class KernelWorld(World):
    """Another engine can replace `begin` and `advance`."""

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self.worlds, self.agents = task.allocate(1, 1)
        self._step: Callable[..., Outcome] | None = None
        self._observation_shape = (task.n_agents, len(task.body.sensors))
        self._violations = violation_names(task.violations)
        self._scale, self._episode_steps = task.fitness_scale, task.episode_steps
        self._counters = task.counters

    def reset(self, seed: int, start: Array) -> tuple[Array, Info]:
        observation = np.empty(self._observation_shape, np.float32)
        rewards = np.empty(self.task.n_agents)
        self.begin(np.uint64(seed), start, observation, rewards)
        self.running = True
        info = {"rewards": rewards, "fitness": 0.0, "violation": None}
        return observation, info | dict.fromkeys(self._counters, 0)

    def step(self, action: Any) -> Transition:
        if not self.running:
            raise NotRunningError
        action = as_actions(action, self.action_shape)
        observation = np.empty(self._observation_shape, np.float32)
        rewards = np.empty(len(action))
        reward, total, violations, steps = self.advance(action, observation, rewards)
        if steps < 0:
            raise InputError(NOT_FINITE)
        truncated = steps >= self._episode_steps
        self.running = not (violations or truncated)
        violation = self._violations[violations]
        info = {"rewards": rewards, "fitness": total / self._scale, "violation": violation}
        if self._counters:
            info.update(zip(self._counters, self.worlds["counts"][0, :, 0].tolist(), strict=True))
        return observation, reward, violations != 0, truncated, info

    def begin(self, seed: np.uint64, start: Array, observation: Array, rewards: Array) -> None:
        reset_once, _ = _one_lane(self.task.kernel)
        reset_once(self.worlds, self.agents, seed, start, observation, rewards)

    def advance(self, action: Array, observation: Array, rewards: Array) -> Outcome:
        if self._step is None:
            _, step_once = _one_lane(self.task.kernel)
            self._step = step_once.specialised(
                self.worlds, self.agents, action.copy(), observation, rewards
            )
        return self._step(self.worlds, self.agents, action, observation, rewards)

    def snapshot(self) -> Snapshot:
        return snapshot(self.worlds, self.agents, 0, 0)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_step": None}


@kernel
def outcome_of(world: Record) -> Outcome:
    return world.reward[0], world.total[0], world.violations[0], world.steps[0]


@cache
def _one_lane(rules: TaskKernel) -> tuple[Compiled, Compiled]:
    reset, sense, step = rules

    def reset_once(
        worlds: Records,
        agents: Records,
        seed: np.uint64,
        start: Array,
        observation: Array,
        rewards: Array,
    ) -> None:
        open_episode(worlds[0], agents[0], 0, seed)
        reset(worlds[0], agents[0], 0, start)
        sense(worlds[0], agents[0])
        read_lane(agents[0], 0, observation, rewards)

    def step_once(
        worlds: Records, agents: Records, action: Array, observation: Array, rewards: Array
    ) -> Outcome:
        world = worlds[0]
        if not write_lane(agents[0], 0, action):
            return REFUSED
        step(world, agents[0])
        tally(world, agents[0])
        sense(world, agents[0])
        read_lane(agents[0], 0, observation, rewards)
        return outcome_of(world)

    return Compiled(reset_once), Compiled(step_once)
