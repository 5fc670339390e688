"""A Simulator that gathers the episodes of many runs into each launch.

A launch takes as long for a hundred episodes as for thousands, so a GPU pays only in company.
"""

import threading
from concurrent.futures import Future

import numpy as np

from evolvarium.core.arrays import Array
from evolvarium.core.task import Episodes, Task
from evolvarium.envs.episode import STEPS
from evolvarium.kernels.policy import PolicyBatch
from evolvarium.simulation.gpu.errors import DeviceError
from evolvarium.simulation.gpu.frame import gpu_share
from evolvarium.simulation.gpu.launch import Request, launch
from evolvarium.simulation.rollout import Simulator


class GpuSimulator(Simulator):
    """Serves `members` threads. It launches when each has asked for something, or has left."""

    def __init__(self, workers: int | None = 1, members: int = 1) -> None:
        self._cpu = Simulator(workers)
        self._members = members
        self._waiting: list[tuple[Task, Request, Future[Array]]] = []
        self._lock = threading.Lock()

    @property
    def on_cpu(self) -> Simulator:
        return self._cpu

    def __exit__(self, *details: object) -> None:
        self._cpu.__exit__(*details)

    def play(
        self, batch: PolicyBatch, rows: Array, task: Task, episodes: Episodes, outcomes: Array
    ) -> None:
        architecture, fits = gpu_share(batch, task)
        rows, others = rows[fits[rows]], rows[~fits[rows]]
        if len(others):
            self._cpu.play(batch, others, task, episodes, outcomes)
        if len(rows):
            is_as_given = np.array_equal(rows, np.arange(len(batch)))
            parameters = batch.parameters if is_as_given else batch.parameters.take(rows, 0)
            request = Request(PolicyBatch(architecture, parameters), episodes)
            launched: Future[Array] = Future()
            with self._lock:
                self._waiting.append((task, request, launched))
                self._launch_if_all_wait()
            outcomes[rows] = launched.result()
            # A thread whose rule fails just stops. The CPU meets the same fault, and can name it.
            if len(stopped := rows[~outcomes[rows, :, STEPS].all(axis=1)]):
                self._cpu.play(batch, stopped, task, episodes, outcomes)

    def leave(self) -> None:
        with self._lock:
            self._members -= 1
            self._launch_if_all_wait()

    def _launch_if_all_wait(self) -> None:
        if len(self._waiting) < self._members:
            return
        waiting, self._waiting = self._waiting, []
        alike: dict[object, list[tuple[Task, Request, Future[Array]]]] = {}
        for task, request, outcomes in waiting:
            key = type(task), task.model_dump_json(), request.batch.architecture
            alike.setdefault(key, []).append((task, request, outcomes))
        for group in alike.values():
            (task, *_), requests, futures = zip(*group, strict=True)
            try:
                for future, result in zip(futures, launch(task, requests), strict=True):
                    future.set_result(result)
            except Exception as error:  # every waiting thread must hear of it
                for future in futures:
                    future.set_exception(DeviceError(f"The GPU failed: {error}"))
