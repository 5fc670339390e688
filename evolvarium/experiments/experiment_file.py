"""From an experiment file to a plan, with every mistake found before any work starts."""

import tomllib
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from pydantic import Field

from evolvarium.core.errors import InputError, brief, nearest_name, unknown
from evolvarium.core.options import Named, Options, Whole, spelt_out
from evolvarium.core.registry import canonical
from evolvarium.core.task import Task
from evolvarium.envs.catalogue import task_class
from evolvarium.experiments.cells import Side, cells_of
from evolvarium.experiments.plan import MOST_REPLICATES, Cell, Label, Plan
from evolvarium.experiments.sweeps import as_sweeps, count
from evolvarium.training.budget import Budget
from evolvarium.training.catalogue import METHODS
from evolvarium.training.files import read_text, reading
from evolvarium.training.method import Method

MOST_FILE_BYTES = 1 << 20
MOST_ARMS, MOST_CONDITIONS, MOST_CELLS, MOST_RUNS = 64, 64, 1000, 100_000

Table = dict[str, Any]


class Outline(Options):
    """The keys that are not options of a run."""

    task: list[str] = Field(min_length=1, max_length=MOST_CONDITIONS)
    methods: list[str] = Field(min_length=1, max_length=MOST_ARMS)
    replicates: Whole = Field(10, ge=1, le=MOST_REPLICATES)
    seed: Whole = Field(0, ge=0, lt=2**64)
    title: Label | None = None
    options: dict[str, Table] = {}  # noqa: RUF012


def read_plan(path: Path, began_in_0_1: bool = False) -> Plan:
    text = read_text(path, MOST_FILE_BYTES)
    with reading(path, "experiment"):
        return make_plan(tomllib.loads(text), path.parent, began_in_0_1)


def make_plan(
    experiment: Mapping[str, Any], home: Path = Path(), began_in_0_1: bool = False
) -> Plan:
    """`home` is where relative paths start."""
    shared = _respelt(experiment)
    outline = _take_outline(shared)
    tasks = [task_class(name) for name in outline.task]
    methods = [METHODS[name] for name in outline.methods]
    of_tasks = {key for task in tasks for key in _keys_of(task)}
    of_methods = {key for method in methods for key in _keys_of(method)}
    _check_keys(
        shared, "key", {*Outline.model_fields, *of_tasks, *of_methods, *Budget.model_fields}
    )
    tables = _tables(outline.options, tasks, methods)
    for_methods = {key: value for key, value in shared.items() if key not in of_tasks}
    stages = [_side(task, shared, tables.get(task, {}), home) for task in tasks]
    arms = [_side(method, for_methods, tables.get(method, {}), home) for method in methods]
    budget = {
        key: shared[key]
        for key in Budget.model_fields
        if key in shared.keys() - of_tasks - of_methods
    }
    budget = as_sweeps(budget, Budget)
    most_budgets = max(count(side.budget_over(budget)) for side in stages)
    _check_size(
        sum(
            count(arm.options) * (count(arm.budget) if arm.has_limits else most_budgets)
            for arm in arms
        ),
        sum(count(stage.options) for stage in stages),
        outline.replicates,
    )
    cells = cells_of(stages, arms, budget, outline.seed, began_in_0_1)
    _check_distinct(cells)
    title = outline.title or f"Comparison on {', '.join(task.name for task in tasks)}"[:200]
    return Plan(
        title=title,
        seed=outline.seed,
        replicates=outline.replicates,
        cells=cells,
        began_in_0_1=began_in_0_1,
    )


def _take_outline(given: Table) -> Outline:
    missing = {"task", "methods"} - given.keys()
    for key in given:
        if key not in Outline.model_fields and (nearest := nearest_name(key, missing)):
            raise InputError(f"Unknown key {brief(key)}. Did you mean '{nearest}'?")
    for key in ("task", "methods"):
        if isinstance(given.get(key), str):
            given[key] = [name.strip() for name in given[key].split(",")]
    return Outline(**{key: given.pop(key) for key in Outline.model_fields if key in given})


def _respelt(table: Mapping[str, Any]) -> dict[str, Any]:
    keys = [canonical(key).replace("-", "_") for key in table]
    if len(set(keys)) < len(keys):
        raise InputError(f"A key is given twice, in two spellings, among {brief(list(table))}.")
    return dict(zip(keys, table.values(), strict=True))


def _keys_of(part: type[Named]) -> set[str]:
    return {*part.model_fields, "conditions" if issubclass(part, Task) else "start_from"}


def _check_keys(table: Table, kind: str, known: Collection[str]) -> None:
    for key in table:
        if key not in known:
            raise InputError(unknown(kind, key, known))


def _tables(
    options: dict[str, Table], tasks: list[type[Task]], methods: list[type[Method]]
) -> dict[type[Named], Table]:
    parts: dict[type[Named], str] = {part: canonical(part.name) for part in (*tasks, *methods)}
    tables = {}
    for name, table in options.items():
        owners = [part for part in parts if parts[part] == canonical(name)]
        if not owners:
            message = unknown("table", name, {part.name for part in parts})
            raise InputError(
                f"[options.{name}] is for no task or method of this experiment. {message}"
            )
        if len(owners) > 1:
            raise InputError(f"[options.{name}] could mean the task or the method.")
        if owners[0] in tables:
            raise InputError(f"There are two tables of options for '{owners[0].name}'.")
        tables[owners[0]] = _respelt(table)
    return tables


def _side(part: type[Named], shared: Table, table: Table, home: Path) -> Side:
    """A task's or a method's options: the shared ones that it has, then its own table's."""
    own = _keys_of(part)
    more = {*Budget.model_fields, *(["label"] if issubclass(part, Method) else [])}
    _check_keys(table, f"option of {part.name}", own | more)
    options = {key: value for key, value in (shared | table).items() if key in own}
    if "conditions" in options:  # a list, and no sweep
        options["conditions"] = [options["conditions"]]
    sweeps = as_sweeps(options, part)
    if issubclass(part, Method):
        for key in sweeps.keys() & {*part.path_options, "start_from"}:
            sweeps[key] = [_located(value, home) for value in sweeps[key]]
    budget = as_sweeps(
        {key: table[key] for key in Budget.model_fields if key in table.keys() - own}, Budget
    )
    return Side(part.name, table.get("label", part.name), sweeps, budget, {*table})


def _located(value: Any, home: Path) -> Any:
    is_path = isinstance(value, str) and not canonical(value).startswith("zoo:")
    return home / Path(value).expanduser() if is_path else value


def _check_size(arms: int, conditions: int, replicates: int) -> None:
    for what, number, limit in (
        ("choices of method and method options", arms, MOST_ARMS),
        ("choices of task options", conditions, MOST_CONDITIONS),
        ("different settings", arms * conditions, MOST_CELLS),
        ("runs", arms * conditions * replicates, MOST_RUNS),
    ):
        if number > limit:
            raise InputError(f"The experiment has {number:,} {what}; the limit is {limit:,}.")


def _check_distinct(cells: list[Cell]) -> None:
    seen = set()
    for cell in cells:
        place = (cell.arm, spelt_out(cell.condition))
        if cell.key in seen or place in seen:
            raise InputError(f"The experiment holds {', '.join(place)} twice.")
        seen |= {cell.key, place}
