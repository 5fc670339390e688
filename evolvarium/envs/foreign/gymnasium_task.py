"""A Gymnasium id as a one-agent task."""

import copy
import math
from collections.abc import Iterator
from functools import cache
from typing import Annotated, Any, Literal

import gymnasium as gym
import numpy as np
from gymnasium.envs.registration import EnvSpec, load_env_creator
from gymnasium.vector.utils import batch_space, concatenate, create_empty_array, iterate
from pydantic import Field, create_model

from evolvarium.core.arrays import Array
from evolvarium.core.errors import InputError
from evolvarium.core.options import Formerly, Whole
from evolvarium.core.policy import Policy
from evolvarium.core.task import MOST_EPISODE_STEPS, Act, InPlacePolicy
from evolvarium.envs.foreign.spaces import AgentSpaces
from evolvarium.envs.foreign.task import Facts, ForeignTask, ForeignWorld, as_reward

STEPS_WITHOUT_A_LIMIT = 1000


class GymnasiumTask(ForeignTask):
    """A Gymnasium environment. Its fitness is its return."""

    n_agents: Whole = Field(1, ge=1, le=1)
    # 0 gives 64-bit seeds, and truncates integer actions.
    adapter_version: Annotated[Literal[0, 1], Formerly(0)] = 1

    @property
    def spec(self) -> EnvSpec:
        return gym.spec(self.name)

    def make(self, **options: Any) -> gym.Env[Any, Any]:
        if "max_episode_steps" in options:
            raise InputError("Give episode_steps, not max_episode_steps among the env_options.")
        spec = copy.copy(self.spec)
        spec.order_enforce = False  # a world never steps before it resets
        return gym.make(spec, self.episode_steps, **{"disable_env_checker": True} | options)

    def inspect(self, env: Any) -> Facts:
        rounds = self.adapter_version > 0
        spaces = AgentSpaces(self.name, env.observation_space, env.action_space, rounds)
        return Facts(spaces, tuple(map(type, _layers(env))))

    def own_code(self) -> tuple[Any, ...]:
        entry = self.spec.entry_point
        return (
            load_env_creator(entry) if isinstance(entry, str) else entry,
            self.spec.kwargs,
            *(wrapper.kwargs for wrapper in self.spec.additional_wrappers),
            *self.facts.classes,
        )

    def own_seed(self, seed: int) -> int:
        return super().own_seed(seed) if self.adapter_version else seed

    def world(self) -> "GymnasiumWorld":
        return GymnasiumWorld(self)

    def act_in_own_env(self, policy: Policy) -> Act:
        return _Driver(self.facts.spaces, policy)

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuild, (self.name, self.model_dump())


def gymnasium_task_class(env_id: str) -> type[GymnasiumTask]:
    steps = gym.spec(env_id).max_episode_steps or -1
    return _with_limit(
        env_id, min(steps, MOST_EPISODE_STEPS) if steps > 0 else STEPS_WITHOUT_A_LIMIT
    )


@cache
def _with_limit(env_id: str, steps: int) -> type[GymnasiumTask]:
    limit = (Whole, Field(steps, ge=1, le=MOST_EPISODE_STEPS))
    return create_model("GymnasiumId", __base__=GymnasiumTask, episode_steps=limit).called(env_id)


def _rebuild(env_id: str, options: dict[str, Any]) -> GymnasiumTask:
    return gymnasium_task_class(env_id)(**options)


def _layers(env: gym.Env[Any, Any]) -> Iterator[gym.Env[Any, Any]]:
    yield env
    if isinstance(env, gym.Wrapper):
        yield from _layers(env.env)


class GymnasiumWorld(ForeignWorld):
    def begin(self, seed: int, start: Array) -> Array:
        return self.spaces.readings(self.env.reset(seed=self.task.own_seed(seed))[0])

    def advance(self, action: Array) -> tuple[Array, list[float], bool]:
        own = self.spaces.own_action(action[0])
        observation, reward, terminated, self.truncated, _ = self.env.step(own)
        return self.spaces.readings(observation), [as_reward(reward)], terminated

    def episode_outcome_in_place(
        self, policy: InPlacePolicy, seed: int, start: Array
    ) -> list[float]:
        """Checks, copies and `info` would cost as much as a small env's own step."""
        observation = np.ascontiguousarray(self.reset(seed, start)[0])
        (action,), act = policy.act_in_place(observation)
        step, own_action, readings = self.env.step, self.spaces.own_action, self.spaces.readings
        box_shape = self.spaces.observed.shape if self.spaces.is_box else None
        place = observation.reshape(box_shape or observation.shape)
        total, steps, limit = 0.0, 0, self.task.episode_steps
        while self.running:
            seen, reward, terminated, truncated, _ = step(own_action(action))
            is_as_declared = type(seen) is np.ndarray and seen.shape == box_shape
            place[...] = seen if is_as_declared else readings(seen).reshape(place.shape)
            reward = reward if type(reward) is float else as_reward(reward)
            total, steps = total + reward, steps + 1
            if terminated or truncated or steps >= limit or not (math.isfinite(reward) and act()):
                self.running = False
                self.check_finite(observation, reward, seed, steps)
        return [total, steps]


class _Driver:
    """Takes the env's observation, or a batch of them as its vector env gives it."""

    def __init__(self, spaces: AgentSpaces, policy: Policy) -> None:
        self._spaces, self._policy = spaces, policy

    def __call__(self, observation: Any) -> Any:
        observed, moved = self._spaces.observed, self._spaces.moved
        count = _batch_size(observed, observation)
        if count is None:
            return self._actions([observation])[0]
        actions = self._actions(list(iterate(batch_space(observed, count), observation)))
        batch: Any = create_empty_array(moved, count)
        return concatenate(moved, actions, batch)

    def _actions(self, observations: list[Any]) -> list[Any]:
        readings = np.concatenate([self._spaces.readings(one) for one in observations])
        return self._spaces.own_actions(self._policy.act(readings), len(readings))


def _batch_size(space: gym.Space[Any], observation: Any) -> int | None:
    if isinstance(space, gym.spaces.Dict | gym.spaces.Tuple):
        first: Any = next(iter(space.keys())) if isinstance(space, gym.spaces.Dict) else 0
        try:
            return _batch_size(space[first], observation[first])
        except (TypeError, LookupError):  # `readings` says what is wrong with it
            return None
    if space.shape is None or isinstance(observation, tuple):
        return None
    return len(observation) if np.ndim(observation) == len(space.shape) + 1 else None
