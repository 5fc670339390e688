"""Every choice of task options, with every choice of method options."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from evolvarium.core.options import Options, idle_among, refuse_idle
from evolvarium.experiments.plan import Cell, fingerprint
from evolvarium.experiments.sweeps import Sweeps, choices
from evolvarium.training.budget import LIMITS
from evolvarium.training.request import requested
from evolvarium.training.settings import Settings


class Side(NamedTuple):
    """A task or a method, with all that an experiment says about it."""

    name: str
    label: Any
    options: Sweeps
    budget: Sweeps
    in_own_table: set[str]

    @property
    def has_limits(self) -> bool:
        return any(limit in self.budget for limit in LIMITS)

    def budget_over(self, other: Sweeps) -> Sweeps:
        """Its own limits replace the other's whole, whatever their unit."""
        kept = {key: other[key] for key in other if not (self.has_limits and key in LIMITS)}
        return kept | self.budget


class _Choice(NamedTuple):
    side: Side
    sweeps: Sweeps
    values: dict[str, Any]

    def swept(self, idle: dict[str, str]) -> list[str]:
        return [key for key, values in self.sweeps.items() if len(values) > 1 and key not in idle]

    def repeats_another(self, idle: dict[str, str]) -> bool:
        return any(
            key in idle and self.values[key] != values[0] for key, values in self.sweeps.items()
        )


def cells_of(
    tasks: list[Side], methods: list[Side], budget: Sweeps, seed: int, began_in_0_1: bool
) -> list[Cell]:
    """An option is swept only where it has an effect, and must have one somewhere."""
    cells: list[Cell] = []
    reasons: dict[tuple[str, str], str | None] = {}  # by table and option; None if it has an effect
    for stage, arm in _pairs(tasks, methods, budget):
        settings, idle = _settings(stage, arm, began_in_0_1)
        for side, key in ((each.side, key) for each in (stage, arm) for key in each.values):
            place = side.name if key in side.in_own_table else "", key
            reasons[place] = reasons.get(place, "unseen") and idle.get(key)
        if not (stage.repeats_another(idle) or arm.repeats_another(idle)):
            cells.append(_cell(settings, stage, arm, idle, seed, len(tasks) > 1, began_in_0_1))
    refuse_idle({key: reason for (_, key), reason in reasons.items() if reason})
    return cells


def _pairs(
    tasks: list[Side], methods: list[Side], budget: Sweeps
) -> Iterator[tuple[_Choice, _Choice]]:
    for task in tasks:
        for condition in choices(task.options):
            for method in methods:
                sweeps = method.options | method.budget_over(task.budget_over(budget))
                for variant in choices(sweeps):
                    yield _Choice(task, task.options, condition), _Choice(method, sweeps, variant)


def _settings(stage: _Choice, arm: _Choice, began_in_0_1: bool) -> tuple[Settings, dict[str, str]]:
    options = {f"task.{key}": value for key, value in stage.values.items()}
    for key, value in arm.values.items():
        options[f"{'method' if key in arm.side.options else 'budget'}.{key}"] = value
    more = options.pop("task.conditions", None), options.pop("method.start_from", None)
    settings, idle = requested(arm.side.name, stage.side.name, 0, options, *more, began_in_0_1)
    if not began_in_0_1:  # a sweep must not try an idle option's default either
        idle |= idle_among(stage.values, settings.tasks) | idle_among(arm.values, [settings.method])
    return settings, idle


def _cell(
    settings: Settings,
    stage: _Choice,
    arm: _Choice,
    idle: dict[str, str],
    seed: int,
    names_task: bool,
    began_in_0_1: bool,
) -> Cell:
    stored = settings.to_json()
    del stored["seed"]
    changed = [_off_default(part, began_in_0_1) for part in (settings.method, settings.task)]
    changed += [stored[key] for key in ("conditions", "start_from") if key in stored]
    digest = fingerprint(seed, arm.side.name, stage.side.name, changed, stored["budget"])
    resolved = stored["budget"] | stored["method_options"]
    resolved |= {key: value.name for key, value in arm.values.items() if isinstance(value, Path)}
    varied = settings.conditions[0] if settings.conditions else {}
    condition = {"task": stage.side.name} if names_task else {}
    condition |= {
        key: stored["task_options"][key]
        for key in ("n_agents", *stage.swept(idle))
        if key not in varied
    }
    return Cell(
        key=f"{arm.side.name}-{digest[:12]}",
        label=arm.side.label,
        variant={key: resolved.get(key, str(arm.values[key])) for key in arm.swept(idle)},
        condition=condition or {"conditions": len(settings.conditions)},
        settings=stored,
    )


def _off_default(part: Options, began_in_0_1: bool) -> dict[str, Any]:
    """Options at their defaults are left out of a key, so that a new option moves no run."""
    changed = part.model_dump(mode="json", exclude_defaults=True)
    former = part.former_defaults() if began_in_0_1 else {}
    return {
        key: value
        for key, value in part.model_dump(mode="json").items()
        if (getattr(part, key) != former[key] if key in former else key in changed)
    }
