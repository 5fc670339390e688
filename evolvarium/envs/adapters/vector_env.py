"""Any task as a Gymnasium vector environment. With a kernel, each copy is one lane."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from gymnasium import Space
from gymnasium.vector import AutoresetMode, SyncVectorEnv, VectorEnv
from gymnasium.vector.utils import batch_space
from pydantic import Field

from evolvarium.core.arrays import Array, Records
from evolvarium.core.errors import InputError
from evolvarium.core.options import Options, Whole
from evolvarium.core.seeds import NUMBER_MASK, checked_seed, successor
from evolvarium.core.task import Task, TaskKernel
from evolvarium.core.transitions import Info, NotRunningError, finite_actions, not_finite_in
from evolvarium.envs.adapters.gymnasium_env import TaskEnv, spaces, state_space_of
from evolvarium.envs.adapters.keywords import LimitInSpec, task_and_limit
from evolvarium.envs.adapters.viewer import RENDER_MODES, Viewer
from evolvarium.envs.compiled_task import CompiledTask
from evolvarium.envs.episode import (
    open_episode,
    read_lane,
    violation_names,
    write_lane,
)
from evolvarium.kernels.jit import Compiled
from evolvarium.kernels.rules.parts import stored_name
from evolvarium.kernels.simd import align_stack


class VectorOptions(Options):
    num_envs: Whole = Field(ge=1, le=1 << 20)


def vector_env(
    task: str | Task,
    num_envs: int = 1,
    render_mode: str | None = None,
    max_episode_steps: int | None = None,
    **options: Any,
) -> VectorEnv[Any, Any, Any]:
    num_envs = VectorOptions(num_envs=num_envs).num_envs
    task, step_limit = task_and_limit(task, max_episode_steps, options)
    if isinstance(task, CompiledTask) and task.kernel is not None:
        return LaneVectorEnv(task, num_envs, step_limit, render_mode)
    if isinstance(task, CompiledTask) and task.library_kernel is not None:
        return ReplayedVectorEnv(task, num_envs, step_limit, render_mode)
    return LoopVectorEnv(task, num_envs, step_limit, render_mode)


class StateSpaces:
    task: Task
    num_envs: int

    @cached_property
    def single_state_space(self) -> Space[Array]:
        return state_space_of(self.task)

    @cached_property
    def state_space(self) -> Space[Array]:
        return batch_space(self.single_state_space, self.num_envs)


class LoopVectorEnv(LimitInSpec, StateSpaces, SyncVectorEnv[Any, Any]):
    """For tasks without a kernel."""

    def __init__(self, task: Task, num_envs: int, step_limit: int, render_mode: str | None) -> None:
        self.task, self.step_limit = task, step_limit
        super().__init__([partial(TaskEnv, task, render_mode, step_limit)] * num_envs)

    def step(self, actions: Array) -> Any:
        # Checked first, so that one bad action leaves no environment a step ahead of the others.
        return super().step(finite_actions(actions, self.action_space.shape or ()))

    def state(self) -> Array:
        return np.array(self.call("state"))


class Report(NamedTuple):
    """What the kernels write for Python, one row per environment."""

    observations: Array
    rewards: Array
    reward: Array
    fitness: Array
    endings: Array
    terminated: Array
    truncated: Array


class LaneVectorEnv(LimitInSpec, StateSpaces, VectorEnv[Array, Array, Array]):
    """Behaves like a `SyncVectorEnv` of `TaskEnv`s, with next-step autoreset and "reset_mask"."""

    task: CompiledTask

    def __init__(
        self, task: CompiledTask, num_envs: int, step_limit: int, render_mode: str | None
    ) -> None:
        self.task, self.num_envs, self.render_mode = task, num_envs, render_mode
        self.metadata = {
            "autoreset_mode": AutoresetMode.NEXT_STEP,
            "render_modes": RENDER_MODES,
            "render_fps": task.steps_per_second,
        }
        self.single_observation_space, self.single_action_space = spaces(task.body, task.n_agents)
        self.observation_space, self.action_space = spaces(task.body, self.num_envs, task.n_agents)
        self._step_lanes: Callable[..., None] | None = None
        self._allocate()
        self.step_limit = step_limit
        self._limits = np.array([step_limit, task.fitness_scale], np.float64)
        self._action_shape = self.action_space.shape or ()
        self._observation_shape = self.observation_space.shape or ()
        fields = {name: stored_name(name) for name in task.counters}
        self._counters = [
            (name, field, np.result_type(self._worlds[field], np.int64))
            for name, field in fields.items()
        ]
        self._masks = [f"_{key}" for key in ("rewards", "fitness", "violation", *fields)]
        self._violations = np.array(violation_names(task.violations), object)
        self._free_start = np.array(task.start_numbers({}), np.float64)
        self._seeds = np.zeros(self.num_envs, np.uint64)
        self._ended = np.zeros(self.num_envs, bool)
        self._everyone = np.ones(self.num_envs, bool)
        self._begun, self._may_give_nan = False, task.may_give_nan
        self._viewers = [Viewer(task, render_mode) for _ in range(self.num_envs) if render_mode]

    def _allocate(self) -> None:
        lanes = self.task.lanes
        self._worlds, self._agents = self.task.allocate(-(-self.num_envs // lanes), lanes)

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Array, Info]:
        options = dict(options or {})
        chosen = np.array(options.pop("reset_mask", np.ones(self.num_envs, bool)))
        if chosen.dtype != bool or chosen.shape != (self.num_envs,):
            raise InputError(f"reset_mask must be a boolean array of shape ({self.num_envs},).")
        if not (self._begun or chosen.all()):
            raise NotRunningError("Reset all environments once before using reset_mask.")
        start = np.array(self.task.checked_start(options), np.float64)
        self._seeds[chosen] = self._next_seeds(seed)[chosen]
        self._ended &= ~chosen
        self._begun = True
        report = self._run(np.zeros((0, 0, 0), np.float32), chosen, start)
        return report.observations, self._info(report, chosen)

    def _next_seeds(self, seed: int | Sequence[int | None] | None) -> Array:
        if isinstance(seed, Sequence | np.ndarray):
            given = list(seed)
            if len(given) != self.num_envs:
                raise InputError(f"Give one seed or {self.num_envs} seeds, not {len(given)}.")
        elif seed is None:
            given = []
        else:
            first = checked_seed(seed)
            super().reset(seed=first)
            given = list(range(first, first + self.num_envs))
        if self._begun:
            seeds: Array = successor(self._seeds)
        else:
            seeds = self.np_random.integers(NUMBER_MASK, size=self.num_envs, dtype=np.uint64)
        for index, own in enumerate(given):
            if own is not None:
                seeds[index] = checked_seed(own) & NUMBER_MASK
        return seeds

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, Info]:
        if not self._begun:
            raise NotRunningError
        actions = finite_actions(actions, self._action_shape)
        if np.count_nonzero(self._ended):
            np.copyto(self._seeds, successor(self._seeds), where=self._ended)
        report = self._run(actions, self._ended, self._free_start)
        terminated, truncated = report.terminated, report.truncated
        self._ended = terminated | truncated
        info = self._info(report, self._everyone)
        return report.observations, report.reward, terminated, truncated, info

    def _run(self, actions: Array, restart: Array, start: Array) -> Report:
        report = self._play(actions, restart, self._seeds, start)
        for index in np.flatnonzero(np.isnan(report.fitness)) if self._may_give_nan else ():
            what = not_finite_in(report.observations[index], report.reward[index])
            seed, step = int(self._seeds[index]), int(self._worlds["steps"].flat[index])
            raise self.task.not_finite(what or "an infinite return", seed, step)
        if self.render_mode == "human":
            self.render()
        return report

    def _play(self, actions: Array, restart: Array, seeds: Array, start: Array) -> Report:
        count, empty = self.num_envs, np.empty
        report = Report(
            empty(self._observation_shape, np.float32),
            empty(self._observation_shape[:2]),
            empty(count),
            empty(count),
            empty(count, np.int64),
            empty(count, bool),
            empty(count, bool),
        )
        arguments = self._worlds, self._agents, actions, restart, seeds, start, self._limits, report
        if self._step_lanes is None:
            self._step_lanes = _many_lanes(self.task.compiled.kernel).specialised(*arguments)
        self._step_lanes(*arguments)
        return report

    def _info(self, report: Report, present: Array) -> Info:
        info = {
            "rewards": report.rewards,
            "fitness": report.fitness,
            "violation": self._violations.take(report.endings),
        }
        for name, field, kind in self._counters:
            info[name] = self._worlds[field].ravel()[: self.num_envs].astype(kind)
        for mask in self._masks:
            info[mask] = present.copy()
        return info

    def state(self) -> Array:
        """Each environment's global state, one row for each."""
        if not self._begun:
            raise NotRunningError
        return self.task.states_of(self._worlds, self._agents, self.num_envs)

    def render(self) -> Any:
        if not self._begun:
            raise NotRunningError
        frames = tuple(
            viewer.render(
                self.task.snapshot(self._worlds, self._agents, *divmod(index, self.task.lanes))
            )
            for index, viewer in enumerate(self._viewers)
        )
        return frames or None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_step_lanes": None}

    def close_extras(self, **kwargs: Any) -> None:
        for viewer in self._viewers:
            viewer.close()


