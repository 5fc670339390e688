"""`compare` and `report`."""

import contextlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from evolvarium.experiments.experiment_file import make_plan, read_plan
from evolvarium.experiments.folder import ExperimentFolder
from evolvarium.experiments.machines import Machines
from evolvarium.experiments.results import Results
from evolvarium.experiments.scheduler import Progress
from evolvarium.training.champion import Location
from evolvarium.training.run_folder import locked


def compare(
    experiment: Location | Mapping[str, Any],
    out: Location,
    *,
    workers: int | None = None,
    cluster: str | None = None,
    device: str = "cpu",
    on_progress: Callable[[Progress], None] | None = None,
) -> Results:
    """Run what is missing of an experiment (a TOML file, or its content), and write the report.

    A run that fails is listed in the result's `failures`, and is tried again by the next call.
    """
    if isinstance(experiment, Mapping):
        plan = make_plan(experiment)
    else:
        plan = read_plan(Path(experiment).expanduser())
    folder = ExperimentFolder(Path(out).expanduser())
    folder.check_free_for(plan)
    with contextlib.closing(Machines(workers, cluster, device)) as machines, locked(folder.path):
        machines.carry_out(plan, folder, on_progress)
        return report(folder.path)


def report(folder: Location) -> Results:
    """Write results.csv, report.html, the figures and the table from the runs finished so far."""
    from evolvarium.experiments.reporting.page import write_report

    experiment = ExperimentFolder(Path(folder).expanduser())
    plan = experiment.plan()
    results = Results.read(plan, experiment)
    results.save()
    write_report(plan, experiment, results)
    return results
