"""What users call to train with SB3 themselves, and to bring the result back."""

import math
from typing import TYPE_CHECKING, Any, Literal

import gymnasium as gym
import numpy as np

from evolvarium.core.arrays import Array
from evolvarium.core.errors import InputError, unknown
from evolvarium.core.extras import require_extra
from evolvarium.core.task import Task
from evolvarium.envs.adapters.vector_env import vector_env
from evolvarium.envs.catalogue import make_task
from evolvarium.training.budget import Budget
from evolvarium.training.catalogue import METHODS
from evolvarium.training.champion import TrainedPolicy
from evolvarium.training.settings import Settings, fastest_task

if TYPE_CHECKING:
    from evolvarium.envs.adapters.sb3_env import AgentVecEnv


def sb3_env(
    task: str | Task,
    num_envs: int = 1,
    *,
    reward: Literal["team", "own"] = "team",
    seed: int | None = None,
    render_mode: str | None = None,
    **task_options: Any,
) -> "AgentVecEnv":
    """`num_envs` worlds as an SB3 `VecEnv` with one slot per agent."""
    require_extra("rl")
    from evolvarium.envs.adapters.sb3_env import AgentVecEnv

    if reward not in ("team", "own"):
        raise InputError(unknown("reward", reward, ("team", "own")))
    task = make_task(task, **task_options)
    env = AgentVecEnv(task, vector_env(task, num_envs, render_mode), reward)
    env.seed(seed)
    return env


def from_sb3(
    model: Any, task: str | Task, normaliser: Any = None, **task_options: Any
) -> TrainedPolicy:
    """A PPO, A2C, SAC or RecurrentPPO model as plain weights, to save and to run compiled.

    `normaliser` is its `VecNormalize`; by default, the one that the model's environment has.
    """
    require_extra("rl")
    from evolvarium.methods.sb3.export import export

    _check_actions(model)
    task = fastest_task(task, **task_options)
    sizes = math.prod(model.observation_space.shape), math.prod(model.action_space.shape)
    if sizes != (len(task.body.sensors), len(task.body.actuators)):
        raise InputError(
            f"The model maps {sizes[0]} values to {sizes[1]}, unlike one agent of '{task.name}'. "
            "Train on evolvarium.sb3_env for a shared policy, or use evolvarium.SB3Policy(model)."
        )
    method = METHODS["sb3"]()
    policy = export(model, task.body, normaliser or model.get_vec_normalize_env())
    return TrainedPolicy(
        Settings(method, task, model.seed or 0, Budget()), method.decoder(task).dump(policy)
    )


class SB3Policy:
    """Any SB3 model as a policy, through its own `predict`: one agent's, or a whole team's."""

    def __init__(self, model: Any, normaliser: Any = None) -> None:
        _check_actions(model)
        self._model = model
        self._normaliser = normaliser or model.get_vec_normalize_env()
        self.reset()

    def reset(self) -> None:
        self._memory = None

    def act(self, observation: Array) -> Array:
        shape = self._model.observation_space.shape
        if len(shape) > 1 and shape[0] > 1 and np.shape(observation) != shape:
            raise InputError(
                f"The model takes observations of shape {shape}, not {np.shape(observation)}."
            )
        batch = np.reshape(observation, (-1, *shape))
        if self._normaliser is not None:
            batch = self._normaliser.normalize_obs(batch)
        action, self._memory = self._model.predict(batch, self._memory, deterministic=True)
        return action.reshape(len(observation), -1)


def _check_actions(model: Any) -> None:
    space = model.action_space
    if not (
        isinstance(space, gym.spaces.Box) and (space.low == -1).all() and (space.high == 1).all()
    ):
        raise InputError(
            f"The model acts in {space}, not in [-1, 1]. Train it on evolvarium.sb3_env."
        )
