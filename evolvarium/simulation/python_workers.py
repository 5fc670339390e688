"""Episodes that are stepped from Python, shared among processes."""

import contextlib
import itertools
import signal
import time
from collections.abc import Sequence
from functools import lru_cache
from multiprocessing.connection import Connection, Pipe, wait
from typing import Any

import cloudpickle

from evolvarium.core.policy import Policy
from evolvarium.core.task import Episodes, Task
from evolvarium.envs.foreign.registrations import GymnasiumIds
from evolvarium.simulation.python_rollout import Outcome, played

STARTING_SECONDS = 0.5  # of playing alone, before processes are worth starting
SHARING_SECONDS = 0.005  # of work that is left, for a share of it to be worth sending
SHARE = 0.7  # of an even split, so that a helper comes back for more rather than finish last
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class _Work:
    """Jobs as `played` numbers them. This process plays from the first, helpers from the last."""

    def __init__(self, policies: Sequence[Policy], task: Task, episodes: Episodes) -> None:
        self.policies, self.task, self.episodes = policies, task, episodes
        self.outcomes: list[Any] = [None] * (len(policies) * len(episodes.seeds))
        self.end = len(self.outcomes)  # helpers have the jobs from here on
        self.unit = 1 if task.resets_fully else len(episodes.seeds)  # jobs that stay together
        self._packed_task = b""

    def packed(self, jobs: range) -> tuple[bytes, bytes]:
        count = len(self.episodes.seeds)
        own = {at: self.policies[at] for at in range(jobs[0] // count, jobs[-1] // count + 1)}
        self._packed_task = self._packed_task or cloudpickle.dumps(self.task)
        return self._packed_task, cloudpickle.dumps((own, self.episodes, jobs))


class PythonWorkers:
    """This process and `workers - 1` helpers.

    A helper has only copies, and imports modules afresh. So it must first repeat an outcome of this
    process, and whatever it fails at is done here, where an error is raised as without helpers.
    They talk through pipes, since an executor's threads would wait for the GIL at every turn.
    """

    def __init__(self, workers: int) -> None:
        self._wanted = workers - 1
        self._seconds = 0.0
        self._processes: list[Any] = []
        self._on_trial: dict[Connection, list[Outcome]] = {}
        self._idle: list[Connection] = []
        self._busy: dict[Connection, range] = {}

    def close(self) -> None:
        """From now on, this process plays alone."""
        for process in self._processes:
            process.terminate()
        for process in self._processes:
            process.join()
        for pipe in (*self._on_trial, *self._idle, *self._busy):
            pipe.close()
        self._wanted, self._processes, self._on_trial, self._idle, self._busy = 0, [], {}, [], {}

    def run(self, policies: Sequence[Policy], task: Task, episodes: Episodes) -> list[Outcome]:
        """Every policy's every episode."""
        work, started = _Work(policies, task, episodes), time.perf_counter()
        jobs = itertools.takewhile(lambda job: job < work.end, itertools.count())
        try:
            with contextlib.closing(played(policies, task, episodes, jobs)) as own:
                for job, outcome in enumerate(own):
                    work.outcomes[job] = outcome
                    if self._wanted:
                        self._share(work, job + 1, time.perf_counter() - started)
            while self._busy:
                self._collect(work, None)
        finally:
            if self._busy:  # their answers would be taken for the next call's
                self.close()
        self._seconds += time.perf_counter() - started
        failed = [job for job, outcome in enumerate(work.outcomes) if outcome is None]
        for job, outcome in zip(failed, played(policies, task, episodes, failed), strict=True):
            work.outcomes[job] = outcome
        return work.outcomes

    def _share(self, work: _Work, done: int, seconds: float) -> None:
        left = (work.end - done) // work.unit
        if left * work.unit * seconds / done < SHARING_SECONDS:
            return
        self._collect(work, 0)
        try:
            if self._seconds + seconds > STARTING_SECONDS and done >= work.unit:
                self._start(work, min(self._wanted, left) - len(self._processes))
            size = max(round(SHARE * left / (len(self._idle) + len(self._busy) + 1)), 1) * work.unit
            while self._idle and work.end - size > done:
                pipe, jobs = self._idle.pop(), range(work.end - size, work.end)
                self._busy[pipe], work.end = jobs, jobs.start
                pipe.send(work.packed(jobs))
        except Exception:  # a user's part may fail to pickle in any way
            self.close()

    def _start(self, work: _Work, count: int) -> None:
        from loky.backend.process import LokyProcess

        for _ in range(count):
            pipe, theirs = Pipe()
            self._on_trial[pipe] = work.outcomes[: work.unit]
            arguments = theirs, GymnasiumIds.now(()), work.packed(range(work.unit))
            process = LokyProcess(target=_help, args=arguments, daemon=True, env=ONE_THREAD)
            process.start()
            self._processes.append(process)
            theirs.close()

    def _collect(self, work: _Work, timeout: float | None) -> None:
        ready: list[Any] = wait([*self._on_trial, *self._busy], timeout)
        for pipe in ready:
            try:
                outcomes = pipe.recv()
            except (EOFError, OSError):
                outcomes = None
            if outcomes is None or outcomes != self._on_trial.get(pipe, outcomes):
                self.close()
                return
            if self._on_trial.pop(pipe, None) is None:
                jobs = self._busy.pop(pipe)
                work.outcomes[jobs.start : jobs.stop] = outcomes
            self._idle.append(pipe)


def _help(pipe: Connection, ids: GymnasiumIds, packed: tuple[bytes, bytes]) -> None:
    """Until anything fails, as the pipe does when the coordinator is gone."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with contextlib.suppress(Exception):
        ids.repeat()
        while True:
            policies, episodes, jobs = cloudpickle.loads(packed[1])
            pipe.send(list(played(policies, _unpacked(packed[0]), episodes, jobs)))
            packed = pipe.recv()


@lru_cache(maxsize=64)  # a task may compile rules, or make an env to learn its spaces
def _unpacked(task: bytes) -> Task:
    return cloudpickle.loads(task)
