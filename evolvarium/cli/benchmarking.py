"""The commands that tune a method and rank it."""

import itertools
import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

from evolvarium.cli.arguments import (
    Agents,
    Assignments,
    Cluster,
    Conditions,
    Device,
    Evaluations,
    Generations,
    Seed,
    Steps,
    Workers,
    as_assignments,
    as_value,
    conditions_from,
    options_from,
)
from evolvarium.cli.terminal import ProgressBar, print_table, showing
from evolvarium.core.errors import InputError

MethodName = Annotated[str, typer.Argument(help="A built-in method, or one from --plugin.")]
Folder = Annotated[Path, typer.Option(help="Its folder. The same command resumes it.")]


def tune(
    context: typer.Context,
    method: MethodName,
    task: Annotated[str, typer.Argument(help="For example pendulums, or a Gymnasium id.")],
    out: Folder,
    trials: Annotated[int, typer.Option(help="Choices of options to try.")] = 50,
    runs: Annotated[int, typer.Option(help="Of each trial that is not pruned.")] = 4,
    ranges: Annotated[
        list[str] | None,
        typer.Option("--range", metavar="KEY=LOW..HIGH", help="Or KEY=[A,B], or KEY=null."),
    ] = None,
    agents: Agents = None,
    seed: Seed = 0,
    generations: Generations = None,
    evaluations: Evaluations = None,
    steps: Steps = None,
    condition: Conditions = None,
    assignments: Assignments = None,
    workers: Workers = None,
) -> None:
    """Search for a method's best options, and confirm them on fresh seeds."""
    from evolvarium.benchmarking import tuning

    budget = {"generations": generations, "evaluations": evaluations, "steps": steps}
    options = options_from(assignments, n_agents=agents, **budget)
    _refuse_flags(options, "trials", "runs", "ranges")
    with ProgressBar(f"Tuning {method}") as bar:
        found = tuning.tune(
            method,
            task,
            out=out,
            trials=trials,
            runs=runs,
            ranges={name: _range(text) for name, text in options_from(ranges).items()},
            seed=seed,
            conditions=conditions_from(condition),
            workers=workers,
            on_progress=showing(bar, unit="trials"),
            **options,
        )
    untuned = "failed" if found.default_score is None else f"scored {found.default_score:.3f}"
    print(f"On fresh seeds, the best scored {found.best_score:.3f}. The untuned method {untuned}.")
    print(f"Saved {found.folder / tuning.TRIALS_FILE} and {found.folder / tuning.BEST_FILE}")
    words = [
        "evolvarium",
        *context.obj,
        "train",
        method,
        task,
        *as_assignments(options | found.best_options),
    ]
    words += [word for each in condition or () for word in ("--condition", each)]
    print(f"Use them with: {shlex.join(words)}")


def _range(given: Any) -> Any:
    """What is no pair of numbers, and no list of words, is left for `tune` to take or refuse."""
    if not isinstance(given, str):
        return given
    if given.startswith("[") and given.endswith("]"):
        words = (word.strip(" '\"") for word in given[1:-1].split(","))
        return [as_value(word.lower() if word in ("True", "False") else word) for word in words]
    return tuple(map(as_value, given.split(".."))) if ".." in given else given


def _refuse_flags(options: dict[str, Any], *flags: str) -> None:
    for key in options.keys() & {*flags, "method", "task", "on_progress"}:
        raise InputError(f"{key} is no option of a run, so --set cannot give it.")


def benchmark(
    method: MethodName,
    out: Folder,
    suite: Annotated[str, typer.Option(help="paper, any-start, tmaze or few-steps.")] = "paper",
    replicates: Annotated[int, typer.Option(help="Runs of each setting.")] = 10,
    assignments: Assignments = None,
    workers: Workers = None,
    cluster: Cluster = None,
    device: Device = "cpu",
) -> None:
    """Run a method on a suite, and rank it among the published runs of the built-in ones."""
    from evolvarium.benchmarking import benchmark

    options = options_from(assignments)
    _refuse_flags(options, "suite", "replicates", "cluster")
    with ProgressBar(f"{method} on {suite}") as bar:
        found = benchmark.benchmark(
            method,
            suite,
            out=out,
            replicates=replicates,
            workers=workers,
            cluster=cluster,
            device=device,
            on_progress=showing(bar, "Writing the report."),
            **options,
        )
    for setting, group in itertools.groupby(found.rows, lambda row: row["setting"]):
        rows = list(group)
        columns = dict.fromkeys(
            key for row in rows for key in row if key not in ("setting", "is_yours", "p")
        )
        print_table([{key: _spelt(row.get(key, "")) for key in columns} for row in rows], setting)
    print(f"Saved {found.folder / benchmark.PAGE_FILE} and {found.folder / benchmark.RANKING_FILE}")


def _spelt(value: Any) -> str:
    return (
        f"{value:.3g}"
        if isinstance(value, float) and abs(value) < 1000
        else f"{value:.0f}"
        if isinstance(value, float)
        else str(value)
    )
