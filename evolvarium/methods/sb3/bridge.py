"""What users call to train with SB3 themselves, and to bring the result back."""

from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from gymnasium import spaces

from evolvarium.core.arrays import Array
from evolvarium.core.errors import InputError, unknown
from evolvarium.core.extras import require_extra
from evolvarium.core.task import Task
from evolvarium.envs.adapters.vector_env import vector_env
from evolvarium.envs.catalogue import make_task
from evolvarium.envs.foreign.spaces import AgentSpaces
from evolvarium.training.budget import Budget
from evolvarium.training.catalogue import METHODS
from evolvarium.training.champion import TrainedPolicy
from evolvarium.training.settings import Settings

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
    """Make a task a Stable-Baselines3 `VecEnv`, on which a model learns to be one agent.

    Args:
        task: a task or its name.
        num_envs: how many worlds run side by side.
        reward: "team" gives each agent the team's, and "own" its own.
        seed: for the first reset.
        render_mode: None, "rgb_array" or "human".
        **task_options: such as `n_agents`.

    Returns:
        A `VecEnv` with a slot for each agent of each world.

    Raises:
        InputError: an argument is wrong, or the `rl` extra is not installed.
    """
    require_extra("rl")
    from evolvarium.envs.adapters.sb3_env import AgentVecEnv
    from evolvarium.methods.sb3.origin import remember_task

    if reward not in ("team", "own"):
        raise InputError(unknown("reward", reward, ("team", "own")))
    task = make_task(task, **task_options)
    env = AgentVecEnv(task, vector_env(task, num_envs, render_mode), reward)
    env.seed(seed)
    remember_task(env, task)
    return env


def from_sb3(
    model: Any, task: str | Task | None = None, normaliser: Any = None, **task_options: Any
) -> TrainedPolicy:
    """Turn a Stable-Baselines3 model into plain weights, to save and to run compiled.

    Args:
        model: it controls one agent with a tanh or ReLU perceptron, perhaps behind an LSTM.
        task: a task or its name; by default that of the model's env.
        normaliser: its `VecNormalize`; by default that env's. False says that there was none.
        **task_options: such as `n_agents`.

    Returns:
        A policy that needs neither Stable-Baselines3 nor torch.

    Raises:
        InputError: the model does not fit the task, or the result would act otherwise than
            `model.predict`. `SB3Policy` takes any network.
    """
    require_extra("rl")
    from evolvarium.methods.sb3 import agreement, export, origin

    reference = SB3Policy(model, normaliser)
    task = origin.task_of(model, task, task_options)
    origin.check_fit(model, task)
    weights = export.export(model, task.body, reference.normaliser)
    own = AgentSpaces("The model", model.observation_space, model.action_space)
    if not agreement.act_alike(weights, reference, own):
        export.refuse("a network that computes more than its chain of layers")
    method = METHODS["sb3"]()
    return TrainedPolicy(
        Settings(method, task, model.seed or 0, Budget()), method.decoder(task).dump(weights)
    )


class SB3Policy:
    """Any SB3 model as a policy, through its own `predict`: one agent's, or a whole team's.

    Like every `Policy`, it maps [agent, sensor] to [agent, actuator] within [-1, 1].

    Args:
        model: a Stable-Baselines3 model. It acts deterministically.
        normaliser: as for `from_sb3`.

    Raises:
        InputError: the model needs a normaliser, or observes what no task gives.
    """

    def __init__(self, model: Any, normaliser: Any = None) -> None:
        require_extra("rl")
        from evolvarium.methods.sb3 import origin

        origin.check_model(model)
        self._model = model
        self.normaliser = origin.normaliser_of(model, normaliser)
        self.reset()

    def reset(self) -> None:
        self._memory = None

    def act(self, observation: Array) -> Array:
        batch = self._own_observations(np.asarray(observation))
        if self.normaliser is not None:
            batch = self.normaliser.normalize_obs(batch)
        actions, self._memory = self._model.predict(batch, self._memory, deterministic=True)
        return _as_actuators(self._model.action_space, actions).reshape(len(observation), -1)

    def _own_observations(self, readings: Array) -> Any:
        seen, size = self._model.observation_space, spaces.flatdim(self._model.observation_space)
        if size not in (readings.size, readings.shape[-1]):
            raise InputError(
                f"The model takes observations of shape {seen.shape or (size,)}, "
                f"not {readings.shape}."
            )
        if isinstance(seen, spaces.Box):
            return readings.reshape(-1, *seen.shape)
        own = [spaces.unflatten(seen, row) for row in readings.reshape(-1, size)]
        if isinstance(seen, spaces.Dict):
            return {key: np.array([one[key] for one in own]) for key in seen}
        return np.array(own)


def _as_actuators(moved: spaces.Space[Any], actions: Array) -> Array:
    if not isinstance(moved, spaces.Box):
        return np.array([spaces.flatten(moved, one.astype(int)) for one in actions], "f") * 2 - 1
    low, high = moved.low.astype(float), moved.high.astype(float)
    return ((2 * actions - (low + high)) / np.where(high > low, high - low, np.inf)).astype("f")
