"""All that decides a run's outcome."""

import contextlib
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self, TypeVar

from pydantic import Field

from evolvarium.core.errors import InputError, unknown
from evolvarium.core.options import Named, Options, Whole
from evolvarium.core.task import Task
from evolvarium.envs.catalogue import import_gymnasium_id, make_task, task_class
from evolvarium.training.budget import Budget
from evolvarium.training.catalogue import METHODS
from evolvarium.training.method import Method

Part = TypeVar("Part", bound=Named)


class _Seed(Options):
    seed: Whole = Field(ge=0, lt=2**64)


@dataclass(frozen=True)
class Settings:
    method: Method
    task: Task
    seed: int
    budget: Budget

    @classmethod
    def resolve(
        cls, method: str | Method, task: str | Task, /, seed: int = 0, **options: Any
    ) -> Self:
        """Hand each option to the budget, the task or the method, whichever has it.

        Where two have it, "task.NAME" or "method.NAME" says which is meant.
        """
        if isinstance(task, str) and ":" in task:
            task = import_gymnasium_id(task)
        method_class = _registered(method, METHODS.__getitem__)
        if "population" in options and "population" not in method_class.model_fields:
            warnings.warn(f"'{method_class.name}' has no population to set.", stacklevel=3)
            del options["population"]
        owners: dict[str, type[Options]] = {
            "budget": Budget,
            "task": _registered(task, task_class),
            "method": method_class,
        }
        given: dict[str, dict[str, Any]] = {owner: {} for owner in owners}
        for key, value in options.items():
            owner, name = _owner_of(key, owners)
            given[owner][name] = value
        task = fastest_task(task, **given["task"])
        if isinstance(method, Method):
            method = method.replace(**given["method"])
        else:
            method = method_class(**given["method"])
        task.check()
        method.check(task)
        budget = Budget(**given["budget"])
        return cls(
            method, task, _Seed(seed=seed).seed, budget if budget.is_set else method.default_budget
        )

    def to_json(self) -> dict[str, Any]:
        return {
            "method": self.method.name,
            "method_options": self.method.model_dump(mode="json"),
            "task": self.task.name,
            "task_options": self.task.model_dump(mode="json"),
            "seed": self.seed,
            "budget": self.budget.model_dump(exclude_none=True),
        }

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        return cls(
            METHODS[stored["method"]](**stored["method_options"]),
            make_task(stored["task"], **stored["task_options"]),
            _Seed(seed=stored["seed"]).seed,
            Budget(**stored["budget"]),
        )


def in_full(stored: dict[str, Any]) -> dict[str, Any]:
    """Stored settings with the defaults of options that were added since they were written."""
    try:
        full = Settings.from_json({"seed": 0} | stored).to_json()
    except (InputError, KeyError, TypeError):  # they are foreign, and equal to none of ours
        return stored
    return {key: full.get(key) for key in stored}


def fastest_task(task: str | Task, /, **options: Any) -> Task:
    """A task as `train` and `evaluate` make it from a name: on its fastest engine by default."""
    defaults = {} if isinstance(task, Task) else task_class(task).fastest
    return make_task(task, **(defaults | options))


def _registered(part: str | Part, by_name: Callable[[str], type[Part]]) -> type[Part]:
    """A stored run names its parts, so each must be the one that its name leads back to."""
    if not isinstance(part, Named):
        return by_name(part)
    with contextlib.suppress(InputError):
        if by_name(part.name) is type(part):
            return type(part)
    raise InputError(
        f"Call evolvarium.register(NAME, {type(part).__name__}) before training with it."
    )


def _owner_of(key: str, owners: dict[str, type[Options]]) -> tuple[str, str]:
    prefix, _, name = key.rpartition(".")
    name = name.replace("-", "_")
    found = [
        owner
        for owner, kind in owners.items()
        if name in kind.model_fields and prefix in ("", owner)
    ]
    if not found:
        known = {field for kind in owners.values() for field in kind.model_fields}
        raise InputError(unknown("option", key, known))
    if len(found) > 1:
        raise InputError(f"'{key}' could mean {' or '.join(f'{one}.{name}' for one in found)}.")
    return found[0], name
