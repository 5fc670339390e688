"""A network of any topology as a list of entries, which is one row of a batch's parameters."""

import struct
from typing import NamedTuple, Self

import numpy as np

from evolvarium.core.arrays import Records
from evolvarium.core.body import Body

# kind         source     target            values
# NEURON       -          the neuron        slope, scale, offset, low, high
# LINK         any node   neuron or sink    weight
# MODULATION   modulator  modulated neuron  w_m * eta * (A, B, C, D)
PADDING, NEURON, LINK, MODULATION = range(4)
ENTRY = np.dtype(
    [("kind", np.int32), ("source", np.int32), ("target", np.int32), ("values", np.float32, (5,))]
)

# A neuron answers its input sum x with scale * sigmoid(slope * x) + offset + clip(x, low, high).
SLOPE, SCALE, OFFSET, LOW, HIGH = range(5)

BIAS = 0
FIRST_SENSOR = 1
STRONGEST_WEIGHT = 30.0


class Nodes(NamedTuple):
    """How nodes are numbered: the bias, sensors, two inboxes; sinks, two outboxes; neurons.

    A sink sums this step's values for one actuator. Boxes hold messages, left then right.
    """

    inbox: int
    first_sink: int
    outbox: int
    first_neuron: int

    @classmethod
    def of(cls, body: Body) -> Self:
        inbox = FIRST_SENSOR + len(body.sensors)
        outbox = inbox + 2 + len(body.actuators)
        return cls(inbox, inbox + 2, outbox, outbox + 2)


def fixed_names(body: Body) -> dict[int, str]:
    """Of the nodes before the first neuron."""
    sensors, actuators = ([part.name for part in parts] for parts in (body.sensors, body.actuators))
    inboxes, outboxes = ["from left", "from right"], ["to left", "to right"]
    return dict(enumerate(["Bias", *sensors, *inboxes, *actuators, *outboxes]))


type Entry = bytes  # numpy takes twice as long to read a tuple
packed = struct.Struct("3i5f").pack


def entry(kind: int, source: int, target: int, *values: float) -> Entry:
    return packed(kind, source, target, *(*values, 0, 0, 0, 0)[:5])


def padded(networks: list[list[Entry]]) -> Records:
    """[network, entry], from entries made in Python."""
    width = max(1, *map(len, networks)) * ENTRY.itemsize
    rows = (b"".join(entries).ljust(width, b"\0") for entries in networks)
    return np.frombuffer(bytearray().join(rows), ENTRY).reshape(len(networks), -1)
