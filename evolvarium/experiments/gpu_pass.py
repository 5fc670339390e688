"""Evolving an experiment's runs side by side on a GPU.

Each cohort has a process, since breeding holds Python's lock. The pass leaves each run as a
checkpoint at its last generation. The ordinary scheduler then measures the champions on the CPU,
and runs whatever does not suit a GPU.
"""

import contextlib
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from typing import Any

from evolvarium.core.errors import InputError
from evolvarium.experiments.cohort import cohorts, run_segments
from evolvarium.experiments.folder import ExperimentFolder
from evolvarium.experiments.plan import Plan, PlannedRun
from evolvarium.experiments.scheduler import Progress
from evolvarium.experiments.segment import Paused, Segment, registered_for
from evolvarium.experiments.workers import new_process
from evolvarium.simulation.gpu.launch import processes_that_fit
from evolvarium.simulation.gpu.simulator import DeviceError


def evolve_on_gpu(
    plan: Plan,
    folder: ExperimentFolder,
    workers: int,
    on_progress: Callable[[Progress], None] | None,
) -> None:
    unfinished = [run for run in plan.runs() if not folder.of(run).is_finished]
    waiting, registered = cohorts(unfinished), registered_for(plan)
    if not waiting:
        return
    room = min(workers, processes_that_fit(max(cohort.frame_bytes for cohort in waiting)))
    progress: dict[str, float] = {}
    under_way: dict[Future[list[Paused | None]], tuple[Any, list[PlannedRun]]] = {}

    def go_on(process: Any, runs: list[PlannedRun]) -> None:
        segments = _segments(runs, folder, registered)
        while not segments and waiting:
            segments = _segments(waiting.pop().runs, folder, registered)
        if segments:
            future = process.submit(run_segments, [segment for _, segment in segments])
            under_way[future] = process, [run for run, _ in segments]

    with contextlib.ExitStack() as processes:
        for _ in range(min(room, len(waiting))):
            process = new_process()
            processes.callback(process.shutdown, kill_workers=True)
            go_on(process, [])
        while under_way:
            for future in wait(under_way, timeout=1, return_when=FIRST_COMPLETED).done:
                process, runs = under_way.pop(future)
                if isinstance(future.exception(), BrokenExecutor):
                    raise DeviceError("A process that fed the GPU died. The same command resumes.")
                going_on = []
                for run, paused in zip(runs, future.result(), strict=True):
                    if paused:
                        folder.of(run).save_checkpoint(paused.checkpoint)
                        progress[run.name] = paused.progress
                        going_on += [run] * (paused.progress < 1)
                go_on(process, going_on)
            if on_progress:
                finished = plan.size - len(unfinished)
                on_progress(Progress(plan.size, finished, 0, sum(progress.values())))


def _segments(
    runs: list[PlannedRun], folder: ExperimentFolder, registered: bytes
) -> list[tuple[PlannedRun, Segment]]:
    segments = []
    for run in runs:
        folder.of(run).claim(run.settings)
        with contextlib.suppress(InputError):  # a damaged checkpoint, which the scheduler reports
            segments.append((run, Segment(run.settings, folder.of(run).checkpoint(), registered)))
    return segments
