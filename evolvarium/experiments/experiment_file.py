"""From an experiment file to a plan, with every mistake found before any work starts."""

import itertools
import math
import tomllib
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import Field

from evolvarium.core.errors import InputError, brief, nearest_name, unknown
from evolvarium.core.options import Options, Whole
from evolvarium.core.registry import canonical
from evolvarium.envs.catalogue import task_class
from evolvarium.experiments.plan import MOST_REPLICATES, Cell, Label, Plan, fingerprint, spelt_out
from evolvarium.training.budget import Budget
from evolvarium.training.catalogue import METHODS
from evolvarium.training.files import read_text, reading
from evolvarium.training.method import Method
from evolvarium.training.settings import Settings

MOST_FILE_BYTES = 1 << 20
MOST_ARMS, MOST_CONDITIONS, MOST_CELLS, MOST_RUNS = 64, 64, 1000, 100_000

Sweeps = dict[str, list[Any]]


class Outline(Options):
    """The keys that are not options of a run."""

    task: str
    methods: list[str] = Field(min_length=1, max_length=MOST_ARMS)
    replicates: Whole = Field(10, ge=1, le=MOST_REPLICATES)
    seed: Whole = Field(0, ge=0, lt=2**64)
    title: Label | None = None
    options: dict[str, dict[str, Any]] = {}  # noqa: RUF012


def read_plan(path: Path) -> Plan:
    text = read_text(path, MOST_FILE_BYTES)
    with reading(path, "experiment"):
        return make_plan(tomllib.loads(text), path.parent)


def make_plan(experiment: Mapping[str, Any], home: Path = Path()) -> Plan:
    """`home` is where relative paths start."""
    given = _respelt(experiment)
    missing = {"task", "methods"} - given.keys()
    for key in given:
        if key not in Outline.model_fields and (nearest := nearest_name(key, missing)):
            raise InputError(f"Unknown key {brief(key)}. Did you mean '{nearest}'?")
    if isinstance(given.get("methods"), str):
        given["methods"] = given["methods"].split(",")
    outline = Outline(**{key: given.pop(key) for key in Outline.model_fields if key in given})
    task = task_class(outline.task)
    methods = [METHODS[name] for name in outline.methods]
    shared = {*Budget.model_fields, *(key for method in methods for key in method.model_fields)}
    for key in given:
        if key not in {"population", *task.model_fields, *shared}:
            raise InputError(
                unknown("key", key, {*Outline.model_fields, *task.model_fields, *shared})
            )

    conditions = _sweeps({key: given.pop(key) for key in task.model_fields if key in given}, task)
    tables = _tables_by_method(outline.options, methods)
    arms = [_arm(method, given, tables.get(method.name, {}), home) for method in methods]
    _check_size(sum(_count(sweeps) for _, sweeps in arms), _count(conditions), outline.replicates)
    cells = [
        _cell(method, task.name, outline.seed, label, (variant, sweeps), (condition, conditions))
        for condition in _choices(conditions)
        for method, (label, sweeps) in zip(methods, arms, strict=True)
        for variant in _choices(sweeps)
    ]
    _check_distinct(cells)
    title = outline.title or f"Comparison on {task.name}"
    return Plan(title=title, seed=outline.seed, replicates=outline.replicates, cells=cells)


def _respelt(table: Mapping[str, Any]) -> dict[str, Any]:
    keys = [canonical(key).replace("-", "_") for key in table]
    if len(set(keys)) < len(keys):
        raise InputError(f"A key is given twice, in two spellings, among {brief(list(table))}.")
    return dict(zip(keys, table.values(), strict=True))


def _tables_by_method(
    options: dict[str, dict[str, Any]], methods: list[type[Method]]
) -> dict[str, dict[str, Any]]:
    tables = {}
    for name, table in options.items():
        method = METHODS[name]
        if method.name in tables:
            raise InputError(f"There are two tables of options for '{method.name}'.")
        if method not in methods:
            warnings.warn(
                f"[options.{name}] has no effect: it is not among the methods.", stacklevel=2
            )
        tables[method.name] = _respelt(table)
    return tables


