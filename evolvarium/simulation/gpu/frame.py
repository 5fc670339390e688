"""All that one GPU thread changes, as records of a fixed size in its local memory."""

from typing import Any, NamedTuple

import numpy as np

from evolvarium.core.arrays import Array, Records
from evolvarium.core.task import Task
from evolvarium.kernels.lanes import with_attributes
from evolvarium.kernels.policy import Architecture, PolicyBatch

MOST_FRAME_BYTES = 48 << 10  # a blank one lies in the GPU's 64 kB of constant memory
WORD = 8


class Frame(NamedTuple):
    """Each is one record, whose field `content` is what a rollout takes.

    They are apart because the compiler moves a record to registers only as a whole.
    """

    worlds: Records
    teams: Records
    memory: Records

    @property
    def size(self) -> int:
        return sum(part.nbytes for part in self)


def blank_frame(task: Task, batch: PolicyBatch) -> Frame:
    memory = batch.architecture.allocate(batch.parameters[:1], task.n_agents, 1)
    return Frame(*(_packed({"content": part}) for part in (*task.allocate(1, 1), memory)))


def gpu_share(batch: PolicyBatch, task: Task) -> tuple[Architecture, Array]:
    """The architecture that a GPU runs, and for which rows. The CPU takes the others."""
    architecture, fits = batch.architecture.for_gpu(batch.parameters)
    if fits.any():
        first = PolicyBatch(architecture, batch.parameters[fits.argmax() :])
        fits &= blank_frame(task, first).size <= MOST_FRAME_BYTES
    return architecture, fits


def _packed(given: dict[str, Any]) -> Records:
    parts = {
        name: _packed(part._asdict())[0] if hasattr(part, "_asdict") else part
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


def as_device_rows(parameters: Array) -> Array:
    return np.ascontiguousarray(parameters).view(with_attributes(parameters.dtype))
