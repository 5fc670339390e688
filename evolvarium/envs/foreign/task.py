"""What the tasks of all foreign envs share."""

import contextlib
from abc import abstractmethod
from functools import cached_property
from typing import Any, NamedTuple, Self

import gymnasium as gym
import numpy as np
from pydantic import Field, JsonValue

from evolvarium.core.arrays import Array
from evolvarium.core.body import Body
from evolvarium.core.errors import InputError, brief
from evolvarium.core.options import Whole
from evolvarium.core.python_world import PythonWorld
from evolvarium.core.seeds import narrowed
from evolvarium.core.task import Scene, Task
from evolvarium.core.transitions import Snapshot
from evolvarium.envs.foreign.spaces import AgentSpaces

DRAWING = {"render_mode": "rgb_array"}


class Facts(NamedTuple):
    """What is learnt by making the env."""

    spaces: AgentSpaces
    classes: tuple[type, ...]  # of the env and its wrappers
    agents: tuple[Any, ...] = ()
    can_draw: bool = False


class ForeignTask(Task):
    validation_sets = 8
    resets_fully = False  # some wrappers keep running statistics

    episodes: Whole = Field(1, ge=1, le=1000)
    env_options: dict[str, JsonValue] = {}  # noqa: RUF012

    @abstractmethod
    def make(self, **options: Any) -> Any:
        """A new env."""

    @abstractmethod
    def inspect(self, env: Any) -> Facts: ...

    @abstractmethod
    def own_code(self) -> tuple[Any, ...]:
        """The user's objects that decide how the task behaves."""

    @cached_property
    def facts(self) -> Facts:
        try:
            env = self.make(**self.env_options)
        except (gym.error.Error, ImportError, TypeError) as error:
            raise InputError(f"Cannot make {self.name}: {error}") from None
        facts = self.inspect(env)
        offers_frames = "rgb_array" in getattr(env, "metadata", {}).get("render_modes", ())
        env.close()
        if offers_frames:
            with contextlib.suppress(Exception):  # it may take no `render_mode`, or lack a library
                self.make(**self.env_options | DRAWING).close()
                return facts._replace(can_draw=True)
        return facts

    def __copy__(self) -> Self:
        """A copy finds its env as it is now."""
        copy = super().__copy__()
        vars(copy).pop("facts", None)
        return copy

    @property
    def body(self) -> Body:
        return self.facts.spaces.body

    @property
    def trials(self) -> list[dict[str, Any]]:
        return [{}] * self.episodes

    def own_seed(self, seed: int) -> int:
        return narrowed(seed)

    def scene(self) -> Scene | None:
        return OwnFrames() if self.facts.can_draw else None

    @classmethod
    def _explain(cls, problem: Any) -> str:
        if problem["type"] == "invalid-json-value":
            return (
                f"env_options are stored with a run, so they must be JSON, unlike "
                f"{brief(problem['input'])}. Give that where the env is registered or made."
            )
        return super()._explain(problem)


class ForeignWorld(PythonWorld):
    task: ForeignTask

    def __init__(self, task: ForeignTask) -> None:
        super().__init__(task)
        self.spaces = task.facts.spaces
        self.env = task.make(**(DRAWING if task.facts.can_draw else {}) | task.env_options)
        self.truncated = False

    def cut_short(self) -> bool:
        return bool(self.truncated)

    def snapshot(self) -> Snapshot:
        return {"frame": self.env.render()}

    def close(self) -> None:
        self.env.close()


def as_reward(reward: Any) -> float:
    """Many envs give an array of one number."""
    return float(reward.item() if isinstance(reward, np.ndarray) else reward)


class OwnFrames:
    def draw(self, snapshot: Snapshot) -> Array:
        return np.asarray(snapshot["frame"])