def _arm(
    method: type[Method], shared: dict[str, Any], table: dict[str, Any], home: Path
) -> tuple[Any, Sweeps]:
    """A method's label, and its options: the shared ones that it has, then its own table's."""
    known = {*method.model_fields, *Budget.model_fields}
    for key in table:
        if key not in {"label", *known}:
            raise InputError(unknown(f"option of {method.name}", key, {"label", *known}))
    # A method's own budget replaces the shared one whole, whatever its unit.
    replaced = Budget.model_fields if table.keys() & Budget.model_fields else ()
    inherited = {
        key: value for key, value in shared.items() if key in known and key not in replaced
    }
    sweeps = _sweeps(inherited | {key: table[key] for key in table if key != "label"}, method)
    for key in sweeps.keys() & method.path_options:
        sweeps[key] = [
            home / Path(v).expanduser() if isinstance(v, str) else v for v in sweeps[key]
        ]
    return table.get("label", method.name), sweeps


def _sweeps(options: dict[str, Any], owner: type[Options]) -> Sweeps:
    """A list is a sweep, unless the option itself is a list: that takes a list of lists."""
    sweeps = {}
    for key, value in options.items():
        own_depth = _depth(owner.model_fields[key].default) if key in owner.model_fields else 0
        sweeps[key] = list(value) if _depth(value) > own_depth else [value]
        if not sweeps[key]:
            raise InputError(f"{key} is an empty list.")
    return sweeps


def _depth(value: Any) -> int:
    if not isinstance(value, list | tuple | range):
        return 0
    return 1 + (_depth(value[0]) if value else 0)


def _count(sweeps: Sweeps) -> int:
    return math.prod(map(len, sweeps.values()))


def _choices(sweeps: Sweeps) -> Iterator[dict[str, Any]]:
    return (
        dict(zip(sweeps, values, strict=True)) for values in itertools.product(*sweeps.values())
    )


def _check_size(arms: int, conditions: int, replicates: int) -> None:
    for what, count, limit in (
        ("choices of method and method options", arms, MOST_ARMS),
        ("choices of task options", conditions, MOST_CONDITIONS),
        ("different settings", arms * conditions, MOST_CELLS),
        ("runs", arms * conditions * replicates, MOST_RUNS),
    ):
        if count > limit:
            raise InputError(f"The experiment has {count:,} {what}; the limit is {limit:,}.")


def _cell(
    method: type[Method],
    task: str,
    seed: int,
    label: Any,
    of_method: tuple[dict[str, Any], Sweeps],
    of_task: tuple[dict[str, Any], Sweeps],
) -> Cell:
    (variant, method_sweeps), (condition, task_sweeps) = of_method, of_task
    options = {f"task.{key}": value for key, value in condition.items()}
    options |= {
        key if key in Budget.model_fields else f"method.{key}": value
        for key, value in variant.items()
    }
    settings = Settings.resolve(method.name, task, **options)
    stored = settings.to_json()
    del stored["seed"]
    resolved = stored["method_options"] | stored["budget"]
    resolved |= {key: value.name for key, value in variant.items() if isinstance(value, Path)}
    swept_by_task = ["n_agents", *(key for key in task_sweeps if len(task_sweeps[key]) > 1)]
    # Options at their defaults are left out, so that a new option in a later release moves no run.
    changed = [
        part.model_dump(mode="json", exclude_defaults=True)
        for part in (settings.method, settings.task)
    ]
    return Cell(
        key=f"{method.name}-{fingerprint(seed, method.name, task, changed, stored['budget'])[:12]}",
        label=label,
        variant={key: resolved.get(key) for key in method_sweeps if len(method_sweeps[key]) > 1},
        condition={key: stored["task_options"][key] for key in swept_by_task},
        settings=stored,
    )


def _check_distinct(cells: list[Cell]) -> None:
    seen = set()
    for cell in cells:
        place = (cell.arm, spelt_out(cell.condition))
        if cell.key in seen or place in seen:
            raise InputError(f"The experiment holds {', '.join(place)} twice.")
        seen |= {cell.key, place}
