"""What an SB3 model tells of where it was trained: its normaliser, its wrappers and its task."""

import os
import re
from collections.abc import Iterator
from typing import Any

import gymnasium as gym
import numpy as np
from scipy.special import ndtr
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.off_policy_algorithm import OffPolicyAlgorithm
from stable_baselines3.common.preprocessing import is_image_space
from stable_baselines3.common.vec_env import VecEnvWrapper, VecNormalize

from evolvarium.core.errors import InputError, brief
from evolvarium.core.task import Task
from evolvarium.envs.catalogue import make_task, task_class
from evolvarium.envs.foreign.gymnasium_task import GymnasiumTask
from evolvarium.envs.foreign.task import ForeignTask
from evolvarium.training.settings import fastest_task

NEGLIGIBLE_CHANCE = 1e-3
HOW_TO_NORMALISE = (
    "Pass the one that was saved beside it, as `normaliser=VecNormalize.load(path, env)`, or "
    "`normaliser=False` if its observations were not normalised."
)


def check_model(model: Any) -> None:
    if isinstance(model, str | os.PathLike):
        raise InputError(
            f"{brief(os.fspath(model))} is a path. Opening an SB3 file can run code, so Evolvarium "
            "never does. If you trust it, pass `PPO.load(path)`, or the like for its algorithm."
        )
    if not isinstance(model, BaseAlgorithm):
        raise InputError(f"The model must be an SB3 algorithm, such as PPO, not {brief(model)}.")
    if any(map(is_image_space, _parts(model.observation_space))):
        raise InputError("The model observes images, which Evolvarium's policies do not take.")
    env = model.get_env()
    while isinstance(env, VecEnvWrapper):
        if env.observation_space != env.venv.observation_space:
            raise InputError(f"The model sees through {type(env).__name__}, which a task lacks.")
        env = env.venv


def normaliser_of(model: Any, given: Any) -> VecNormalize | None:
    """A saved model leaves its `VecNormalize` behind, and would act wrongly without it."""
    if given is False:
        return None
    if given is not None and not isinstance(given, VecNormalize):
        raise InputError(f"{brief(given)} is no VecNormalize. {HOW_TO_NORMALISE}")
    normaliser = given or model.get_vec_normalize_env()
    if normaliser is not None:
        if normaliser.observation_space != model.observation_space:
            raise InputError("The normaliser belongs to other observations than the model's.")
    elif isinstance(model, OffPolicyAlgorithm):
        if model.get_env() is None and _may_be_normalised(model._last_obs, model.observation_space):
            raise InputError(
                f"A saved {type(model).__name__} model does not say whether it was trained with "
                f"VecNormalize, and this one may have been. {HOW_TO_NORMALISE}"
            )
    elif model._last_original_obs is not None:
        raise InputError(f"The model was trained with a VecNormalize. {HOW_TO_NORMALISE}")
    return normaliser


def _may_be_normalised(last: Any, space: gym.Space[Any]) -> bool:
    """Normalised values are float32, and spread round zero whatever the space's bounds."""
    if last is None:
        return False
    if isinstance(space, gym.spaces.Dict):
        return any(_may_be_normalised(last[key], part) for key, part in space.items())
    if not isinstance(space, gym.spaces.Box) or last.dtype != np.float32:
        return False
    if (last < space.low).any() or (last > space.high).any():
        return True
    return bool(np.prod(ndtr(space.high) - ndtr(space.low)) > NEGLIGIBLE_CHANCE)


def _parts(space: gym.Space[Any]) -> Iterator[gym.Space[Any]]:
    yield from space.values() if isinstance(space, gym.spaces.Dict) else [space]


def remember_task(env: Any, task: Task) -> None:
    """On the space, which is all that a saved model keeps of its env."""
    env.observation_space.evolvarium_task = task.name, task.model_dump()


def task_of(model: Any, task: str | Task | None, options: dict[str, Any]) -> Task:
    """The task that is named, or else the model's, with the options that the model met there."""
    name, met = _trained_on(model)
    if task is None and name is None:
        raise InputError("Name the task: the model does not say which one it was trained on.")
    task = name if task is None else task
    assert task is not None
    if isinstance(task, str) and task_class(task).name == name:
        return make_task(task, **met | options)
    return fastest_task(task, **options)


def _trained_on(model: Any) -> tuple[str | None, dict[str, Any]]:
    env = model.get_env()
    space = (model if env is None else env.unwrapped).observation_space
    if env is None or hasattr(space, "evolvarium_task"):
        return getattr(space, "evolvarium_task", (None, {}))
    spec = env.get_attr("spec", 0)[0] if env.has_attr("spec") else None
    if spec is None or spec.id not in gym.registry:
        return None, {}
    if spec.namespace == "evolvarium":
        own = env.get_attr("task", 0)[0]
        return own.name, own.model_dump()
    usual = gym.spec(spec.id).kwargs
    changed = {
        key: value
        for key, value in spec.kwargs.items()
        if key != "render_mode" and (key not in usual or _content(value) != _content(usual[key]))
    }
    limit = {"episode_steps": spec.max_episode_steps} if spec.max_episode_steps else {}
    return spec.id, {"env_options": changed} | limit


def _content(value: Any) -> str:
    """`gym.make` copies what is registered, and most classes' copies compare as unequal."""
    return re.sub(r" at 0x\w+", "", repr(value))


def check_fit(model: Any, task: Task) -> None:
    """The model must have the env's own spaces, or flat ones like those of `sb3_env`."""
    seen, moved, body = model.observation_space, model.action_space, task.body
    sizes = gym.spaces.flatdim(seen), gym.spaces.flatdim(moved)
    if sizes != (len(body.sensors), len(body.actuators)):
        raise InputError(
            f"The model maps {sizes[0]} values to {sizes[1]}, unlike one agent of '{task.name}'. "
            "Train on evolvarium.sb3_env for a shared policy, or use evolvarium.SB3Policy(model)."
        )
    own = task.facts.spaces if isinstance(task, ForeignTask) else None
    sees_as_env, moves_as_env = own and seen == own.observed, own and moved == own.moved
    bounds = np.array([[sensor.low, sensor.high] for sensor in body.sensors], "f").T
    if not (sees_as_env or _spans(seen, *bounds)):
        raise InputError(f"The model observes {brief(seen)}, unlike an agent of '{task.name}'.")
    if not (moves_as_env or _spans(moved, -1, 1)):
        raise InputError(f"The model acts in {brief(moved)}, unlike an agent of '{task.name}'.")
    if isinstance(task, GymnasiumTask) and model.get_env() is not None:
        # A wrapper that changes a space is taken to flatten or rescale it, as a task does.
        for kind, is_kept in (
            (gym.ObservationWrapper, sees_as_env),
            (gym.ActionWrapper, moves_as_env),
        ):
            is_own = any(issubclass(layer, kind) for layer in task.facts.classes)
            if is_kept and not is_own and model.get_env().env_is_wrapped(kind, 0)[0]:
                raise InputError(
                    f"The model's env has an {kind.__name__} that {task.name} lacks. Register an "
                    "id whose entry point adds it, and name that as the task."
                )


def _spans(space: gym.Space[Any], low: Any, high: Any) -> bool:
    return (
        isinstance(space, gym.spaces.Box)
        and np.allclose(space.low.ravel(), low)
        and np.allclose(space.high.ravel(), high)
    )
