"""`register`: users' own parts, by name."""

from typing import Any, NamedTuple

import gymnasium as gym

from evolvarium import _register_env
from evolvarium.core.registry import Registry, canonical
from evolvarium.core.search import Search
from evolvarium.core.task import Task
from evolvarium.envs.catalogue import TASKS
from evolvarium.training.catalogue import METHODS
from evolvarium.training.evolutionary import SEARCHES

REGISTRIES: tuple[Registry[Any], ...] = (TASKS, METHODS, SEARCHES)


def register(name: str, part: type) -> None:
    """Give a name to a Task, Method, Encoding, Search or plain policy class.

    An encoding or a policy becomes a method. A task also gets the id "evolvarium/NAME-v0".
    """
    if isinstance(part, type) and issubclass(part, Task):
        TASKS.register(name, part)
        if (env_id := f"evolvarium/{canonical(name)}-v0") not in gym.registry:
            _register_env(canonical(name), env_id)
    elif isinstance(part, type) and issubclass(part, Search):
        SEARCHES.register(name, part)
    else:
        METHODS.register(name, part)


class Registered(NamedTuple):
    """What calls in this process have registered, for a worker process to register too."""

    parts: list[tuple[str, type]]
    gymnasium_ids: dict[str, Any]

    @classmethod
    def now(cls, task: str) -> "Registered":
        parts = [item for registry in REGISTRIES for item in registry.offered.items()]
        return cls(parts, {task: gym.registry[task]} if task in gym.registry else {})

    def repeat(self) -> None:
        gym.registry.update(self.gymnasium_ids)
        for name, part in self.parts:
            register(name, part)
