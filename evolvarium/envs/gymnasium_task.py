"""A Gymnasium id with Box observations and Box or Discrete actions, as a one-agent task."""

import json
from functools import cache
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from pydantic import Field, JsonValue, create_model

from evolvarium.core.arrays import Array
from evolvarium.core.body import Actuator, Body, Sensor
from evolvarium.core.errors import InputError
from evolvarium.core.options import Whole
from evolvarium.core.python_world import PythonWorld
from evolvarium.core.task import MOST_EPISODE_STEPS, Scene, Task
from evolvarium.core.transitions import Snapshot

MOST_PORTS = 4096
STEPS_WITHOUT_A_LIMIT = 1000


class GymnasiumTask(Task):
    """A Gymnasium environment. Its fitness is its return."""

    validation_sets = 8

    n_agents: Whole = Field(1, ge=1, le=1)
    episodes: Whole = Field(1, ge=1, le=1000)
    env_options: dict[str, JsonValue] = {}  # noqa: RUF012

    @property
    def _facts(self) -> "_Facts":
        return _probe(self.name, json.dumps(self.env_options, sort_keys=True))

    @property
    def body(self) -> Body:
        return self._facts.body

    @property
    def trials(self) -> list[dict[str, Any]]:
        return [{}] * self.episodes

    def world(self) -> "GymnasiumWorld":
        drawing = {"render_mode": "rgb_array"} if self._facts.can_draw else {}
        options: dict[str, Any] = drawing | self.env_options
        return GymnasiumWorld(self, gym.make(self.name, self.episode_steps, True, **options))

    def scene(self) -> Scene | None:
        return OwnFrames() if self._facts.can_draw else None

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuild, (self.name, self.model_dump())


@cache
def gymnasium_task_class(env_id: str) -> type[GymnasiumTask]:
    steps = gym.spec(env_id).max_episode_steps or STEPS_WITHOUT_A_LIMIT
    own_limit = (Whole, Field(steps, ge=1, le=MOST_EPISODE_STEPS))
    return create_model("GymnasiumId", __base__=GymnasiumTask, episode_steps=own_limit).called(
        env_id
    )


def _rebuild(env_id: str, options: dict[str, Any]) -> GymnasiumTask:
    return gymnasium_task_class(env_id)(**options)


class _Facts(NamedTuple):
    body: Body
    can_draw: bool


@cache
def _probe(env_id: str, options: str) -> _Facts:
    try:
        env = gym.make(env_id, **json.loads(options))
    except (gym.error.Error, ImportError, TypeError) as error:
        raise InputError(f"Gymnasium cannot make {env_id}: {error}") from None
    with env:
        seen, moved = env.observation_space, env.action_space
        can_draw = "rgb_array" in env.metadata.get("render_modes", ())
    if not isinstance(seen, gym.spaces.Box):
        raise InputError(f"{env_id} observes {seen}, but a task needs Box observations.")
    if not (
        isinstance(moved, gym.spaces.Discrete)
        or (isinstance(moved, gym.spaces.Box) and moved.is_bounded())
    ):
        raise InputError(
            f"{env_id} acts in {moved}, but a task needs Discrete or bounded Box actions."
        )
    if max(gym.spaces.flatdim(seen), gym.spaces.flatdim(moved)) > MOST_PORTS:
        raise InputError(f"{env_id} has more than {MOST_PORTS} observed or action values.")
    bounds = zip(seen.low.ravel().tolist(), seen.high.ravel().tolist(), strict=True)
    sensors = tuple(Sensor(f"observation {at}", *bound) for at, bound in enumerate(bounds))
    actuators = tuple(Actuator(f"action {at}") for at in range(gym.spaces.flatdim(moved)))
    return _Facts(Body(sensors, actuators), can_draw)


class GymnasiumWorld(PythonWorld):
    """Box actions are stretched from [-1, 1]. Discrete ones each have an actuator; highest wins."""

    def __init__(self, task: Task, env: gym.Env[Any, Any]) -> None:
        super().__init__(task)
        self._env = env
        self._space: Any = env.action_space
        self._truncated = False

    def begin(self, seed: int, start: Array) -> Array:
        return np.reshape(self._env.reset(seed=seed)[0], (1, -1))

    def advance(self, action: Array) -> tuple[Array, list[float], bool]:
        space = self._space
        if isinstance(space, gym.spaces.Discrete):
            own = int(space.start + action.argmax())
        else:
            own = space.low + (action.reshape(space.shape) + 1) / 2 * (space.high - space.low)
            own = np.clip(own, space.low, space.high).astype(space.dtype)
        observation, reward, terminated, self._truncated, _ = self._env.step(own)
        return np.reshape(observation, (1, -1)), [float(reward)], terminated

    def cut_short(self) -> bool:
        return bool(self._truncated)

    def snapshot(self) -> Snapshot:
        return {"frame": self._env.render()}

    def close(self) -> None:
        self._env.close()


class OwnFrames:
    def draw(self, snapshot: Snapshot) -> Array:
        return np.asarray(snapshot["frame"])
