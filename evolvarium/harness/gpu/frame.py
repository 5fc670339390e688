"""All that one GPU thread changes, as a single record that fits in its local memory."""

from typing import Any

import numpy as np

from evolvarium.core.lanes import Array, Records
from evolvarium.core.policy import PolicyBatch
from evolvarium.core.task import Task


def blank_frame(task: Task, batch: PolicyBatch) -> Records:
    """One record, with the fields worlds, teams and memory, each as a rollout takes it."""
    worlds, teams = task.allocate(1, 1)
    memory = batch.architecture.allocate(batch.parameters, task.n_agents, 1)
    return _packed({"worlds": worlds, "teams": teams, "memory": _packed(memory._asdict())[0]})


def _packed(parts: dict[str, Any]) -> Records:
    fields = [(name, with_attributes(part.dtype), part.shape) for name, part in parts.items()]
    record = np.zeros(1, with_attributes(np.dtype(fields, align=True)))
    for name, part in parts.items():
        record[name][0] = part
    return record


def with_attributes(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """Fields become attributes in Python too, which is where the CUDA simulator runs kernels."""
    return np.dtype((np.record, dtype)) if dtype.names else dtype


def as_device_rows(parameters: Array) -> Array:
    return np.ascontiguousarray(parameters).view(with_attributes(parameters.dtype))
