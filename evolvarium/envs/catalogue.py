"""Tasks by name."""

from typing import Any

from evolvarium.core.errors import InputError
from evolvarium.core.registry import Registry
from evolvarium.core.task import Task


def _adapt(name: str, part: Any) -> type[Task]:
    if not (isinstance(part, type) and issubclass(part, Task)):
        raise InputError(f"The task '{name}' must be a subclass of evolvarium.Task.")
    part.name = name
    return part


TASKS = Registry(
    "task",
    "evolvarium.tasks",
    {
        "pendulums": "evolvarium.envs.pendulums.task:Pendulums",
        "tmaze": "evolvarium.envs.tmaze.task:TMaze",
    },
    _adapt,
)


def task_class(name: str) -> type[Task]:
    return TASKS[name]


def make_task(task: str | Task, /, **options: Any) -> Task:
    if isinstance(task, Task):
        return task.but(**options) if options else task
    return task_class(task)(**options)
