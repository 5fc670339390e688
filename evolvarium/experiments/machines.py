"""What an experiment runs on: local cores, with or without a GPU, or a cluster."""

import contextlib
from collections.abc import Callable

from evolvarium.core.errors import InputError
from evolvarium.experiments.folder import ExperimentFolder
from evolvarium.experiments.plan import Plan, PlannedRun
from evolvarium.experiments.scheduler import Progress, Queue, Scheduler
from evolvarium.experiments.segment import run_segments
from evolvarium.experiments.workers import ClusterWorkers, LocalWorkers
from evolvarium.simulation.gpu import wants_gpu
from evolvarium.simulation.rollout import worker_count


class Machines:
    def __init__(self, workers: int | None, cluster: str | None, device: str) -> None:
        if cluster and workers:
            raise InputError("A cluster has its own workers. Give either workers or a cluster.")
        if cluster and device != "cpu":
            raise InputError("A cluster runs on its CPUs. Give either a cluster or a device.")
        self._has_gpu, self._cores = wants_gpu(device), worker_count(workers)
        self._workers = ClusterWorkers(cluster) if cluster else LocalWorkers(self._cores)

    def carry_out(
        self, plan: Plan, folder: ExperimentFolder, on_progress: Callable[[Progress], None] | None
    ) -> None:
        """Make the runs that are missing. Call this with the folder's lock held."""
        folder.claim(plan)
        cohorts, room = self._for_gpu(plan, folder) if self._has_gpu else ([], 0)
        taken = {run.name for cohort in cohorts for run in cohort}
        alone = ([run] for run in plan.runs() if run.name not in taken)
        queues = [Queue(self._workers, run_segments, alone)]
        with contextlib.closing(LocalWorkers(room)) as feeders:
            if cohorts:
                from evolvarium.experiments.cohort import run_together

                queues.insert(0, Queue(feeders, run_together, iter(cohorts)))
            Scheduler(plan, folder, queues).run(on_progress)

    def _for_gpu(self, plan: Plan, folder: ExperimentFolder) -> tuple[list[list[PlannedRun]], int]:
        """The cohorts, and how many fit at once. Each needs a process, for its breeding."""
        from evolvarium.experiments.cohort import cohorts
        from evolvarium.simulation.gpu.launch import processes_that_fit

        found = cohorts([run for run in plan.runs() if not folder.of(run).is_finished])
        room = processes_that_fit(max(each.frame_bytes for each in found)) if found else 0
        return [cohort.runs for cohort in found], room

    def close(self) -> None:
        self._workers.close()
