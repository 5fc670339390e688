"""A multilayer perceptron, with an LSTM in front if it is to remember.

A row of parameters holds each sensor's shift and scale, then each layer as a matrix
[1 + inputs, outputs] whose first row is the bias. The LSTM's inputs are the sensors and its own
last output, and its outputs are its input, forget, candidate and output gates, as in PyTorch.
"""

import itertools
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from evolvarium.core.arrays import Array, Record, Records
from evolvarium.core.policy import Gauge
from evolvarium.kernels.jit import kernel
from evolvarium.kernels.lanes import allocate, allocate_block
from evolvarium.kernels.maths import ONE, ZERO, Real, clip, sigmoid32, tanh32
from evolvarium.kernels.noise import Bits
from evolvarium.kernels.policy import Architecture, PolicyKernel
from evolvarium.kernels.simd import each_lane

Activation = Literal["tanh", "relu", "clip"]
TANH, RELU, CLIP = range(3)
CODES = {"tanh": TANH, "relu": RELU, "clip": CLIP}
GATES = 4
GROUP = 4  # inputs that are added, in order, before their sum goes back to memory
UNLIMITED = 1e30


class Memory(NamedTuple):
    block: Records  # one record of constants
    widths: Array  # of the perceptron's input and layers
    weights: Array  # [parameter, lane]
    units: Array  # [agent, unit, lane]: sensors, the LSTM's output, then the layers
    cells: Array  # [agent, cell, lane]
    gates: Array  # [gate, lane]


@kernel
def begin(parameters: Array, memory: Memory, lane: int, policy: int, seed: Bits) -> None:
    for index in range(len(memory.weights)):
        memory.weights[index, lane] = parameters[policy, index]
    for agent in range(len(memory.units)):
        for unit in range(memory.units.shape[1]):
            memory.units[agent, unit, lane] = 0
        for cell in range(memory.cells.shape[1]):
            memory.cells[agent, cell, lane] = 0


@kernel
def act(parameters: Array, memory: Memory, agents: Records) -> None:
    block, weights, widths = memory.block[0], memory.weights, memory.widths
    remembered = memory.cells.shape[1]
    for index in range(len(agents)):
        agent, units, sensors = agents[index], memory.units[index], len(agents[index].observation)
        for sensor in range(sensors):
            shift, scale = weights[sensor], weights[sensors + sensor]
            each_lane(normalise, block, agent.observation[sensor], shift, scale, units[sensor])
        first_weight, first_unit = 2 * sensors, 0
        if remembered:
            first_weight += weigh(
                block, weights[first_weight:], units[: sensors + remembered], memory.gates
            )
            first_unit = sensors
            for cell in range(remembered):
                each_lane(
                    remember, block, memory.gates, memory.cells[index], cell, units[sensors + cell]
                )
        for layer in range(1, len(widths)):
            inputs = units[first_unit : first_unit + widths[layer - 1]]
            first_unit += len(inputs)
            outputs = units[first_unit : first_unit + widths[layer]]
            first_weight += weigh(block, weights[first_weight:], inputs, outputs)
            activate(block, outputs, block.output if layer == len(widths) - 1 else block.hidden)
        for actuator in range(len(agent.action)):
            each_lane(assign, block, agent.action[actuator], units[first_unit + actuator])


@kernel
def weigh(block: Record, matrix: Array, inputs: Array, outputs: Array) -> int:
    """Returns how many parameters it used."""
    width = len(outputs)
    for output in range(width):
        each_lane(assign, block, outputs[output], matrix[output])
    # For one lane, LLVM makes vectors along the outputs, but only in the second loop.
    grouped = len(inputs) - len(inputs) % GROUP if len(block.lanes) > 1 else 0
    for source in range(0, grouped, GROUP):
        rows, values = matrix[(source + 1) * width :], inputs[source:]
        for output in range(width):
            each_lane(add_group, block, outputs[output], rows[output:], width, values)
    for source in range(grouped, len(inputs)):
        row, value = matrix[(source + 1) * width :], inputs[source]
        for output in range(width):
            each_lane(add_product, block, outputs[output], row[output], value)
    return (len(inputs) + 1) * width


@kernel
def activate(block: Record, units: Array, activation: int) -> None:
    for unit in range(len(units)):
        if activation == TANH:
            each_lane(squash, block, units[unit])
        elif activation == RELU:
            each_lane(bound, block, units[unit], ZERO, np.float32(UNLIMITED))
        else:
            each_lane(bound, block, units[unit], -ONE, ONE)


@kernel
def normalise(
    lane: int, block: Record, seen: Array, shift: Array, scale: Array, unit: Array
) -> None:
    unit[lane] = clip((seen[lane] - shift[lane]) * scale[lane], -block.limit, block.limit)


@kernel
def remember(
    lane: int, block: Record, gates: Array, cells: Array, cell: int, output: Array
) -> None:
    size = len(cells)
    admit, keep = sigmoid32(gates[cell, lane]), sigmoid32(gates[size + cell, lane])
    state = keep * cells[cell, lane] + admit * tanh32(gates[2 * size + cell, lane])
    cells[cell, lane] = state
    output[lane] = sigmoid32(gates[3 * size + cell, lane]) * tanh32(state)


@kernel
def assign(lane: int, block: Record, target: Array, source: Array) -> None:
    target[lane] = source[lane]


@kernel
def add_product(lane: int, block: Record, total: Array, weight: Array, value: Array) -> None:
    total[lane] += weight[lane] * value[lane]


@kernel
def add_group(
    lane: int, block: Record, total: Array, weights: Array, width: int, values: Array
) -> None:
    so_far = total[lane]
    for source in range(GROUP):
        so_far += weights[np.uint64(source * width), lane] * values[source, lane]
    total[lane] = so_far


@kernel
def squash(lane: int, block: Record, unit: Array) -> None:
    unit[lane] = tanh32(unit[lane])


@kernel
def bound(lane: int, block: Record, unit: Array, low: Real, high: Real) -> None:
    unit[lane] = clip(unit[lane], low, high)


@dataclass(frozen=True)
class LayeredNetwork(Architecture):
    kernel = PolicyKernel(begin, act)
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
    def size(self) -> int:
        """Of a row of parameters."""
        sensors = len(self.body.sensors)
        dense = sum((1 + inputs) * outputs for inputs, outputs in itertools.pairwise(self.widths))
        return 2 * sensors + (1 + sensors + self.lstm) * GATES * self.lstm + dense

    def allocate(self, parameters: Array, n_agents: int, lanes: int) -> Memory:
        codes = {"hidden": CODES[self.hidden], "output": CODES[self.output]}
        block = allocate_block(lanes, {}, codes | {"limit": np.float32(self.limit)})
        units = len(self.body.sensors) + self.lstm + sum(self.widths[1:])
        shapes = (self.size,), (n_agents, units), (n_agents, self.lstm), (GATES * self.lstm,)
        arrays = (allocate(np.dtype(np.float32), *shape, lanes) for shape in shapes)
        return Memory(block, np.array(self.widths), *arrays)

    def inspect(self, parameters: Array, memory: Memory) -> dict[str, Gauge]:
        names = [actuator.name for actuator in self.body.actuators]
        gauges = {"actions": Gauge(memory.units[:, -len(names) :, 0].copy(), names, -1.0, 1.0)}
        if self.lstm:
            outputs = memory.units[:, len(self.body.sensors) :, 0][:, : self.lstm].copy()
            gauges["memory"] = Gauge(
                outputs, [f"cell {cell}" for cell in range(self.lstm)], -1.0, 1.0
            )
        return gauges
