"""The `compare` and `report` commands."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from evolvarium.cli.arguments import Device, Workers
from evolvarium.cli.terminal import ProgressBar, complain, console

if TYPE_CHECKING:
    from evolvarium.experiments.results import Results
    from evolvarium.experiments.scheduler import Progress

MOST_FAILURES_SHOWN = 10


def compare(
    experiment: Annotated[Path, typer.Argument(help="A TOML file.")],
    out: Annotated[
        Path, typer.Option(help="The experiment's folder. The same command resumes it.")
    ],
    workers: Workers = None,
    cluster: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler to run on.")
    ] = None,
    device: Device = "cpu",
) -> None:
    """Run methods x options x replicates, and write results.csv and report.html."""
    from evolvarium.experiments import comparison

    logging.getLogger("distributed.client").disabled = True  # it logs tracebacks of what we report

    def show(progress: "Progress") -> None:
        total, finished, failed, under_way = progress
        status = f"{finished} of {total} runs" + (f", {failed} failed" if failed else "")
        share = (finished + failed + under_way) / total
        bar.show(1 if finished + failed == total else min(share, 0.99), status)
        if finished + failed == total:
            console.print("Writing the report.")

    with ProgressBar(experiment.name) as bar:
        results = comparison.compare(
            experiment, out, workers=workers, cluster=cluster, device=device, on_progress=show
        )
    _conclude(results)
    if results.failures:
        raise typer.Exit(1)


def report(folder: Annotated[Path, typer.Argument(help="An experiment's folder.")]) -> None:
    """Write an experiment's results and report again, finished or not."""
    from evolvarium.experiments import comparison

    _conclude(comparison.report(folder))


def _conclude(results: "Results") -> None:
    from evolvarium.experiments.folder import REPORT_FILE, RESULTS_FILE

    for run, reason in list(results.failures.items())[:MOST_FAILURES_SHOWN]:
        complain(f"Failed: {run}: {reason}")
    if results.failures:
        complain(f"Runs that failed: {len(results.failures)}. Each has an error.txt in its folder.")
    print(f"{len(results.rows)} of {results.planned} runs are finished.")
    print(f"Saved {results.folder / RESULTS_FILE} and {results.folder / REPORT_FILE}")
