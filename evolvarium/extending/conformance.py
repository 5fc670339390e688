"""`check`: tells the author of a part what is wrong with it."""

from typing import Any

from evolvarium.core.encoding import Encoding
from evolvarium.core.errors import brief
from evolvarium.core.policy import Policy
from evolvarium.core.search import Search
from evolvarium.core.task import Task
from evolvarium.extending.checks.methods import (
    check_encoding,
    check_method,
    check_policy,
    check_rules,
    check_search,
)
from evolvarium.extending.checks.reporting import STEPS, ConformanceError, attempt
from evolvarium.extending.checks.tasks import check_task
from evolvarium.training.controller import Controller
from evolvarium.training.method import Method
from evolvarium.training.settings import fastest_task
from evolvarium.training.wrapped_methods import new_policy


def check(part: Any, task: str | Task = "pendulums") -> None:
    """Try out a part of your own, and say what is wrong with it. If nothing is, it just returns.

    A line of a rule that is right, but did not vectorise, gets a warning.

    Args:
        part: the class of a Controller, Task, Method, Encoding, Search or policy, or for all but
            a search an instance.
        task: on which to try a part that is no task itself.

    Raises:
        InputError: the part breaks its contract, as when one seed gives two different runs.
    """
    kind = part if isinstance(part, type) else type(part)
    with attempt(f"Making a {kind.__name__}"):
        if issubclass(kind, Task | Method) and part is kind:
            part = kind()
    if isinstance(part, Task):
        check_task(part.model_copy())
        return
    task = fastest_task(task, episode_steps=STEPS)
    if isinstance(part, Controller):
        check_rules(part.model_copy(), task)
    if isinstance(part, Method):
        check_method(part, task)
    elif issubclass(kind, Search):
        check_search(kind, task)
    elif issubclass(kind, Encoding):
        with attempt(f"{kind.__name__}(body)"):
            encoding = kind(task.body) if part is kind else part
        check_encoding(encoding, task)
    elif issubclass(kind, Policy):
        with attempt(f"Making a {kind.__name__}"):
            policy = new_policy(kind, task.body) if part is kind else part
        check_policy(policy, task)
    else:
        raise ConformanceError(
            f"{brief(part)} is no Task, Method, Encoding or Search, and lacks reset() or act()."
        )
