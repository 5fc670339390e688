"""The CUDA kernel: each thread plays one episode through the CPU's own rollout, on one lane."""

import contextlib
import math
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

import numba
import numpy as np
from numba import cuda

from evolvarium.core import maths
from evolvarium.core.lanes import Array, Records
from evolvarium.core.policy import PolicyBatch, PolicyKernel, stacked
from evolvarium.core.task import Episodes, Task, TaskKernel
from evolvarium.harness.gpu.frame import as_device_rows, blank_frame
from evolvarium.harness.rollout import FIRST_COUNTER, FITNESS, fused_rollout

THREADS_PER_BLOCK = 64
PROCESS_BYTES = 1 << 30  # its context, its code and a launch's arrays
IS_SIMULATED = bool(numba.config.ENABLE_CUDASIM)

if not IS_SIMULATED:
    from numba.cuda.extending import overload

    @overload(maths.floor, target="cuda")
    def _floor(x):  # type: ignore[no-untyped-def]
        return lambda x: math.floor(x)


class Request(NamedTuple):
    batch: PolicyBatch
    episodes: Episodes


def launch_arguments(task: Task, requests: Sequence[Request]) -> tuple[Array, ...]:
    """For requests that share an architecture: one job for each of their policies and episodes."""
    whole = stacked([batch for batch, _ in requests])
    frame, parameters = blank_frame(task, whole), as_device_rows(whole.parameters)
    repeats = [np.full(len(batch), len(episodes.seeds)) for batch, episodes in requests]
    rows = np.repeat(np.arange(len(parameters)), np.concatenate(repeats))
    seeds = np.concatenate([np.tile(episodes.seeds, len(batch)) for batch, episodes in requests])
    starts = np.concatenate(
        [np.tile(episodes.starts, (len(batch), 1)) for batch, episodes in requests]
    )
    return (
        frame,
        parameters,
        rows,
        seeds,
        starts,
        np.zeros((len(rows), 1, FIRST_COUNTER + len(task.counters))),
    )


def launch(task: Task, requests: Sequence[Request]) -> list[Array]:
    """Each request's outcomes, as `Simulator.run` gives them."""
    arguments = launch_arguments(task, requests)
    on_device = [cuda.to_device(array) for array in arguments]
    start_threads(task, requests[0].batch.architecture.kernel, on_device)
    outcomes = on_device[-1].copy_to_host()
    outcomes[..., FITNESS] /= task.fitness_scale
    shapes = [(len(batch), len(episodes.seeds), outcomes.shape[-1]) for batch, episodes in requests]
    parts = np.split(outcomes, np.cumsum([shape[0] * shape[1] for shape in shapes])[:-1])
    return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]


def start_threads(task: Task, policy: PolicyKernel, on_device: Sequence[Any]) -> None:
    frame, *_, outcomes = on_device
    function = _jitted(task.kernel, policy, frame.dtype)
    # The warning is about launches too small to fill the GPU.
    with unfused_arithmetic(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Grid size")
        function[math.ceil(len(outcomes) / THREADS_PER_BLOCK), THREADS_PER_BLOCK](*on_device)


def processes_that_fit(frame_bytes: int) -> int:
    """For each, the driver sets a frame aside for every thread that the GPU could hold."""
    if IS_SIMULATED:
        return 1
    device = cuda.get_current_device()
    threads = device.MULTIPROCESSOR_COUNT * device.MAX_THREADS_PER_MULTIPROCESSOR
    free = cuda.current_context().get_memory_info().free
    return max(free // (threads * frame_bytes + PROCESS_BYTES), 1)


@cache
def _jitted(task: TaskKernel, policy: PolicyKernel, frame: np.dtype[Any]) -> Any:
    # Link-time optimisation would generate the code again, with multiply-adds fused.
    options = {} if IS_SIMULATED else {"lto": False}
    return cuda.jit(episode_per_thread(task, policy, frame), **options)


def episode_per_thread(
    task: TaskKernel, policy: PolicyKernel, frame: np.dtype[Any]
) -> Callable[..., None]:
    rollout = fused_rollout(task, policy)
    frame_type = frame if IS_SIMULATED else numba.from_dtype(frame)

    def play(
        blank: Records,
        parameters: Records,
        rows: Array,
        seeds: Array,
        starts: Array,
        outcomes: Array,
    ) -> None:
        job = cuda.grid(1)
        if job < len(rows):
            frames, first_job = cuda.local.array(1, frame_type), cuda.local.array(1, np.int64)
            frames[0], first_job[0] = blank[0], 0
            own, row = frames[0], rows[job]
            rollout(
                own.worlds,
                own.teams,
                parameters[row : row + 1],
                own.memory,
                first_job,
                seeds[job : job + 1],
                starts[job : job + 1],
                outcomes[job : job + 1],
            )

    return play


@contextlib.contextmanager
def unfused_arithmetic() -> Iterator[None]:
    """A fused multiply-add rounds once, and the CPU twice. numba-cuda has no switch for it."""
    if IS_SIMULATED:
        yield
        return
    from numba.cuda.cudadrv import nvvm

    compile_ir = nvvm.compile_ir
    nvvm.compile_ir = partial(compile_ir, fma=False)
    try:
        yield
    finally:
        nvvm.compile_ir = compile_ir
