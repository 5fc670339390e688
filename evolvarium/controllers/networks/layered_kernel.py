"""Perceptrons of any layer sizes, side by side. `layered.py` says how their weights lie."""

from typing import NamedTuple

import numpy as np

from evolvarium.core.arrays import Array, Record, Records
from evolvarium.kernels.jit import kernel
from evolvarium.kernels.maths import ONE, ZERO, Real, clip, sigmoid32, tanh32
from evolvarium.kernels.noise import Bits
from evolvarium.kernels.simd import each_lane, scratch

TANH, RELU, CLIP = range(3)
GATES = 4
UNLIMITED = 1e30


class Memory(NamedTuple):
    """Its arrays are rows of lanes, kept flat so that the compiler knows every stride."""

    block: Records  # one record: constants, and the sums of a tile of outputs
    stretch: Records  # one record, with as many lanes as numbers are activated at once
    widths: Array  # of the perceptron's input and layers
    rows: Array  # the row of `weights` for each parameter; one lane keeps them in order
    weights: Array  # [row]; a tile's part of a matrix lies in one piece
    units: Array  # [layer, agent, unit]; the first layer is the sensors and the LSTM's output
    cells: Array  # [agent, cell]
    gates: Array  # [gate]


class Layer(NamedTuple):
    """The rows at which one agent's layer starts, and its matrix's shape without the bias."""

    matrix: int
    inputs: int
    outputs: int
    height: int
    width: int


@kernel
def at(block: Record, row: int, lane: int) -> np.uint64:
    return np.uint64(row * len(block.lanes) + lane)


