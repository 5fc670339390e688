"""`compare` and `report`."""

import contextlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from evolvarium.core.errors import InputError
from evolvarium.experiments.experiment_file import make_plan, read_plan
from evolvarium.experiments.folder import RESULTS_FILE, ExperimentFolder
from evolvarium.experiments.results import Results
from evolvarium.experiments.scheduler import Progress, Scheduler
from evolvarium.experiments.workers import ClusterWorkers, LocalWorkers
from evolvarium.harness.champion import Location
from evolvarium.harness.files import write_atomically
from evolvarium.harness.gpu import wants_gpu
from evolvarium.harness.rollout import worker_count
from evolvarium.harness.run_folder import locked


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
    if cluster and workers:
        raise InputError("A cluster has its own workers. Give either workers or a cluster.")
    if cluster and device != "cpu":
        raise InputError("A cluster runs on its CPUs. Give either a cluster or a device.")
    on_gpu = wants_gpu(device)
    local_workers = worker_count(workers)
    if isinstance(experiment, Mapping):
        plan = make_plan(experiment)
    else:
        plan = read_plan(Path(experiment).expanduser())
    folder = ExperimentFolder(Path(out).expanduser())
    folder.check_free_for(plan)
    pool = ClusterWorkers(cluster) if cluster else LocalWorkers(local_workers)
    with contextlib.closing(pool), locked(folder.path):
        folder.claim(plan)
        if on_gpu:
            from evolvarium.experiments.gpu_pass import evolve_on_gpu

            evolve_on_gpu(plan, folder, local_workers, on_progress)
        Scheduler(plan, folder, pool).run(on_progress)
        return report(folder.path)


def report(folder: Location) -> Results:
    """Write results.csv, report.html, the figures and the table from the runs finished so far."""
    from evolvarium.experiments.reporting.page import write_report

    experiment = ExperimentFolder(Path(folder).expanduser())
    plan = experiment.plan()
    results = Results.read(plan, experiment)
    write_atomically(experiment.path / RESULTS_FILE, results.to_csv())
    write_report(plan, experiment, results)
    return results
