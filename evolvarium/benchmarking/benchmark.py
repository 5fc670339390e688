"""`benchmark`: a method's place among the published runs of the built-in ones."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evolvarium.analysis.statistics import Comparison, compare_pairs
from evolvarium.benchmarking.page import figure_path, write_benchmark
from evolvarium.benchmarking.ranking import Entry, Table, tables
from evolvarium.benchmarking.suites import Suite, runs_of, suite_named
from evolvarium.core.errors import InputError
from evolvarium.core.notebook import html_image, html_table
from evolvarium.experiments.comparison import compare
from evolvarium.experiments.results import Row, csv_text
from evolvarium.experiments.scheduler import Progress
from evolvarium.training.budget import LIMITS
from evolvarium.training.catalogue import BUILT_IN, METHODS
from evolvarium.training.champion import Location
from evolvarium.training.files import write_atomically

RANKING_FILE, PAGE_FILE = "benchmark.csv", "benchmark.html"
MOST_OVERSHOOT = 1.5  # times the budget


@dataclass(frozen=True)
class Benchmark:
    """A method beside the built-in ones.

    Attributes:
        folder: it holds benchmark.html, benchmark.csv, benchmark.tex and figures for a paper, and
            the method's own experiment.
        rows: for each setting and method, as in benchmark.csv: its `rank`, `runs` and medians, and
            for a built-in one the test of yours against it.
        runs: a row for each run of your method.
    """

    folder: Path
    rows: list[Row]
    runs: list[Row]

    def __repr__(self) -> str:
        places = (f"rank {row['rank']} on {row['setting']}" for row in self.rows if row["is_yours"])
        return f"Benchmark({'; '.join(places)})"

    def _repr_html_(self) -> str:
        hidden = ("setting", "is_yours", "p")
        shown = []
        for setting, rows in itertools.groupby(self.rows, lambda row: row["setting"]):
            table = [{key: row[key] for key in row if key not in hidden} for row in rows]
            boxes = Path(f"{figure_path(self.folder, setting)}.png")
            shown += [
                html_table(table, setting),
                html_image(boxes.read_bytes(), "png", "Box plots"),
            ]
        return "".join(shown)


def benchmark(
    method: str,
    suite: str = "paper",
    *,
    out: Location,
    replicates: int = 10,
    workers: int | None = None,
    cluster: str | None = None,
    device: str = "cpu",
    on_progress: Callable[[Progress], None] | None = None,
    **options: Any,
) -> Benchmark:
    """Run a method on a suite, and rank it among the built-in ones, whose runs are not made again.

    Args:
        method: a registered name.
        suite: "paper", "any-start", "tmaze" or "few-steps". It fixes the task and the budget.
        out: a folder. The same call resumes it, and more `replicates` add to it.
        replicates: runs of each setting. An interval needs at least 6.
        workers: processes on this machine; by default one for each core.
        cluster: the address of a Dask scheduler to run on instead.
        device: "cpu" or "cuda".
        on_progress: as for `compare`.
        **options: the method's, such as `tune` gives them.

    Returns:
        The ranking, with a rank-sum test of your method against each other.

    Raises:
        InputError: an option is wrong or is the suite's to set, a run failed, or `out` holds
            something else.
    """
    chosen, kind = suite_named(suite), METHODS[method]
    for key in (key for key in options if key not in kind.model_fields and chosen.sets(key)):
        raise InputError(
            f"The suite sets {key}, so that all methods have the same. Use compare to vary it."
        )
    # In a list, since one that is itself a list would be taken for a sweep.
    experiment = chosen.experiment(kind.name, replicates, {key: [options[key]] for key in options})
    results = compare(
        experiment, out, workers=workers, cluster=cluster, device=device, on_progress=on_progress
    )
    for run, reason in results.failures.items():
        raise InputError(f"The run {run} failed: {reason} The same command tries again.")
    name = f"{kind.name} (yours)" if kind.name in BUILT_IN else kind.name
    runs = [run | {"method": name} for run in runs_of(results)]
    _check_budget(chosen, runs)
    ranked = tables(chosen, [*runs, *chosen.published()])
    tests = _tests(ranked, name)
    rows = [
        _row(table, entry, name, tests.get((table.title, entry.method)))
        for table in ranked
        for entry in table.entries
    ]
    _write(results.folder, chosen, name, ranked, tests, rows)
    return Benchmark(results.folder, rows, runs)


def _check_budget(suite: Suite, runs: list[Row]) -> None:
    for unit in suite.keys.keys() & LIMITS:
        if (used := max(run[unit] for run in runs)) > MOST_OVERSHOOT * suite.keys[unit]:
            raise InputError(
                f"A run used {used:,} {unit} of the suite's {suite.keys[unit]:,}, since a "
                "generation is never cut short. Give a smaller population, and another folder."
            )


def _tests(ranked: list[Table], name: str) -> dict[tuple[str, str], Comparison]:
    """Of the user's method against each other, by table and method. All form one family."""
    pairs = {
        (table.title, other.method): (own.values(table.measure), other.values(table.measure))
        for table in ranked
        for own in table.entries
        for other in table.entries
        if own.method == name != other.method
    }
    return dict(zip(pairs, compare_pairs(list(pairs.values())), strict=True))


def _row(table: Table, entry: Entry, name: str, test: Comparison | None) -> Row:
    estimates = {
        column: entry.estimate(column) for column in ("fitness", "held_out", *table.metrics)
    }
    return (
        {"setting": table.title, "rank": table.rank(entry), "method": entry.method}
        | {"is_yours": entry.method == name, "runs": len(entry.runs)}
        | {column: found.median for column, found in estimates.items() if found}
        | ({"A": test.superiority, "p": test.p, "adjusted_p": test.adjusted_p} if test else {})
    )


def _write(
    folder: Path,
    suite: Suite,
    name: str,
    ranked: list[Table],
    tests: dict[tuple[str, str], Comparison],
    rows: list[Row],
) -> None:
    columns = dict.fromkeys(key for row in rows for key in row)
    write_benchmark(folder / PAGE_FILE, suite, name, ranked, tests)
    write_atomically(folder / RANKING_FILE, csv_text([*columns], rows))
