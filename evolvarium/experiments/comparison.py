"""`compare` and `report`."""

import contextlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from evolvarium.core.errors import InputError
from evolvarium.experiments.experiment_file import make_plan, read_plan
from evolvarium.experiments.folder import RESULTS_FILE, ExperimentFolder
from evolvarium.experiments.machines import Machines
from evolvarium.experiments.results import Results
from evolvarium.experiments.scheduler import Progress, shown_in_notebook
from evolvarium.training.champion import Location
from evolvarium.training.lock import locked


def compare(
    experiment: Location | Mapping[str, Any],
    out: Location,
    *,
    workers: int | None = None,
    cluster: str | None = None,
    device: str = "cpu",
    on_progress: Callable[[Progress], None] | None = None,
) -> Results:
    """Run what is missing of an experiment, and write its results and report.

    Args:
        experiment: a TOML file, or its content. See docs/experiments.md.
        out: its folder. The same call resumes it, and a larger experiment adds to it.
        workers: processes on this machine; by default one for each core.
        cluster: the address of a Dask scheduler to run on instead.
        device: "cpu" or "cuda".
        on_progress: called about once a second with the runs' `total`, `finished` and `failed`.

    Returns:
        Its `rows`, as in results.csv, and its `failures`, which the next call tries again.

    Raises:
        InputError: the experiment has a mistake, or `out` holds other settings' or code's runs.
    """
    folder = ExperimentFolder(Path(out).expanduser())
    if isinstance(experiment, Mapping):
        plan = make_plan(experiment, Path(), folder.began_in_0_1)
    else:
        plan = read_plan(Path(experiment).expanduser(), folder.began_in_0_1)
    folder.check_free_for(plan)
    with contextlib.closing(Machines(workers, cluster, device)) as machines, locked(folder.path):
        machines.carry_out(plan, folder, shown_in_notebook(on_progress, plan.title))
        return _written(folder)


def report(folder: Location) -> Results:
    """Write results.csv, report.html, the figures and the table from the runs finished so far.

    Args:
        folder: an experiment's.

    Returns:
        The same as `compare`.

    Raises:
        InputError: it holds no experiment, or lacks runs that its results.csv has.
    """
    experiment = ExperimentFolder(Path(folder).expanduser())
    if gone := sorted(
        run for run in experiment.runs_in_results() if not (experiment.path / run).exists()
    ):
        raise InputError(
            f"{experiment.path} lacks the folders of {len(gone)} runs in its {RESULTS_FILE}, "
            f"such as {gone[0]}, so nothing was written. Put them back, make them again with "
            f"`compare`, or move {RESULTS_FILE} away to report on the rest."
        )
    return _written(experiment)


def _written(experiment: ExperimentFolder) -> Results:
    from evolvarium.experiments.reporting.page import write_report

    plan = experiment.plan()
    results = Results.read(plan, experiment)
    try:
        results.save()
    finally:  # also while a spreadsheet holds the table
        write_report(plan, experiment, results)
    return results
