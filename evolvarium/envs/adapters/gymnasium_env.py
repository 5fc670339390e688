"""Any task as a Gymnasium environment, with all agents in one array."""

import contextlib
import sys
from functools import cached_property
from typing import Any

import gymnasium as gym
import numpy as np

from evolvarium.core.arrays import Array
from evolvarium.core.body import Body
from evolvarium.core.errors import InputError
from evolvarium.core.seeds import NUMBER_MASK, checked_seed, successor
from evolvarium.core.task import Task, World
from evolvarium.core.transitions import Info, NotRunningError, Transition
from evolvarium.envs.adapters.keywords import LimitInSpec, limit_given_to_make, task_and_limit
from evolvarium.envs.adapters.viewer import RENDER_MODES, Viewer


def spaces(body: Body, *leading: int) -> tuple[gym.spaces.Box, gym.spaces.Box]:
    """The observation and action spaces of one agent, or of an array of agents."""
    low = np.tile(np.array([sensor.low for sensor in body.sensors], np.float32), (*leading, 1))
    high = np.tile(np.array([sensor.high for sensor in body.sensors], np.float32), (*leading, 1))
    return gym.spaces.Box(low, high), gym.spaces.Box(-1, 1, (*leading, len(body.actuators)))


class NoStateError(InputError, AttributeError):
    """It is an AttributeError too, so that `hasattr(env, "state_space")` tells."""


def state_of(world: World) -> Array:
    state = world.global_state()
    if state is None:
        raise NoStateError(
            f"The task '{world.task.name}' has no global state. Give its world `global_state`."
        )
    return np.array(state, np.float32).ravel()


def state_space_of(task: Task) -> gym.spaces.Box:
    """A world of its own shows the size, so that no episode is disturbed."""
    with contextlib.closing(task.world()) as world:
        world.reset(0, task.start_numbers({}))
        return gym.spaces.Box(-np.inf, np.inf, state_of(world).shape)


class TaskEnv(LimitInSpec, gym.Env[Array, Array]):
    metadata = {"render_modes": RENDER_MODES}  # noqa: RUF012

    def __init__(
        self,
        task: str | Task,
        render_mode: str | None = None,
        max_episode_steps: int | None = None,
        **options: Any,
    ) -> None:
        if max_episode_steps is None:
            max_episode_steps = limit_given_to_make(sys._getframe(1))
        self.task, self.step_limit = task_and_limit(task, max_episode_steps, options)
        self.metadata = self.metadata | {"render_fps": self.task.steps_per_second}
        self.render_mode = render_mode
        self.observation_space, self.action_space = spaces(self.task.body, self.task.n_agents)
        self.world = self.task.world()
        if self.step_limit != self.task.episode_steps:
            self.world.truncate_after(self.step_limit)
        self._viewer = Viewer(self.task, render_mode)
        self._episode_seed: int | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, Info]:
        start = self.task.checked_start(options)
        if seed is not None:
            seed = checked_seed(seed)
            super().reset(seed=seed)
            self._episode_seed = seed & NUMBER_MASK
        elif self._episode_seed is None:
            self._episode_seed = int(self.np_random.integers(NUMBER_MASK))
        else:
            self._episode_seed = successor(self._episode_seed)
        assert self._episode_seed is not None
        first = self.world.reset(self._episode_seed, start)
        if self.render_mode == "human":
            self.render()
        return first

    def step(self, action: Array) -> Transition:
        transition = self.world.step(action)
        if self.render_mode == "human":
            self.render()
        return transition

    @cached_property
    def state_space(self) -> gym.spaces.Box:
        return state_space_of(self.task)

    def state(self) -> Array:
        """The whole world as a float32 vector, for a centralised critic."""
        if self._episode_seed is None:
            raise NotRunningError
        return state_of(self.world)

    def render(self) -> Any:
        if self._episode_seed is None:
            raise NotRunningError
        return self._viewer.render(self.world.snapshot())

    def close(self) -> None:
        self._viewer.close()
        self.world.close()