class ReplayedVectorEnv(LaneVectorEnv):
    """For records that hold pointers. A copy plays the running episodes again."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._calls: list[tuple[Array, tuple[Array, Array, Array] | None]] = []
        self._opened_in = np.zeros(self.num_envs, np.int64)  # the call that began each episode

    def _run(self, actions: Array, restart: Array, start: Array) -> Report:
        opening = None
        if np.count_nonzero(restart):
            opening = restart.copy(), self._seeds.copy(), start
            self._opened_in[restart] = len(self._calls)
            del self._calls[: (oldest := self._opened_in.min())]
            self._opened_in -= oldest
        self._calls.append((actions.copy(), opening))
        return super()._run(actions, restart, start)

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_worlds": None, "_agents": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._allocate()
        no_opening = np.zeros(self.num_envs, bool), self._seeds, self._free_start
        for actions, opening in self._calls:
            self._play(actions, *(opening or no_opening))


@cache
def _many_lanes(kernel: TaskKernel) -> Compiled:
    restart, advance, _ = kernel

    def step_lanes(
        worlds: Records,
        agents: Records,
        actions: Array,
        restarting: Array,
        seeds: Array,
        start: Array,
        limits: Array,
        report: Report,
    ) -> None:
        """Step every lane, if there are actions; then restart some, and report on all."""
        align_stack(worlds[0])
        step_limit, fitness_scale = limits[0], limits[1]
        for block in range(len(worlds)):
            world, team = worlds[block], agents[block]
            first = block * len(world.lanes)
            used = min(len(world.lanes), len(seeds) - first)
            if len(actions):
                for lane in range(used):
                    write_lane(team, lane, actions[first + lane])
                    world.playing[lane] = not restarting[first + lane]
                advance((world, team))
            for lane in range(used):
                if restarting[first + lane]:
                    open_episode(world, team, lane, seeds[first + lane], start)
            restart((world, team))
            for lane in range(used):
                row = first + lane
                read_lane(team, lane, report.observations[row], report.rewards[row])
                report.reward[row], report.endings[row] = world.reward[lane], world.endings[lane]
                report.fitness[row] = world.total[lane] / fitness_scale
                report.terminated[row] = world.endings[lane] != 0
                report.truncated[row] = world.steps[lane] >= step_limit

    return Compiled(step_lanes)
