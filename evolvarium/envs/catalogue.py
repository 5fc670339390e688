"""Tasks by name."""

import difflib
import importlib
from typing import Any

import gymnasium as gym
from gymnasium.envs.registration import find_highest_version, get_env_id

from evolvarium import ENV_IDS
from evolvarium.core.errors import InputError, brief, unknown
from evolvarium.core.registry import OWN_PARTS, Registry
from evolvarium.core.task import Task
from evolvarium.envs.foreign.gymnasium_task import gymnasium_task_class


def _adapt(name: str, part: Any) -> type[Task]:
    if not (isinstance(part, type) and issubclass(part, Task)):
        raise InputError(f"The task '{name}' must be a subclass of evolvarium.Task.")
    return part.called(name)


TASKS: Registry[type[Task]] = Registry(
    "task",
    "evolvarium.tasks",
    {
        "pendulums": "evolvarium.envs.pendulums.task:Pendulums",
        "tmaze": "evolvarium.envs.tmaze.task:TMaze",
    },
    _adapt,
)


def task_class(name: str) -> type[Task]:
    """A registered task, or any registered Gymnasium id."""
    if not isinstance(name, str):
        raise InputError(
            f"A task is a name or an evolvarium.Task, not {brief(name)}. For an env of your own, "
            "give the id from gymnasium.register, or see evolvarium.from_pettingzoo."
        )
    if name in TASKS:
        return TASKS[name]
    name = _with_version(name)
    if built_in := {env_id: task for task, env_id in ENV_IDS.items()}.get(name):
        return TASKS[built_in]
    if name not in gym.registry:
        similar = difflib.get_close_matches(name, gym.registry, n=1, cutoff=0.75)
        message = unknown("task", name, TASKS.names() + similar)
        raise InputError(f"{message} Any registered Gymnasium id works too. {OWN_PARTS}")
    return gymnasium_task_class(name)


def _with_version(env_id: str) -> str:
    """As for `gym.make`, an id without a version means the latest."""
    if env_id in gym.registry:
        return env_id
    namespace, _, name = env_id.rpartition("/")
    latest = find_highest_version(namespace or None, name)
    return env_id if latest is None else get_env_id(namespace or None, name, latest)


def import_gymnasium_id(name: str) -> str:
    """Import the module in "module:Env-v0", as `gym.make` would, and return the bare id."""
    module, _, env_id = name.partition(":")
    try:
        importlib.import_module(module)
    except (ImportError, ValueError) as error:
        raise InputError(f"Cannot import the module of the task '{name}': {error}.") from None
    return env_id


def make_task(task: str | Task, /, **options: Any) -> Task:
    if isinstance(task, Task):
        # A copy finds its rules' helpers as they are now.
        return task.replace(**options) if options else task.model_copy()
    return task_class(task)(**options)
