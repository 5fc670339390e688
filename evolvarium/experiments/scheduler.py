"""Keeping the workers busy, and the folder up to date."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import NamedTuple

from evolvarium.core.errors import InputError
from evolvarium.experiments.folder import ExperimentFolder
from evolvarium.experiments.plan import Plan, PlannedRun
from evolvarium.experiments.segment import Failed, Outcome, Paused, Segment, registered_for
from evolvarium.experiments.workers import Workers
from evolvarium.training.files import write_atomically
from evolvarium.training.run_folder import ERROR_FILE

TRIES = 2  # of a segment whose worker dies


class Progress(NamedTuple):
    total: int
    finished: int
    failed: int
    under_way: float  # the parts of unfinished runs that are done, summed


class Job(NamedTuple):
    run: PlannedRun
    checkpoint: bytes | None
    progress: float = 0.0
    deaths: int = 0


class Scheduler:
    """Holds only the runs under way, so its memory does not grow with the experiment."""

    def __init__(self, plan: Plan, folder: ExperimentFolder, workers: Workers) -> None:
        self._plan, self._folder, self._workers = plan, folder, workers
        self._registered = registered_for(plan)
        self._finished = sum(folder.of(run).is_finished for run in plan.runs())
        self._failed = 0
        self._unstarted = self._new_jobs()
        self._paused: deque[Job] = deque()
        self._under_way: dict[Future[Outcome], Job] = {}

    def run(self, on_progress: Callable[[Progress], None] | None) -> None:
        self._fill()
        while True:
            if on_progress:
                begun = sum(job.progress for job in (*self._under_way.values(), *self._paused))
                on_progress(Progress(self._plan.size, self._finished, self._failed, begun))
            if not self._under_way:
                return
            done, _ = wait(self._under_way, timeout=1, return_when=FIRST_COMPLETED)
            outcomes = [self._collect(future) for future in done]
            self._fill()  # first, so that no worker waits for the disk
            for run, outcome in outcomes:
                self._store(run, outcome)

    def _new_jobs(self) -> Iterator[Job]:
        for run in self._plan.runs():
            folder = self._folder.of(run)
            if not folder.is_finished:
                folder.claim(run.settings)
                try:
                    yield Job(run, folder.checkpoint())
                except InputError as error:
                    self._store(run, Failed(str(error)))

    def _fill(self) -> None:
        while len(self._under_way) < self._workers.capacity():
            job = self._paused.popleft() if self._paused else next(self._unstarted, None)
            if job is None:
                return
            segment = Segment(job.run.settings, job.checkpoint, self._registered)
            self._under_way[self._workers.start(segment)] = job

    def _collect(self, future: Future[Outcome]) -> tuple[PlannedRun, Outcome | None]:
        job, outcome = self._under_way.pop(future), self._workers.collect(future)
        if isinstance(outcome, Paused):
            self._paused.append(Job(job.run, *outcome))
        elif outcome is None and job.deaths + 1 < TRIES:
            self._paused.append(job._replace(deaths=job.deaths + 1))
        elif outcome is None:
            outcome = Failed(f"Its worker died {TRIES} times, perhaps for lack of memory.")
        return job.run, outcome

    def _store(self, run: PlannedRun, outcome: Outcome | None) -> None:
        folder = self._folder.of(run)
        if isinstance(outcome, Paused):
            folder.save_checkpoint(outcome.checkpoint)
        elif isinstance(outcome, Failed):
            reason = " ".join(outcome.reason.split())
            write_atomically(folder.path / ERROR_FILE, f"{reason}\n\n{outcome.details}")
            self._failed += 1
        elif outcome is not None:
            folder.save_run(outcome)
            self._finished += 1
