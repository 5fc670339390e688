"""A task as an SB3 `VecEnv` with one slot per agent, so that all agents share one policy."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from gymnasium.vector import VectorEnv
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices

from evolvarium.core.arrays import Array
from evolvarium.core.task import Task
from evolvarium.core.transitions import as_actions
from evolvarium.envs.adapters.gymnasium_env import spaces


class AgentVecEnv(VecEnv):
    """Slot `world * n_agents + agent`. SB3 counts a timestep for every slot."""

    def __init__(
        self, task: Task, worlds: VectorEnv[Any, Any, Any], reward: Literal["team", "own"]
    ) -> None:
        self.task, self.worlds = task, worlds
        self.render_mode = worlds.render_mode
        self._rewards_team = reward == "team"
        self._world_seed: int | None = None
        self._actions: Array = np.empty(0)
        super().__init__(worlds.num_envs * task.n_agents, *spaces(task.body))
        self._returns = np.zeros(self.num_envs)
        self._lengths = np.zeros(self.num_envs, np.int64)

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        self._world_seed = seed
        return [
            None if seed is None else seed + slot // self.task.n_agents
            for slot in range(self.num_envs)
        ]

    def reset(self) -> Array:
        observations, _ = self.worlds.reset(seed=self._world_seed, options=self._options[0] or None)
        self._world_seed = None
        self._reset_options()
        self._returns[:] = self._lengths[:] = 0
        return observations.reshape(self.num_envs, -1)

    def step_async(self, actions: Array) -> None:
        self._actions = as_actions(actions, (self.num_envs, len(self.task.body.actuators)))

    def step_wait(self) -> tuple[Array, Array, Array, list[dict[str, Any]]]:
        n_agents = self.task.n_agents
        joint = self._actions.reshape(self.worlds.num_envs, n_agents, -1)
        observations, team_reward, terminated, truncated, info = self.worlds.step(joint)
        rewards = team_reward.repeat(n_agents) if self._rewards_team else info["rewards"].ravel()
        self._returns += rewards
        self._lengths += 1
        ended = terminated | truncated
        done = ended.repeat(n_agents)
        infos: list[dict[str, Any]] = [{"TimeLimit.truncated": False} for _ in range(self.num_envs)]
        if ended.any():
            for slot in np.flatnonzero(done):
                world, agent = divmod(slot, n_agents)
                infos[slot] = {
                    "terminal_observation": observations[world, agent].copy(),
                    "TimeLimit.truncated": not terminated[world],
                    "episode": {"r": float(self._returns[slot]), "l": int(self._lengths[slot])},
                    "fitness": float(info["fitness"][world]),
                    "violation": info["violation"][world],
                }
            self._returns[done] = self._lengths[done] = 0
            observations, _ = self.worlds.reset(options={"reset_mask": ended})
        return observations.reshape(self.num_envs, -1), rewards.astype(np.float32), done, infos

    def get_images(self) -> Sequence[Array | None]:
        frames: Any = self.worlds.render()
        return list(frames or ())

    def render(self, mode: str | None = None) -> Array | None:
        return super().render(mode) if self.render_mode == "rgb_array" else None

    def close(self) -> None:
        self.worlds.close()

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self.worlds, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        setattr(self.worlds, attr_name, value)

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        """All slots lie in one vector environment, whose method is called once."""
        result = getattr(self.worlds, method_name)(*args, **kwargs)
        return [result for _ in self._get_indices(indices)]

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        """Slots report finished episodes as SB3's `Monitor` does."""
        return [wrapper_class.__name__ == "Monitor" for _ in self._get_indices(indices)]
