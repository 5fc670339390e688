"""A task's rules on one lane: the World behind `gym.make` and PettingZoo."""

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
from evolvarium.envs.episode import open_episode, read_lane, violation_names, write_lane
from evolvarium.envs.task_rules import TaskRules
from evolvarium.kernels.jit import Compiled, kernel
from evolvarium.kernels.rules.parts import stored_name
from evolvarium.kernels.rules.plain import is_plain

Outcome = tuple[float, float, int, int]  # reward, return, endings, steps
REFUSED: Outcome = (0.0, 0.0, 0, -1)


class KernelWorld(World):
    """A subclass can add to `begin` and `advance`."""

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self._records = task.allocate(1, 1)
        self._step: Callable[..., Outcome] | None = None
        self._observation_shape = (task.n_agents, len(task.body.sensors))
        self._violations = violation_names(task.violations)
        self._scale, self._episode_steps = task.fitness_scale, task.episode_steps
        self._may_give_nan: bool = task.may_give_nan  # type: ignore[attr-defined]
        self._counters = {name: stored_name(name) for name in task.counters}

    @property
    def rules(self) -> TaskRules:
        return self.task.compiled  # type: ignore[attr-defined]

    @property
    def state(self) -> Any:
        """The world as its rules see it. Changes take effect."""
        return self.rules.live_views(*self._records)[0]

    @property
    def agents(self) -> Any:
        return self.rules.live_views(*self._records)[1]

    def reset(self, seed: int, start: Array) -> tuple[Array, Info]:
        observation = np.empty(self._observation_shape, np.float32)
        rewards = np.empty(self.task.n_agents)
        self.running, self._step = False, None
        self.begin(np.uint64(seed), start, observation, rewards)
        self._episode_seed = seed
        if self._may_give_nan:
            self.check_finite(observation, 0.0, seed, 0)
        self.running = True
        return observation, {"rewards": rewards, "fitness": 0.0, "violation": None} | self._counts()

    def step(self, action: Any) -> Transition:
        if not self.running:
            raise NotRunningError
        action = as_actions(action, self.action_shape)
        observation = np.empty(self._observation_shape, np.float32)
        rewards = np.empty(len(action))
        reward, total, endings, steps = self.advance(action, observation, rewards)
        if steps < 0:
            raise InputError(NOT_FINITE)
        if self._may_give_nan:
            self.check_finite(observation, reward, self._episode_seed, steps)
        truncated = steps >= self._episode_steps
        self.running = not (endings or truncated)
        violation = self._violations[endings]
        info = {"rewards": rewards, "fitness": total / self._scale, "violation": violation}
        if self._counters:
            info.update(self._counts())
        return observation, reward, endings != 0, truncated, info

    def truncate_after(self, steps: int) -> None:
        self._episode_steps = steps

    def _counts(self) -> Info:
        return {name: self._records[0][field].item() for name, field in self._counters.items()}

    def tallied(self, info: Info) -> list[float]:
        """Descriptors are not in `info`, where they would slow every step."""
        return [self._records[0][stored_name(name)].item() for name in self.task.tallies]

    def entry(self, function: Compiled, *examples: Any) -> Callable[..., Any]:
        return function.interpreted if is_plain() else function.specialised(*examples)

    def begin(self, seed: np.uint64, start: Array, observation: Array, rewards: Array) -> None:
        arguments = (*self._records, seed, start, observation, rewards)
        self.entry(_one_lane(self.rules.kernel)[0], *arguments)(*arguments)

    def advance(self, action: Array, observation: Array, rewards: Array) -> Outcome:
        worlds, agents = self._records
        if self._step is None:
            step_once = _one_lane(self.rules.kernel)[1]
            self._step = self.entry(step_once, worlds, agents, action.copy(), observation, rewards)
        return self._step(worlds, agents, action, observation, rewards)

    def global_state(self) -> Array:
        return self.task.states_of(*self._records, 1)[0]  # type: ignore[attr-defined]

    def snapshot(self) -> Snapshot:
        return self.task.snapshot(*self._records, 0, 0)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_step": None}


@kernel
def outcome_of(world: Record) -> Outcome:
    return float(world.reward[0]), float(world.total[0]), int(world.endings[0]), int(world.steps[0])


@cache
def _one_lane(rules: TaskKernel) -> tuple[Compiled, Compiled]:
    restart, advance, _ = rules

    def reset_once(
        worlds: Records,
        agents: Records,
        seed: np.uint64,
        start: Array,
        observation: Array,
        rewards: Array,
    ) -> None:
        open_episode(worlds[0], agents[0], 0, seed, start)
        restart((worlds[0], agents[0]))
        read_lane(agents[0], 0, observation, rewards)

    def step_once(
        worlds: Records, agents: Records, action: Array, observation: Array, rewards: Array
    ) -> Outcome:
        if not write_lane(agents[0], 0, action):
            return REFUSED
        advance((worlds[0], agents[0]))
        read_lane(agents[0], 0, observation, rewards)
        return outcome_of(worlds[0])

    return Compiled(reset_once), Compiled(step_once)
