"""Evolving an experiment's runs side by side on a GPU.

It leaves each run as a checkpoint at its last generation. The ordinary scheduler then measures the
champions on the CPU, and runs whatever does not suit a GPU.
"""

import itertools
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait

import numpy as np

from evolvarium.core.policy import PolicyBatch
from evolvarium.experiments.folder import ExperimentFolder
from evolvarium.experiments.plan import Cell, Plan, PlannedRun
from evolvarium.experiments.scheduler import Progress
from evolvarium.harness.gpu.simulator import GpuSimulator
from evolvarium.harness.methods.evolutionary import EncodedMethod
from evolvarium.harness.run import Training
from evolvarium.harness.settings import Settings

MOST_RUNS_AT_ONCE, MOST_GENOMES_AT_ONCE = 256, 100_000
CHECKPOINT_SECONDS = 20


def evolve_on_gpu(
    plan: Plan, folder: ExperimentFolder, on_progress: Callable[[Progress], None] | None
) -> None:
    finished, evolved = sum(folder.of(run).is_finished for run in plan.runs()), 0
    for cohort in _cohorts(plan, folder):
        progress, stop = dict.fromkeys((run.name for run in cohort), 0.0), threading.Event()
        with (
            GpuSimulator(members=len(cohort)) as simulator,
            ThreadPoolExecutor(len(cohort)) as threads,
        ):
            futures = [
                threads.submit(_evolve, run, folder, simulator, progress, stop) for run in cohort
            ]
            try:
                while True:
                    done, pending = wait(futures, timeout=0.5, return_when=FIRST_EXCEPTION)
                    for future in done:
                        future.result()
                    if on_progress:
                        on_progress(
                            Progress(plan.size, finished, 0, evolved + sum(progress.values()))
                        )
                    if not pending:
                        break
            finally:
                stop.set()
        evolved += len(cohort)


def _cohorts(plan: Plan, folder: ExperimentFolder) -> Iterator[list[PlannedRun]]:
    cells = [cell for cell in plan.cells if _suits_gpu(cell)]
    largest = max((cell.settings["method_options"]["population"] for cell in cells), default=1)
    size = min(MOST_RUNS_AT_ONCE, max(MOST_GENOMES_AT_ONCE // largest, 1))
    runs = (PlannedRun(cell, replicate) for cell in cells for replicate in range(plan.replicates))
    unfinished = (run for run in runs if not folder.of(run).is_finished)
    while cohort := list(itertools.islice(unfinished, size)):
        yield cohort


def _suits_gpu(cell: Cell) -> bool:
    settings = Settings.from_json(PlannedRun(cell, 0).settings)
    if not (isinstance(settings.method, EncodedMethod) and settings.task.kernel):
        return False
    encoding = settings.method.decoder(settings.task)
    policies = encoding.decode(encoding.random(1, np.random.default_rng(0)))
    return isinstance(policies, PolicyBatch) and policies.architecture.suits_gpu


def _evolve(
    run: PlannedRun,
    folder: ExperimentFolder,
    simulator: GpuSimulator,
    progress: dict[str, float],
    stop: threading.Event,
) -> None:
    own = folder.of(run)
    try:
        own.claim(run.settings)
        training = Training(Settings.from_json(run.settings), simulator, own.checkpoint())
        while training.progress < 1 and not stop.is_set():
            due = time.monotonic() + CHECKPOINT_SECONDS
            while training.progress < 1 and not stop.is_set() and time.monotonic() < due:
                training.advance()
                progress[run.name] = training.progress
            if content := training.checkpoint():
                own.save_checkpoint(content)
    except OSError:
        raise  # the disk's or the GPU's fault, which would stop every run
    except Exception:
        return  # the run's own fault, which the scheduler will meet again and report
    finally:
        simulator.leave()
