"""Any task as a PettingZoo parallel environment, in which each agent gets its own reward."""

import warnings
from functools import cached_property
from typing import Any

import gymnasium as gym
import numpy as np
from pettingzoo import ParallelEnv

from evolvarium.core.arrays import Array
from evolvarium.core.errors import InputError, unknown
from evolvarium.core.task import Task
from evolvarium.core.transitions import Info, NotRunningError, as_actions
from evolvarium.envs.adapters.gymnasium_env import NoStateError, TaskEnv, spaces


class NumericInfo(dict[str, Any]):
    """An info that lists only its numbers, since TorchRL makes a tensor of each item.

    "violation", a name or None, is there for whoever asks for it.
    """

    violation: str | None = None

    def __missing__(self, key: str) -> str | None:
        if key != "violation":
            raise KeyError(key)
        return self.violation

    def __contains__(self, key: object) -> bool:
        return key == "violation" or super().__contains__(key)

    def get(self, key: str, default: Any = None, /) -> Any:
        return self[key] if key in self else default

    def copy(self) -> "NumericInfo":
        twin = NumericInfo(self)
        twin.violation = self.violation
        return twin


class ParallelTaskEnv(ParallelEnv):
    def __init__(self, env: TaskEnv) -> None:
        self._env = env
        self.task = env.task
        self.metadata = env.metadata | {"name": self.task.name, "is_parallelizable": True}
        self.render_mode = env.render_mode
        self.possible_agents = [f"agent_{index}" for index in range(self.task.n_agents)]
        self.agents: list[str] = []
        own = {agent: spaces(self.task.body) for agent in self.possible_agents}
        self.observation_spaces = {agent: own[agent][0] for agent in own}
        self.action_spaces = {agent: own[agent][1] for agent in own}
        self._observation: Array | None = None

    def observation_space(self, agent: str) -> gym.spaces.Box:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> gym.spaces.Box:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Array], dict[str, Info]]:
        known, options = self.task.reset_options, options or {}
        for key in options.keys() - known:
            # No error, because PettingZoo's own API test passes one.
            warnings.warn(unknown("reset option", key, known), stacklevel=2)
        options = {key: options[key] for key in known if key in options}
        self._observation, info = self._env.reset(seed=seed, options=options)
        self.agents = list(self.possible_agents)
        return self._each(self._observation.copy()), self._infos(info)

    def step(self, actions: dict[str, Any]) -> tuple[dict[str, Any], ...]:
        if not self.agents:
            raise NotRunningError
        if not isinstance(actions, dict) or actions.keys() != set(self.agents):
            raise InputError(f"step() takes a dict with an action for each of {self.agents}.")
        shape = self._env.world.action_shape[1:]
        joint = np.array([as_actions(actions[agent], shape) for agent in self.agents])
        self._observation, _, terminated, truncated, info = self._env.step(joint)
        if terminated or truncated:
            self.agents = []
        return (
            self._each(self._observation.copy()),
            self._each(info["rewards"].tolist()),
            dict.fromkeys(self.possible_agents, terminated),
            dict.fromkeys(self.possible_agents, truncated),
            self._infos(info),
        )

    @cached_property
    def state_space(self) -> gym.Space[Array]:
        try:
            return self._env.state_space
        except NoStateError:
            return self._env.observation_space

    def state(self) -> Array:
        """The global state or, of a world that gives none, all agents' observations."""
        try:
            return self._env.state()
        except NoStateError:
            assert self._observation is not None
            return self._observation.copy()

    def render(self) -> Any:
        return self._env.render()

    def close(self) -> None:
        self._env.close()

    def _each(self, values: Any) -> dict[str, Any]:
        return dict(zip(self.possible_agents, values, strict=True))

    def _infos(self, info: Info) -> dict[str, Info]:
        shared = NumericInfo(info)
        del shared["rewards"]
        shared.violation = shared.pop("violation", None)
        return {agent: shared.copy() for agent in self.possible_agents}


def parallel_env(
    task: str | Task, render_mode: str | None = None, **options: Any
) -> ParallelTaskEnv:
    """Make a task a PettingZoo `ParallelEnv`, in which each agent gets its own reward.

    Args:
        task: a task or its name.
        render_mode: None, "rgb_array" or "human".
        **options: the task's, such as `n_agents`.

    Returns:
        The env, with agents "agent_0", "agent_1" and so on.

    Raises:
        InputError: the task, the mode or an option is wrong.
    """
    return ParallelTaskEnv(TaskEnv(task, render_mode, **options))
