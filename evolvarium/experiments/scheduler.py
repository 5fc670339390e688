"""Keeping the workers busy, and the folder up to date."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from evolvarium.core.notebook import NotebookBar
from evolvarium.experiments.folder import ExperimentFolder
from evolvarium.experiments.plan import Plan, PlannedRun
from evolvarium.experiments.segment import Failed, Outcome, Paused, Segment, Work, registered_for
from evolvarium.experiments.workers import Lost, Workers
from evolvarium.training.files import write_atomically
from evolvarium.training.run_files import RunFiles
from evolvarium.training.run_folder import ERROR_FILE

TRIES = 2  # of a segment whose worker is lost


class Progress(NamedTuple):
    """What `on_progress` gets. It counts runs, or in `tune` trials.

    Attributes:
        total: all that are planned.
        finished: those that are done.
        failed: those that ended with an error.
        under_way: the parts of unfinished ones that are done, summed.
    """

    total: int
    finished: int
    failed: int
    under_way: float

    @property
    def share(self) -> float:
        """From 0, to 1 only when all have ended."""
        ended = self.finished + self.failed
        return 1.0 if ended == self.total else min((ended + self.under_way) / self.total, 0.99)

    def status(self, unit: str) -> str:
        """Such as "3 of 10 runs, 1 failed", if `unit` is "runs"."""
        return f"{self.finished} of {self.total} {unit}" + f", {self.failed} failed" * bool(
            self.failed
        )


def shown_in_notebook(
    on_progress: Callable[[Progress], None] | None, title: str, unit: str = "runs"
) -> Callable[[Progress], None]:
    bar = NotebookBar(title)

    def tell(progress: Progress) -> None:
        if bar.is_due(progress.share):
            bar.show(progress.share, progress.status(unit))
        if on_progress:
            on_progress(progress)

    return tell


class Job(NamedTuple):
    run: PlannedRun
    checkpoint: bytes | None
    progress: float = 0.0
    losses: int = 0


@dataclass(eq=False)
class Queue:
    """Workers of one kind, and the runs that wait for them. A worker takes a group at a time."""

    workers: Workers
    work: Work
    unstarted: Iterator[list[PlannedRun]]
    paused: deque[list[Job]] = field(default_factory=deque)


class Scheduler:
    """Holds only the runs under way, so its memory does not grow with the experiment.

    The last queue's capacity bounds all of them, and it scores the runs that others complete.
    """

    def __init__(self, plan: Plan, folder: ExperimentFolder, queues: list[Queue]) -> None:
        self._plan, self._folder, self._queues = plan, folder, queues
        self._registered = registered_for(cell.settings for cell in plan.cells)
        self._finished = sum(folder.of(run).is_finished for run in plan.runs())
        self._failed = 0
        self._under_way: dict[Future[Any], tuple[Queue, list[Job]]] = {}

    def run(self, on_progress: Callable[[Progress], None] | None) -> None:
        self._fill()
        while True:
            if on_progress:
                groups = [jobs for _, jobs in self._under_way.values()]
                groups += [jobs for queue in self._queues for jobs in queue.paused]
                begun = sum(job.progress for jobs in groups for job in jobs)
                on_progress(Progress(self._plan.size, self._finished, self._failed, begun))
            if not self._under_way:
                return
            done, _ = wait(self._under_way, timeout=1, return_when=FIRST_COMPLETED)
            outcomes = [outcome for future in done for outcome in self._collect(future)]
            self._fill()  # first, so that no worker waits for the disk
            for run, outcome in outcomes:
                self._store(run, outcome)

    def _fill(self) -> None:
        for queue in self._queues:
            while self._has_room(queue) and (jobs := self._next_group(queue)):
                segments = [Segment(j.run.settings, j.checkpoint, self._registered) for j in jobs]
                self._under_way[queue.workers.start(queue.work, segments)] = queue, jobs

    def _has_room(self, queue: Queue) -> bool:
        own = sum(each is queue for each, _ in self._under_way.values())
        in_all = self._queues[-1].workers.capacity()
        return own < queue.workers.capacity() and len(self._under_way) < in_all

    def _next_group(self, queue: Queue) -> list[Job]:
        if queue.paused:
            return queue.paused.popleft()
        return next(filter(None, (list(self._new_jobs(runs)) for runs in queue.unstarted)), [])

    def _new_jobs(self, runs: Iterable[PlannedRun]) -> Iterator[Job]:
        for run in runs:
            folder = self._folder.of(run)
            if not folder.is_finished:
                is_remote = self._queues[-1].workers.are_remote
                folder.claim(
                    run.settings,
                    run.cell.code.replace(machine=None) if is_remote else run.cell.code,
                )
                yield Job(run, folder.checkpoint())

    def _collect(self, future: Future[Any]) -> list[tuple[PlannedRun, Outcome]]:
        queue, jobs = self._under_way.pop(future)
        outcomes = queue.workers.collect(future)
        if isinstance(outcomes, Lost):
            if jobs[0].losses + 1 < TRIES:
                queue.paused.append([job._replace(losses=job.losses + 1) for job in jobs])
                return []
            outcomes = [Failed(f"{outcomes.reason} It was tried {TRIES} times.")] * len(jobs)
        by_run = [(job.run, outcome) for job, outcome in zip(jobs, outcomes, strict=True)]
        paused = [Job(run, *outcome) for run, outcome in by_run if isinstance(outcome, Paused)]
        if going_on := [job for job in paused if job.progress < 1]:
            queue.paused.append(going_on)
        self._queues[-1].paused.extend([job] for job in paused if job.progress >= 1)
        return by_run

    def _store(self, run: PlannedRun, outcome: Outcome) -> None:
        folder = self._folder.of(run)
        if isinstance(outcome, Paused):
            folder.save_checkpoint(outcome.checkpoint)
        elif isinstance(outcome, Failed):
            if outcome.so_far:
                folder.save_unfinished(outcome.so_far)
            reason = " ".join(outcome.reason.split())
            write_atomically(folder.path / ERROR_FILE, f"{reason}\n\n{outcome.details}")
            self._failed += 1
        elif isinstance(outcome, RunFiles):
            folder.save_run(outcome)
            folder.drop_checkpoint()
            self._finished += 1
