"""A task as an SB3 `VecEnv` with one slot per agent, so that all agents share one policy."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from gymnasium.vector import VectorEnv
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices

from evolvarium.core.arrays import Array
from evolvarium.core.errors import InputError, brief, unknown
from evolvarium.core.task import Task
from evolvarium.core.transitions import as_actions
from evolvarium.envs.adapters.gymnasium_env import spaces

OF_EACH_WORLD = ("render", "state")  # methods of the vector env that give one result for each world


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
        self._has_begun = False
        self.observation_space, self.action_space = spaces(task.body)
        self.num_envs = worlds.num_envs * task.n_agents
        super().__init__(self.num_envs, self.observation_space, self.action_space)
        self._returns = np.zeros(self.num_envs)
        self._lengths = np.zeros(self.num_envs, np.int64)
        self._recent_infos: list[list[Any]] = [[None] * self.num_envs for _ in range(2)]

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        self._world_seed = seed
        return [
            None if seed is None else seed + slot // self.task.n_agents
            for slot in range(self.num_envs)
        ]

    def set_options(self, options: list[dict[str, Any]] | dict[str, Any] | None = None) -> None:
        """For the next `reset`: one dict, or one for each slot. A world's slots must agree."""
        if isinstance(options, dict) or options is None:
            self.task.checked_start(options)
        elif len(options) != self.num_envs:
            raise InputError(
                f"Give one dict of options, or one for each of the {self.num_envs} slots, "
                f"not {len(options)}."
            )
        else:
            starts = [self.task.checked_start(each).tobytes() for each in options]
            for slot, start in enumerate(starts):
                if start != starts[first := slot - slot % self.task.n_agents]:
                    raise InputError(
                        f"Slots {first} and {slot} are agents of one world, so they need the same "
                        f"options, not {brief(options[first])} and {brief(options[slot])}."
                    )
        super().set_options(options)

    def reset(self) -> Array:
        options, seed = self._options[:: self.task.n_agents], self._world_seed
        if all(each is options[0] or not (each or options[0]) for each in options):
            observations, _ = self.worlds.reset(seed=seed, options=options[0] or None)
        else:
            if not self._has_begun:
                self.worlds.reset(seed=seed)  # a mask needs worlds that have begun
            for world, own in enumerate(options):
                only_this = {"reset_mask": np.arange(len(options)) == world}
                observations, _ = self.worlds.reset(seed=seed, options=(own or {}) | only_this)
        self._world_seed, self._has_begun = None, True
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
        infos = self._new_infos()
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

    def _new_infos(self) -> list[dict[str, Any]]:
        """Each frees one from two steps ago, or so many would set off the garbage collector."""
        self._recent_infos.reverse()
        infos = self._recent_infos[0]
        for slot in range(self.num_envs):
            infos[slot] = {"TimeLimit.truncated": False}
        return infos.copy()

    def get_images(self) -> Sequence[Array | None]:
        frames: Any = self.worlds.render()
        return list(frames or ())

    def render(self, mode: str | None = None) -> Array | None:
        return super().render(mode) if self.render_mode == "rgb_array" else None

    def close(self) -> None:
        self.worlds.close()

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """The task, one of its options, or what a Gymnasium env says of itself."""
        attributes = dict(self.task) | {
            "task": self.task,
            "observation_space": self.observation_space,
            "action_space": self.action_space,
            "render_mode": self.render_mode,
            "metadata": self.worlds.metadata,
            "spec": None,
        }
        if attr_name not in attributes:
            raise AttributeError(unknown("attribute of a slot", attr_name, attributes))
        return [attributes[attr_name] for _ in self._worlds_of(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise InputError(
            f"Cannot set {brief(attr_name)}: all slots share one task, whose options are fixed. "
            "Give options to evolvarium.sb3_env, and hand the new env to model.set_env."
        )

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        """A slot answers for its world. What would change a world is refused."""
        if method_name == "get_wrapper_attr":
            return self.get_attr(args[0], indices)
        if method_name not in OF_EACH_WORLD:
            known = ("get_wrapper_attr", *OF_EACH_WORLD)
            raise InputError(unknown("method of a slot", method_name, known))
        results = getattr(self.worlds, method_name)(*args, **kwargs)
        return [None if results is None else results[world] for world in self._worlds_of(indices)]

    def _worlds_of(self, indices: VecEnvIndices) -> list[int]:
        slots = range(self.num_envs)
        return [slots[index] // self.task.n_agents for index in self._get_indices(indices)]

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        """Slots report finished episodes as SB3's `Monitor` does."""
        return [wrapper_class.__name__ == "Monitor" for _ in self._get_indices(indices)]
