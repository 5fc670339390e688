"""All that one GPU thread changes, as a single record that fits in its local memory."""

from typing import Any

import numpy as np

from evolvarium.core.lanes import Array, Records
from evolvarium.core.policy import Architecture, PolicyBatch
from evolvarium.core.task import Task

MOST_FRAME_BYTES = 64 << 10  # the driver sets a frame aside for every thread that could run
WORD = 8
_FRAME_BYTES: dict[object, int] = {}


def blank_frame(task: Task, batch: PolicyBatch) -> Records:
    """One record, with the fields worlds, teams and memory, each as a rollout takes it."""
    worlds, teams = task.allocate(1, 1)
    memory = batch.architecture.allocate(batch.parameters[:1], task.n_agents, 1)
    return _packed({"worlds": worlds, "teams": teams, "memory": memory})


def gpu_share(batch: PolicyBatch, task: Task) -> tuple[Architecture, Array]:
    """The architecture that a GPU runs, and for which rows. The CPU takes the others."""
    architecture, fits = batch.architecture.for_gpu(batch.parameters)
    if fits.any():
        first = PolicyBatch(architecture, batch.parameters[[fits.argmax()]])
        fits &= frame_bytes(task, first) <= MOST_FRAME_BYTES
    return architecture, fits


def frame_bytes(task: Task, batch: PolicyBatch) -> int:
    key = type(task), task.n_agents, batch.architecture
    if key not in _FRAME_BYTES:
        _FRAME_BYTES[key] = blank_frame(task, batch).nbytes
    return _FRAME_BYTES[key]


def _packed(given: dict[str, Any]) -> Records:
    parts = {
        name: _packed(part._asdict())[0] if isinstance(part, tuple) else part  # type: ignore[attr-defined]
        for name, part in given.items()
    }
    # numpy forgets a nested record's alignment, so each part starts where any number could.
    *offsets, size = np.cumsum([0, *(part.nbytes + -part.nbytes % WORD for part in parts.values())])
    formats = [(with_attributes(part.dtype), part.shape) for part in parts.values()]
    fields: Any = {"names": list(parts), "formats": formats, "offsets": offsets, "itemsize": size}
    record = np.zeros(1, with_attributes(np.dtype(fields, align=True)))
    for name, part in parts.items():
        record[name][0] = part
    return record


def with_attributes(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """Fields become attributes in Python too, which is where the CUDA simulator runs kernels."""
    return np.dtype((np.record, dtype)) if dtype.names else dtype


def as_device_rows(parameters: Array) -> Array:
    return np.ascontiguousarray(parameters).view(with_attributes(parameters.dtype))
