"""Where segments run: processes on this machine, or a Dask cluster."""

import os
import signal
import threading
import time
from abc import ABC, abstractmethod
from concurrent.futures import BrokenExecutor, Future
from typing import Any

import loky
import psutil

from evolvarium.core.errors import InputError
from evolvarium.core.extras import require_extra
from evolvarium.experiments.segment import Failed, Outcome, Segment, run_segment

CONNECT_SECONDS = 20
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class Workers(ABC):
    @abstractmethod
    def capacity(self) -> int:
        """How many segments may be under way."""

    @abstractmethod
    def start(self, segment: Segment) -> Future[Outcome]: ...

    @abstractmethod
    def collect(self, future: Future[Outcome]) -> Outcome | None:
        """None if the segment's worker died, and the segment may be tried again."""

    @abstractmethod
    def close(self) -> None: ...


class LocalWorkers(Workers):
    """Each process is a pool of its own, so that a crash takes no other run with it."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._idle: list[Any] = []
        self._busy: dict[Future[Outcome], Any] = {}

    def capacity(self) -> int:
        return self._count

    def start(self, segment: Segment) -> Future[Outcome]:
        process = self._idle.pop() if self._idle else new_process()
        future: Future[Outcome] = Future()
        try:
            future = process.submit(run_segment, segment)
        except BrokenExecutor as error:  # it died while idle
            future.set_exception(error)
        self._busy[future] = process
        return future

    def collect(self, future: Future[Outcome]) -> Outcome | None:
        process = self._busy.pop(future)
        if isinstance(future.exception(), BrokenExecutor):
            process.shutdown()
            return None
        self._idle.append(process)
        return future.result()

    def close(self) -> None:
        for process in (*self._idle, *self._busy.values()):
            process.shutdown(kill_workers=True)


def new_process() -> Any:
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
        self._threads, self._counted_at = 0, -1.0

    def capacity(self) -> int:
        """Twice the threads, so that none waits for the network. Workers may come and go."""
        self._check_connected()
        if time.monotonic() > self._counted_at + 1:
            threads: Any = self._client.nthreads()
            self._threads, self._counted_at = sum(threads.values()), time.monotonic()
        return max(2 * self._threads, 1)

    def start(self, segment: Segment) -> Future[Outcome]:
        return self._executor.submit(_run_wrapped, _Parcel(segment))

    def collect(self, future: Future[Any]) -> Outcome | None:
        """Dask itself tries a dead worker's segments again."""
        self._check_connected()
        if future.cancelled():
            return None
        if error := future.exception():
            return Failed(f"{type(error).__name__}: {error}")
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


def _run_wrapped(segment: _Parcel) -> _Parcel:
    return _Parcel(run_segment(segment.content))
