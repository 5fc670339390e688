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

from evolvarium.core.arrays import Array, Records
from evolvarium.core.task import Episodes, Task, TaskKernel
from evolvarium.envs.episode import FIRST_COUNTER
from evolvarium.kernels import maths
from evolvarium.kernels.policy import PolicyBatch, PolicyKernel, stacked
from evolvarium.simulation.gpu.frame import Frame, as_device_rows, blank_frame
from evolvarium.simulation.rollout import fused_rollout

THREADS_PER_BLOCK = 64
CACHES_A_WAVE = 2.5  # an episode reads only a part of its parameters at a time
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
    batches = [batch for batch, _ in requests]
    parameters = as_device_rows((stacked(batches) if batches[1:] else batches[0]).parameters)
    repeats = [np.full(len(batch), len(episodes.seeds)) for batch, episodes in requests]
    rows = np.repeat(np.arange(len(parameters)), np.concatenate(repeats))
    seeds = np.concatenate([np.tile(episodes.seeds, len(batch)) for batch, episodes in requests])
    starts = np.concatenate(
        [np.tile(episodes.starts, (len(batch), 1)) for batch, episodes in requests]
    )
    outcomes = np.zeros((len(rows), 1, FIRST_COUNTER + len(task.tallies)))
    return parameters, rows, seeds, starts, outcomes


def launch(task: Task, requests: Sequence[Request]) -> list[Array]:
    """Each request's outcomes, as `Simulator.play` gives them."""
    on_device = [cuda.to_device(array) for array in launch_arguments(task, requests)]
    start_threads(task, requests[0].batch, on_device)
    outcomes = on_device[-1].copy_to_host()
    shapes = [(len(batch), len(episodes.seeds), outcomes.shape[-1]) for batch, episodes in requests]
    parts = np.split(outcomes, np.cumsum([shape[0] * shape[1] for shape in shapes])[:-1])
    return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]


def start_threads(task: Task, batch: PolicyBatch, on_device: Sequence[Any]) -> None:
    frame = tuple((part.tobytes(), part.dtype) for part in blank_frame(task, batch))
    function = _jitted(task.kernel, batch.architecture.kernel, frame)
    parameters, *by_job = on_device
    jobs = len(by_job[0])
    wave = math.ceil(jobs / _waves(parameters.nbytes))
    # The warning is about launches too small to fill the GPU.
    with unfused_arithmetic(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*Grid size")
        for first in range(0, jobs, wave):
            own = (array[first : first + wave] for array in by_job)
            function[math.ceil(wave / THREADS_PER_BLOCK), THREADS_PER_BLOCK](parameters, *own)


def _waves(parameter_bytes: int) -> int:
    """Threads go in waves, so that the table entries which they read stay in the GPU's cache."""
    if IS_SIMULATED:
        return 1
    return math.ceil(parameter_bytes / (CACHES_A_WAVE * cuda.get_current_device().L2_CACHE_SIZE))


def processes_that_fit(frame_bytes: int) -> int:
    """For each, the driver sets a frame aside for every thread that the GPU could hold."""
    if IS_SIMULATED:
        return 1
    device = cuda.get_current_device()
    threads = device.MULTIPROCESSOR_COUNT * device.MAX_THREADS_PER_MULTIPROCESSOR
    free = cuda.current_context().get_memory_info().free
    return max(free // (threads * frame_bytes + PROCESS_BYTES), 1)


@cache
def _jitted(task: TaskKernel, policy: PolicyKernel, frame: tuple[tuple[bytes, Any], ...]) -> Any:
    blank = Frame(*(np.frombuffer(*part).copy() for part in frame))
    # Link-time optimisation would generate the code again, with multiply-adds fused.
    options = {} if IS_SIMULATED else {"lto": False}
    return cuda.jit(episode_per_thread(task, policy, blank), **options)


def episode_per_thread(task: TaskKernel, policy: PolicyKernel, blank: Frame) -> Callable[..., None]:
    """The blank frame is compiled in, so the options that it holds become constants."""
    rollout = fused_rollout(task, policy)
    blank_worlds, blank_teams, blank_memory = blank
    worlds_type, teams_type, memory_type = (
        part.dtype if IS_SIMULATED else numba.from_dtype(part.dtype) for part in blank
    )

    def play(
        parameters: Records, rows: Array, seeds: Array, starts: Array, outcomes: Array
    ) -> None:
        job = cuda.grid(1)
        if job < len(rows):
            worlds, teams = cuda.local.array(1, worlds_type), cuda.local.array(1, teams_type)
            memory, first_job = cuda.local.array(1, memory_type), cuda.local.array(1, np.int64)
            worlds[0], teams[0], memory[0] = blank_worlds[0], blank_teams[0], blank_memory[0]
            first_job[0], row = 0, rows[job]
            rollout(
                worlds[0].content,
                teams[0].content,
                parameters[row : row + 1],
                memory[0].content,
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
