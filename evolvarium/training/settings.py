"""All that decides a run's outcome."""

import contextlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from pydantic import Field

from evolvarium.core.errors import InputError, brief, unknown
from evolvarium.core.options import Named, Options, Whole
from evolvarium.core.task import Task
from evolvarium.envs.catalogue import import_gymnasium_id, make_task, task_class
from evolvarium.simulation.conditions import Condition, differences, tasks_under
from evolvarium.training.budget import Budget
from evolvarium.training.catalogue import METHODS
from evolvarium.training.method import Method


class _Seed(Options):
    seed: Whole = Field(ge=0, lt=2**64)


class Start(Options):
    """The policy that a run starts from."""

    origin: str  # how it was made, in words
    genome: Any


@dataclass(frozen=True)
class Settings:
    """All that decides a run's outcome. A run and a trained policy have theirs as `settings`.

    Attributes:
        method: with its options as attributes, and its registered `name`.
        task: likewise; under the first condition, if there are any.
        seed: the run's.
        budget: its limits and its target.
        conditions: for each, the task options in which they differ. Without any it is empty.
        start_from: None, or the `origin`, in words, and the `genome` of the policy it began at.
        tasks: the task under each condition.
    """

    method: Method
    task: Task
    seed: int
    budget: Budget
    conditions: tuple[Condition, ...] = ()
    start_from: Start | None = None

    @cached_property
    def tasks(self) -> tuple[Task, ...]:
        """The task under each condition."""
        return (self.task, *tasks_under(self.task, self.conditions or None)[1:])

    @property
    def target(self) -> float | None:
        return self.method.own_target() if self.budget.target is None else self.budget.target

    def is_target_reached(self, row: dict[str, float]) -> bool:
        """By the generation that has this row of the history."""
        score = row["best_so_far"]
        if self.budget.target is None:
            score = self.method.score_for_target(score, row)
        return self.target is not None and score >= self.target

    def progress_at(self, row: dict[str, float]) -> float:
        """The share of the run that is over with the generation that has this row."""
        used = (int(row[name]) for name in ("evaluations", "steps"))
        share = self.budget.share_used(int(row["generation"]) + 1, *used)
        return 1.0 if self.is_target_reached(row) else share

    @classmethod
    def resolve(
        cls,
        method: str | Method,
        task: str | Task,
        /,
        seed: int = 0,
        conditions: Sequence[Condition] | None = None,
        **options: Any,
    ) -> Self:
        """With the options that `options_by_owner` takes."""
        task = task_by_bare_name(task)
        given = options_by_owner(method, task, options)
        tasks = tasks_under(fastest_task(task, **given["task"]), conditions)
        if isinstance(method, Method):
            method = method.replace(**given["method"])
        else:
            method = METHODS[method](**given["method"])
        for each in tasks:
            each.check()
        method.check(tasks[0])
        budget = Budget(**given["budget"]).or_limits_of(method.default_budget)
        varied = differences(tasks) if len(tasks) > 1 else ()
        return cls(method, tasks[0], _Seed(seed=seed).seed, budget, varied)

    def to_json(self) -> dict[str, Any]:
        """Return them as JSON values, with every option, as a policy file holds them."""
        optional = {
            "conditions": list(self.conditions),
            "start_from": self.start_from and dict(self.start_from),
        }
        return {
            "method": self.method.name,
            "method_options": self.method.model_dump(mode="json"),
            "task": self.task.name,
            "task_options": self.task.model_dump(mode="json"),
            "seed": self.seed,
            "budget": self.budget.model_dump(exclude_none=True),
        } | {key: value for key, value in optional.items() if value}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        task = _as_stored(task_class(stored["task"]), stored["task_options"])
        conditions = stored.get("conditions")
        return cls(
            _as_stored(METHODS[stored["method"]], stored["method_options"]),
            task,
            _Seed(seed=stored["seed"]).seed,
            Budget(**stored["budget"]),
            differences(tasks_under(task, conditions)) if conditions else (),
            Start(**stored["start_from"]) if "start_from" in stored else None,
        )


def _as_stored[Part: Named](kind: type[Part], options: dict[str, Any]) -> Part:
    return kind(**(kind.former_defaults() | options))


def task_by_bare_name[Given: str | Task](task: Given) -> Given | str:
    """What a user types may name a module to import. What is stored may not."""
    return import_gymnasium_id(task) if isinstance(task, str) and ":" in task else task


def options_by_owner(
    method: str | Method, task: str | Task, options: Mapping[str, Any]
) -> dict[str, dict[str, Any]]:
    """Hand each option to the "budget", the "task" or the "method", whichever has it.

    Where two have it, "task.NAME" or "method.NAME" says which is meant.
    """
    owners: dict[str, type[Options]] = {
        "budget": Budget,
        "method": _registered(method, METHODS.__getitem__),
        "task": _registered(task, task_class),
    }
    given: dict[str, dict[str, Any]] = {owner: {} for owner in owners}
    for key, value in options.items():
        owner, name = _owner_of(key, owners)
        given[owner][name] = value
    return given


def in_full(stored: dict[str, Any]) -> dict[str, Any]:
    """Stored settings with the defaults of options that were added since they were written."""
    try:
        full = Settings.from_json({"seed": 0} | stored).to_json()
    except (InputError, KeyError, TypeError):  # they are foreign, and equal to none of ours
        return stored
    return {key: full.get(key) for key in stored}


def first_difference(stored: dict[str, Any], wanted: dict[str, Any]) -> str | None:
    for key in stored | wanted:
        there, here = stored.get(key), wanted.get(key)
        if there != here:
            if key == "start_from":
                return "start_from is another policy here, or has changed since"
            if isinstance(there, dict) and isinstance(here, dict):
                return first_difference(there, here)
            return f"{key} is {brief(there)} there, and {brief(here)} here"
    return None


def difference_of_runs(stored: dict[str, Any], wanted: dict[str, Any]) -> str | None:
    """What makes them two runs. Budgets do not: a longer run passes through a shorter one."""
    return first_difference(in_full(stored) | {"budget": None}, wanted | {"budget": None})


def fastest_task(task: str | Task, /, **options: Any) -> Task:
    """A task as `train` and `evaluate` make it from a name: on its fastest engine by default."""
    defaults = {} if isinstance(task, Task) else task_class(task).fastest
    return make_task(task, **(defaults | options))


def _registered[Part: Named](part: str | Part, by_name: Callable[[str], type[Part]]) -> type[Part]:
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
    if name == "target" and len(found) > 1 and not prefix:  # a part's own option goes first
        found.remove("budget")
    if not found:
        known = {field for kind in owners.values() for field in kind.model_fields}
        raise InputError(unknown("option", key, known))
    if len(found) > 1:
        raise InputError(f"'{key}' could mean {' or '.join(f'{one}.{name}' for one in found)}.")
    return found[0], name
