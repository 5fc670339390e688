"""What an experiment runs on: local cores, with or without a GPU, or a cluster."""

from collections.abc import Callable

from evolvarium.core.errors import InputError
from evolvarium.experiments.folder import ExperimentFolder
from evolvarium.experiments.plan import Plan
from evolvarium.experiments.scheduler import Progress, Scheduler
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
        if self._has_gpu:
            from evolvarium.experiments.gpu_pass import evolve_on_gpu

            evolve_on_gpu(plan, folder, self._cores, on_progress)
        Scheduler(plan, folder, self._workers).run(on_progress)

    def close(self) -> None:
        self._workers.close()
