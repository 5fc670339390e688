"""`tune`: the options under which a method does best on a task."""

import contextlib
import json
import statistics
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import Field

from evolvarium.benchmarking.ranges import Range, ranges_for
from evolvarium.benchmarking.scoring import Record, Scorer, stored_record
from evolvarium.benchmarking.study import Candidate, Study
from evolvarium.core.errors import InputError
from evolvarium.core.notebook import html_table
from evolvarium.core.options import Options, Whole, idle_among, refuse_idle
from evolvarium.core.task import Task
from evolvarium.experiments import sweeps
from evolvarium.experiments.results import Row, csv_text
from evolvarium.experiments.scheduler import Progress, shown_in_notebook
from evolvarium.experiments.workers import LocalWorkers
from evolvarium.simulation.conditions import Condition
from evolvarium.simulation.rollout import worker_count
from evolvarium.training.champion import Location
from evolvarium.training.code_version import CodeVersion
from evolvarium.training.files import write_atomically
from evolvarium.training.lock import locked
from evolvarium.training.method import Method
from evolvarium.training.request import requested
from evolvarium.training.settings import Settings, options_by_owner

TRIALS_FILE, BEST_FILE = "trials.csv", "best.toml"
SMALLEST_BATCH = 8
CONFIRMING_RUNS = 2  # times a trial's


class _Effort(Options):
    trials: Whole = Field(ge=1, le=10_000)
    runs: Whole = Field(ge=1, le=100)


@dataclass(frozen=True)
class Tuning:
    """What `tune` found.

    Attributes:
        folder: it holds trials.csv, and best.toml with a table for an experiment file.
        best_options: the winner's, for `train` or `benchmark`. Those that you fixed are among them.
        best_score: its mean over runs with fresh seeds.
        default_score: the same without tuning, or None if those runs failed.
        at_edge: the options whose winning value lies at an end of its range.
        rows: one for each trial, as in trials.csv.
    """

    folder: Path
    best_options: dict[str, Any]
    best_score: float
    default_score: float | None
    at_edge: list[str]
    rows: list[Row]

    def __repr__(self) -> str:
        return f"Tuning({len(self.rows)} trials, best {self.best_score:.4g}: {self.best_options})"

    def _repr_html_(self) -> str:
        scores = {"score": self.best_score, "score without tuning": self.default_score}
        return html_table([self.best_options | scores])


def tune(
    method: str | Method,
    task: str | Task,
    *,
    out: Location,
    trials: int = 50,
    runs: int = 4,
    ranges: Mapping[str, Any] | None = None,
    seed: int = 0,
    conditions: Sequence[Condition] | None = None,
    workers: int | None = None,
    on_progress: Callable[[Progress], None] | None = None,
    **options: Any,
) -> Tuning:
    """Search for a method's best options with Optuna, and confirm the best few on fresh seeds.

    Args:
        method: a registered name, or a method. Its `tunable` says what is tried.
        task: a registered name, a Gymnasium id, or a task.
        out: a folder. The same call resumes it, and more `trials` continue it.
        trials: how many choices of options to try.
        runs: for each trial that is not pruned after its first.
        ranges: by option, `(low, high)`, a list of choices, or None to leave it alone. These
            replace the method's own.
        seed: decides the trials, and their runs' seeds.
        conditions: as for `train`.
        workers: processes; by default one for each core.
        on_progress: called after each run, with the trials' `total`, `finished` and `failed`.
        **options: as for `train`: the task's, each run's budget, and the method's fixed ones.

    Returns:
        The `best_options`, their score and every trial.

    Raises:
        InputError: an option or range is wrong, every trial fails, or `out` holds another tuning.
    """
    effort = _Effort(trials=trials, runs=runs)
    if "start_from" in options:
        raise InputError("tune starts every run afresh, so it takes no start_from.")
    base, idle = requested(method, task, seed, options, conditions)
    refuse_idle(idle)
    fixed = method.changed_options() if isinstance(method, Method) else {}
    fixed |= options_by_owner(method, base.task, options)["method"]
    study = Study(
        base, fixed, _checked(ranges_for(base.method, fixed, ranges or {}), base, ranges or {})
    )
    cores, folder = worker_count(workers), Path(out).expanduser()
    outline = base.to_json() | {
        "runs": effort.runs,
        "ranges": {name: own.extremes for name, own in study.ranges.items()},
    }
    wanted = Record(
        study=json.loads(json.dumps(outline)),
        batch=max(SMALLEST_BATCH, cores),
        code=CodeVersion.of(base).model_dump(),
    )
    stored_record(folder, wanted, effort.trials, (TRIALS_FILE, BEST_FILE))
    tell = shown_in_notebook(on_progress, f"Tuning {base.method.name}", "trials")
    candidates: list[Candidate] = []

    def report(is_over: bool = False) -> None:
        """One trial's worth stands for the confirmation."""
        failed = sum(each.state not in ("complete", "pruned") for each in candidates)
        finished = len(candidates) - failed - (len(candidates) == effort.trials and not is_over)
        tell(Progress(effort.trials, finished, failed, 0))

    with contextlib.closing(LocalWorkers(cores)) as processes, locked(folder):
        record = stored_record(folder, wanted, effort.trials, (TRIALS_FILE, BEST_FILE))
        scorer = Scorer(folder, record, processes, base)
        for batch in study.search(effort.trials, effort.runs, record.batch, scorer, report):
            candidates += batch
            _check_any_alive(candidates)
        finalists = study.confirm(candidates, CONFIRMING_RUNS * effort.runs, scorer, report)
        _check_any_alive(finalists)
        scorer.save(trials=effort.trials)
        report(is_over=True)
        return _conclude(study, candidates, finalists, folder)


