"""The commands that make many runs."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from evolvarium.cli.arguments import Assignments, Cluster, Device, Workers, count, options_from
from evolvarium.cli.terminal import ProgressBar, complain, print_table, showing
from evolvarium.core.errors import InputError

if TYPE_CHECKING:
    from evolvarium.experiments.results import Results

MOST_FAILURES_SHOWN = 10


def compare(
    experiment: Annotated[Path, typer.Argument(help="A TOML file.")],
    out: Annotated[
        Path, typer.Option(help="The experiment's folder. The same command resumes it.")
    ],
    workers: Workers = None,
    cluster: Cluster = None,
    device: Device = "cpu",
) -> None:
    """Run methods x options x replicates, and write results.csv and report.html."""
    from evolvarium.experiments import comparison

    with ProgressBar(experiment.name) as bar:
        show = showing(bar, "Writing the report.")
        results = comparison.compare(
            experiment, out, workers=workers, cluster=cluster, device=device, on_progress=show
        )
    _conclude(results)
    if results.failures:
        raise typer.Exit(1)


def reproduce(
    study: Annotated[str, typer.Argument(help="hormones or modular.")],
    out: Annotated[
        Path | None,
        typer.Option(
            help="The study's folder. The same command resumes it.", show_default="runs/STUDY"
        ),
    ] = None,
    figure: Annotated[
        list[str] | None, typer.Option(help="Only this figure, such as 6. May be repeated.")
    ] = None,
    quick: Annotated[bool, typer.Option("--quick", help="A try that proves nothing.")] = False,
    replicates: Annotated[str | None, count("Runs of each setting.")] = None,
    generations: Annotated[str | None, count("Generations of each run.")] = None,
    seed: Annotated[int | None, typer.Option(help="For other runs than the published.")] = None,
    assignments: Assignments = None,
    workers: Workers = None,
    cluster: Cluster = None,
    device: Device = "cpu",
) -> None:
    """Run a paper's experiments, draw its figures, and give a verdict on each of its claims."""
    from evolvarium.papers import reproduction

    changes = options_from(assignments, replicates=replicates, generations=generations, seed=seed)
    for key in changes.keys() & {"figures", "quick", "cluster", "on_progress"}:
        raise InputError(f"{key} is no option of a run, so --set cannot give it.")
    with ProgressBar(study) as bar:
        found = reproduction.reproduce(
            study,
            out or Path("runs", study + "-quick" * quick),
            figures=figure or (),
            quick=quick,
            workers=workers,
            cluster=cluster,
            device=device,
            on_progress=showing(bar, "Analysing the runs."),
            **changes,
        )
    print_table([_folded(row) for row in found.verdicts])
    print(found.scale)
    print(f"Saved {found.page}")


def _folded(row: dict[str, str]) -> dict[str, str]:
    """To fit a terminal."""
    ours = row["ours"].replace("; ", "\n")
    return {
        "claim": f"[{row['figure']}] {row['claim']}",
        "evidence": f"paper: {row['paper']}\nours: {ours}\ndepartures: {row['departures']}",
        "verdict": row["verdict"],
    }


def report(folder: Annotated[Path, typer.Argument(help="An experiment's folder.")]) -> None:
    """Write an experiment's results and report again, finished or not."""
    from evolvarium.experiments import comparison

    _conclude(comparison.report(folder))


def _conclude(results: "Results") -> None:
    from evolvarium.experiments.folder import REPORT_FILE, RESULTS_FILE

    for run, reason in list(results.failures.items())[:MOST_FAILURES_SHOWN]:
        complain(f"Failed: {run}: {reason}")
    if results.failures:
        complain(f"Runs that failed: {len(results.failures)}. Their folders hold the details.")
    print(f"{len(results.rows)} of {results.planned} runs are finished.")
    print(f"Saved {results.folder / RESULTS_FILE} and {results.folder / REPORT_FILE}")