@kernel
def begin(parameters: Array, memory: Memory, lane: int, policy: int, seed: Bits) -> None:
    block = memory.block[0]
    for index in range(parameters.shape[1]):
        row = memory.rows[index] if len(block.lanes) > 1 else index
        memory.weights[at(block, row, lane)] = parameters[policy, index]
    for row in range(len(memory.units) // len(block.lanes)):
        memory.units[at(block, row, lane)] = 0
    for row in range(len(memory.cells) // len(block.lanes)):
        memory.cells[at(block, row, lane)] = 0


@kernel
def act(parameters: Array, memory: Memory, agents: Records) -> None:
    """All agents pass a layer before any goes on, so that their slow activations overlap."""
    block, weights, units, widths = memory.block[0], memory.weights, memory.units, memory.widths
    sensors, team = len(agents[0].observation), len(agents)
    matrix, inputs, stride = 2 * sensors, 0, sensors + block.lstm
    for agent in range(team):
        for sensor in range(sensors):
            each_lane(normalise, block, agents[agent], sensor, weights, units, agent * stride)
    if block.lstm:
        for agent in range(team):
            layer = Layer(matrix, agent * stride, 0, stride, GATES * block.lstm)
            weigh(block, weights, units, memory.gates, layer)
            for cell in range(block.lstm):
                state, output = agent * block.lstm + cell, layer.inputs + sensors + cell
                each_lane(remember, block, memory, cell, block.lstm, state, output)
        matrix, inputs = matrix + (1 + stride) * GATES * block.lstm, sensors
    outputs = team * stride
    for depth in range(1, len(widths)):
        height, width = widths[depth - 1], widths[depth]
        for agent in range(team):
            layer = Layer(matrix, inputs + agent * stride, outputs + agent * width, height, width)
            weigh(block, weights, units, units, layer)
        matrix, inputs, stride = matrix + (1 + height) * width, outputs, width
        outputs += team * width
        activate(memory, inputs, outputs, block.hidden if depth < len(widths) - 1 else block.output)
    for agent in range(team):
        for actuator in range(len(agents[agent].action)):
            each_lane(drive, block, agents[agent], actuator, units, inputs + agent * stride)


@kernel
def weigh(block: Record, weights: Array, units: Array, sums: Array, layer: Layer) -> None:
    """Each sum starts from its bias and takes the inputs in order."""
    if len(block.lanes) == 1:  # LLVM then makes vectors along the outputs
        for output in range(layer.width):
            sums[at(block, layer.outputs + output, 0)] = weights[
                at(block, layer.matrix + output, 0)
            ]
        for source in range(layer.height):
            row, value = layer.matrix + (1 + source) * layer.width, units[layer.inputs + source]
            for output in range(layer.width):
                sums[at(block, layer.outputs + output, 0)] += (
                    weights[at(block, row + output, 0)] * value
                )
        return
    tiled = layer.width - layer.width % len(block.sums)
    for first in range(0, tiled, len(block.sums)):
        weigh_tile(block, weights, units, sums, layer, first, len(block.sums))
    for first in range(tiled, layer.width):
        weigh_tile(block, weights, units, sums, layer, first, 1)


@kernel
def weigh_tile(
    block: Record, weights: Array, units: Array, sums: Array, layer: Layer, first: int, count: int
) -> None:
    """The sums of `count` outputs stay in registers until they are whole."""
    tile, biases = scratch(block), layer.matrix + first * (1 + layer.height)
    for output in range(count):
        each_lane(start_sum, tile, output, weights, biases)
    for source in range(layer.height):
        row = biases + (1 + source) * count
        for output in range(count):
            each_lane(add_product, tile, output, weights, row, units, layer.inputs + source)
    for output in range(count):
        each_lane(keep_sum, tile, output, sums, layer.outputs + first)


@kernel
def activate(memory: Memory, first: int, stop: int, activation: int) -> None:
    """The last stretch may reach into the next layer, which is yet to be written."""
    stretch, lanes = memory.stretch[0], len(memory.block[0].lanes)
    low, high = (ZERO, np.float32(UNLIMITED)) if activation == RELU else (-ONE, ONE)
    for start in range(first * lanes, stop * lanes, len(stretch.lanes)):
        if activation == TANH:
            each_lane(squash, stretch, memory.units, start)
        else:
            each_lane(bound, stretch, memory.units, start, low, high)


@kernel
def normalise(
    lane: int, block: Record, agent: Record, sensor: int, weights: Array, units: Array, first: int
) -> None:
    shift = weights[at(block, sensor, lane)]
    scale = weights[at(block, len(agent.observation) + sensor, lane)]
    value = (agent.observation[sensor, lane] - shift) * scale
    units[at(block, first + sensor, lane)] = clip(value, -block.limit, block.limit)


@kernel
def remember(
    lane: int, block: Record, memory: Memory, cell: int, size: int, row: int, output: int
) -> None:
    gates, cells = memory.gates, memory.cells
    admit = sigmoid32(gates[at(block, cell, lane)])
    keep = sigmoid32(gates[at(block, size + cell, lane)])
    candidate = tanh32(gates[at(block, 2 * size + cell, lane)])
    show = sigmoid32(gates[at(block, 3 * size + cell, lane)])
    state = keep * cells[at(block, row, lane)] + admit * candidate
    cells[at(block, row, lane)] = state
    memory.units[at(block, output, lane)] = show * tanh32(state)


@kernel
def start_sum(lane: int, tile: Record, output: int, weights: Array, first: int) -> None:
    tile.sums[output, lane] = weights[at(tile, first + output, lane)]


@kernel
def add_product(
    lane: int, tile: Record, output: int, weights: Array, first: int, units: Array, source: int
) -> None:
    weight = weights[at(tile, first + output, lane)]
    tile.sums[output, lane] += weight * units[at(tile, source, lane)]


@kernel
def keep_sum(lane: int, tile: Record, output: int, sums: Array, first: int) -> None:
    sums[at(tile, first + output, lane)] = tile.sums[output, lane]


@kernel
def squash(lane: int, stretch: Record, units: Array, start: int) -> None:
    place = np.uint64(start + lane)
    units[place] = tanh32(units[place])


@kernel
def bound(lane: int, stretch: Record, units: Array, start: int, low: Real, high: Real) -> None:
    place = np.uint64(start + lane)
    units[place] = clip(units[place], low, high)


@kernel
def drive(lane: int, block: Record, agent: Record, actuator: int, units: Array, first: int) -> None:
    agent.action[actuator, lane] = units[at(block, first + actuator, lane)]
