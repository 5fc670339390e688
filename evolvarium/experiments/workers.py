"""Where segments run: processes on this machine, or a Dask cluster."""

import math
import os
import signal
import threading
import time
import warnings
from abc import ABC, abstractmethod
from concurrent.futures import BrokenExecutor, Future
from typing import Any, NamedTuple

import loky
import psutil

from evolvarium.core.errors import InputError
from evolvarium.core.extras import require_extra
from evolvarium.experiments.segment import Outcome, Segment, Work
from evolvarium.simulation.python_workers import ONE_THREAD

CONNECT_SECONDS = 20


class Lost(NamedTuple):
    """The worker or its GPU failed, so the same segments may be tried again."""

    reason: str = "Its worker died, perhaps for lack of memory."


class Workers(ABC):
    are_remote = False

    @abstractmethod
    def capacity(self) -> int:
        """How many calls may be under way."""

    @abstractmethod
    def start(self, work: Work, segments: list[Segment]) -> Future[Any]: ...

    @abstractmethod
    def collect(self, future: Future[Any]) -> list[Outcome] | Lost: ...

    @abstractmethod
    def close(self) -> None: ...


class LocalWorkers(Workers):
    """Each process is a pool of its own, so that a crash takes no other run with it."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._idle: list[Any] = []
        self._busy: dict[Future[Any], Any] = {}

    def capacity(self) -> int:
        return self._count

    def start(self, work: Work, segments: list[Segment]) -> Future[Any]:
        process = self._idle.pop() if self._idle else _new_process()
        future: Future[Any] = Future()
        try:
            future = process.submit(work, segments)
        except BrokenExecutor as error:  # it died while idle
            future.set_exception(error)
        self._busy[future] = process
        return future

    def collect(self, future: Future[Any]) -> list[Outcome] | Lost:
        process = self._busy.pop(future)
        if error := future.exception():
            process.shutdown(kill_workers=True)
            return Lost() if isinstance(error, BrokenExecutor) else Lost(str(error))
        self._idle.append(process)
        return future.result()

    def close(self) -> None:
        for process in (*self._idle, *self._busy.values()):
            process.shutdown(kill_workers=True)


def _new_process() -> Any:
    return loky.ProcessPoolExecutor(1, initializer=_serve, initargs=(os.getpid(),), env=ONE_THREAD)


def _serve(coordinator: int) -> None:
    """Leave Ctrl-C to the coordinator, and never outlive it."""

    def follow() -> None:
        while psutil.pid_exists(coordinator) and os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    parent = os.getppid()
    threading.Thread(target=follow, daemon=True).start()


class ClusterWorkers(Workers):
    are_remote = True

    def __init__(self, address: str) -> None:
        require_extra("cluster")
        import distributed

        self._address = address
        try:
            self._client = distributed.Client(
                address, timeout=CONNECT_SECONDS, set_as_default=False
            )
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
        self._executor = self._client.get_executor(pure=False)
        self._threads, self._counted_at = -1, -math.inf

    def capacity(self) -> int:
        """Twice the threads, so that none waits for the network. Workers may come and go."""
        self._check_connected()
        if time.monotonic() > self._counted_at + 1:
            threads: Any = self._client.nthreads()
            if not threads and self._threads:  # they may yet come, as from a queue of jobs
                warnings.warn(
                    f"The scheduler at {self._address} has no workers, so nothing runs until one "
                    f"joins. Start one with `dask worker {self._address} --nthreads 1`, or press "
                    "Ctrl-C; the same command resumes.",
                    stacklevel=2,
                )
            self._threads, self._counted_at = sum(threads.values()), time.monotonic()
        return max(2 * self._threads, 1)

    def start(self, work: Work, segments: list[Segment]) -> Future[Any]:
        return self._executor.submit(_run_wrapped, _Parcel((work, segments)))

    def collect(self, future: Future[Any]) -> list[Outcome] | Lost:
        self._check_connected()
        if future.cancelled():
            return Lost()
        if error := future.exception():
            return Lost(f"{type(error).__name__}: {error}")
        return future.result().content

    def _check_connected(self) -> None:
        if self._client.status != "running":
            raise ConnectionError(
                f"Lost the scheduler at {self._address}. The same command resumes."
            )

    def close(self) -> None:
        self._client.close()


class _Parcel:
    """Keeps Dask from reading the tuples and dicts inside as a task graph."""

    def __init__(self, content: Any) -> None:
        self.content = content


def _run_wrapped(call: _Parcel) -> _Parcel:
    work, segments = call.content
    return _Parcel(work(segments))