def _checked(
    ranges: dict[str, Range], base: Settings, given: Mapping[str, Any]
) -> dict[str, Range]:
    method = base.method
    if "population" in ranges and base.budget.generations:
        raise InputError(
            "A larger population gets more out of each generation. To tune it, give the budget "
            "as evaluations or steps."
        )
    choices = {
        name: own.extremes for name, own in ranges.items() if name in ("search", "selection")
    }
    variants = [method.replace(**values) for values in sweeps.choices(choices)]
    idle = idle_among(ranges, variants)
    refuse_idle({name: idle[name] for name in idle if name in given})
    ranges = {name: own for name, own in ranges.items() if name not in idle}
    if not ranges:
        raise InputError(f"'{method.name}' has nothing to tune. Give ranges, or set its `tunable`.")
    return ranges


def _check_any_alive(candidates: Sequence[Candidate]) -> None:
    if not any(each.is_alive for each in candidates):
        raise InputError(f"Every trial failed. The first: {candidates[0].state}")


def _conclude(
    study: Study, candidates: list[Candidate], finalists: list[Candidate], folder: Path
) -> Tuning:
    winner = max(
        (each for each in finalists if each.is_alive),
        key=lambda each: statistics.mean(each.confirmed),
    )
    options, at_edge = study.options(winner.values), study.at_edge(winner.values)
    rows = [
        {"trial": each.number, "state": each.state, "runs": len(each.scores)}
        | {
            name: statistics.mean(scores)
            for name, scores in (("score", each.scores), ("confirmed", each.confirmed))
            if scores
        }
        | each.values
        for each in candidates
    ]
    columns = ["trial", "state", "runs", "score", "confirmed", *study.ranges]
    write_atomically(folder / TRIALS_FILE, csv_text(columns, rows))
    lines = [f"{key} = {_as_toml(value)}\n" for key, value in options.items() if value is not None]
    write_atomically(
        folder / BEST_FILE, "".join([f"[options.{json.dumps(study.base.method.name)}]\n", *lines])
    )
    for name in at_edge:
        low, high = study.ranges[name].extremes
        warnings.warn(
            f"The best {name}, {winner.values[name]}, lies at the edge of its range, "
            f"{low} to {high}. A wider one may do better.",
            stacklevel=3,
        )
    untuned = statistics.mean(finalists[0].confirmed) if finalists[0].is_alive else None
    return Tuning(folder, options, statistics.mean(winner.confirmed), untuned, at_edge, rows)


def _as_toml(value: Any) -> str:
    """JSON spells all but tables as TOML does."""
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{json.dumps(key)} = {_as_toml(value[key])}" for key in value) + "}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_as_toml, value))}]"
    return json.dumps(value, default=str, ensure_ascii=False)
