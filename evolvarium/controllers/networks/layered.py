"""A multilayer perceptron, with an LSTM in front if it is to remember.

A row of parameters holds each sensor's shift and scale, then each layer as a matrix
[1 + inputs, outputs] whose first row is the bias. The LSTM's inputs are the sensors and its own
last output, and its outputs are its input, forget, candidate and output gates, as in PyTorch.
"""

import itertools
import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np

from evolvarium.controllers.networks import layered_kernel as k
from evolvarium.core.arrays import Array
from evolvarium.core.policy import Gauge
from evolvarium.kernels.lanes import allocate, allocate_block
from evolvarium.kernels.policy import Architecture, PolicyKernel
from evolvarium.kernels.vector_code import MANY_LANES

Activation = Literal["tanh", "relu", "clip"]
CODES = {"tanh": k.TANH, "relu": k.RELU, "clip": k.CLIP}
UNLIMITED = k.UNLIMITED
TILE = 2 * MANY_LANES  # numbers, which fill eight registers
NARROWEST_TILE = 4  # outputs; fewer would load each input too often


@dataclass(frozen=True)
class LayeredNetwork(Architecture):
    kernel = PolicyKernel(k.begin, k.act)
    suits_gpu = True
    layers: tuple[int, ...] = ()
    hidden: Activation = "tanh"
    output: Activation = "tanh"
    lstm: int = 0
    limit: float = UNLIMITED  # on the normalised sensors

    @property
    def widths(self) -> list[int]:
        return [self.lstm or len(self.body.sensors), *self.layers, len(self.body.actuators)]

    @property
    def matrices(self) -> list[tuple[int, int]]:
        """Their shapes, the LSTM's first."""
        gates = (1 + len(self.body.sensors) + self.lstm, k.GATES * self.lstm)
        return [gates, *((1 + low, high) for low, high in itertools.pairwise(self.widths))]

    @property
    def size(self) -> int:
        """Of a row of parameters."""
        return 2 * len(self.body.sensors) + sum(map(math.prod, self.matrices))

    @property
    def _units(self) -> int:
        """Of one agent."""
        return len(self.body.sensors) + self.lstm + sum(self.widths[1:])

    def allocate(self, parameters: Array, n_agents: int, lanes: int) -> k.Memory:
        codes = {"hidden": CODES[self.hidden], "output": CODES[self.output]}
        constants = codes | {"limit": np.float32(self.limit), "lstm": self.lstm}
        tile, stretch = (max(TILE // lanes, NARROWEST_TILE), MANY_LANES) if lanes > 1 else (1, 1)
        units = n_agents * self._units + math.ceil(stretch / lanes)  # the last stretch needs room
        counts = self.size, units, n_agents * self.lstm, k.GATES * self.lstm
        return k.Memory(
            allocate_block(lanes, {"sums": (np.float32, (tile,))}, constants),
            allocate_block(stretch, {}, {}),
            np.array(self.widths),
            _tiled_rows(self, tile) if lanes > 1 else np.empty(0, np.intp),
            *(allocate(np.dtype(np.float32), count * lanes) for count in counts),
        )

    def inspect(self, parameters: Array, memory: k.Memory) -> dict[str, Gauge]:
        sensors, names = len(self.body.sensors), [actuator.name for actuator in self.body.actuators]
        units = memory.units[:-1].copy()
        n_agents = len(units) // self._units
        actions = units[-n_agents * len(names) :].reshape(n_agents, -1)
        gauges = {"actions": Gauge(actions, names, -1.0, 1.0)}
        if self.lstm:
            outputs = units[: n_agents * (sensors + self.lstm)].reshape(n_agents, -1)[:, sensors:]
            gauges["memory"] = Gauge(
                outputs, [f"cell {cell}" for cell in range(self.lstm)], -1.0, 1.0
            )
        return gauges


@lru_cache(8)
def _tiled_rows(network: LayeredNetwork, tile: int) -> Array:
    """Where each parameter lies when matrices are cut into tiles, and single columns at the end."""
    first = 2 * len(network.body.sensors)
    order = [np.arange(first)]
    for height, width in network.matrices:
        matrix = first + np.arange(height * width).reshape(height, width)
        tiled = width - width % tile
        pieces = np.hsplit(matrix, [*range(0, tiled, tile), *range(tiled, width)])
        order += [piece.ravel() for piece in pieces]
        first += matrix.size
    return np.concatenate(order).argsort()
