"""A sum of linear controllers, the experts, each turned up or down by a sigmoid gate.

A row of parameters is [expert, output, input]. Output 0 is the gate, and the others are the
actuators. Input 0 is the bias, and the others are the sensors.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from evolvarium.controllers.scaling import actuate, rest_values, silent_scales
from evolvarium.core.arrays import Array, Record, Records
from evolvarium.core.policy import Gauge
from evolvarium.kernels.jit import kernel
from evolvarium.kernels.lanes import allocate_block
from evolvarium.kernels.maths import sigmoid32
from evolvarium.kernels.noise import Bits
from evolvarium.kernels.policy import Architecture, PolicyKernel
from evolvarium.kernels.simd import each_lane

GATE = BIAS = 0


class Memory(NamedTuple):
    block: Records  # one record: the body's constants, and each lane's weights
    gates: Records  # [agent]


@kernel
def begin(weights: Array, memory: Memory, lane: int, policy: int, seed: Bits) -> None:
    own = memory.block[0].weights
    for expert in range(own.shape[0]):
        for output in range(own.shape[1]):
            for source in range(own.shape[2]):
                own[expert, output, source, lane] = weights[policy, expert, output, source]


@kernel
def act(weights: Array, memory: Memory, agents: Records) -> None:
    block = memory.block[0]
    for index in range(len(agents)):
        agent, gates = agents[index], memory.gates[index]
        for sensor in range(len(block.seen)):
            each_lane(normalise, block, agent, sensor)
        for expert in range(len(block.weights)):
            each_lane(open_gate, block, gates, expert)
        for actuator in range(len(agent.action)):
            each_lane(silence, agent, actuator)
            for expert in range(len(block.weights)):
                each_lane(add_advice, block, gates, agent, expert, actuator)
        each_lane(actuate, block, agent)


@kernel
def normalise(lane: int, block: Record, agent: Record, sensor: int) -> None:
    seen = agent.observation[sensor, lane]
    block.seen[sensor, lane] = (seen - block.shift[sensor]) * block.scale[sensor]


@kernel
def weighted_sum(lane: int, block: Record, expert: int, output: int) -> float:
    total = block.weights[expert, output, BIAS, lane]
    for sensor in range(len(block.seen)):
        total += block.weights[expert, output, 1 + sensor, lane] * block.seen[sensor, lane]
    return total


@kernel
def open_gate(lane: int, block: Record, gates: Record, expert: int) -> None:
    gates.opening[expert, lane] = sigmoid32(weighted_sum(lane, block, expert, GATE))


@kernel
def silence(lane: int, agent: Record, actuator: int) -> None:
    agent.action[actuator, lane] = 0


@kernel
def add_advice(
    lane: int, block: Record, gates: Record, agent: Record, expert: int, actuator: int
) -> None:
    advice = weighted_sum(lane, block, expert, 1 + actuator)
    agent.action[actuator, lane] += gates.opening[expert, lane] * advice


@dataclass(frozen=True)
class GatedExperts(Architecture):
    kernel = PolicyKernel(begin, act)
    suits_gpu = True
    experts: int = 1

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.experts, 1 + len(self.body.actuators), 1 + len(self.body.sensors)

    def allocate(self, parameters: Array, n_agents: int, lanes: int) -> Memory:
        shift, scale = silent_scales(self.body).astype(np.float32)
        constants = {"shift": shift, "scale": scale, "rest": rest_values(self.body)}
        per_lane = {"weights": (np.float32, self.shape), "seen": (np.float32, shift.shape)}
        return Memory(
            allocate_block(lanes, per_lane, constants),
            allocate_block(lanes, {"opening": (np.float32, (self.experts,))}, {}, n_agents),
        )

    def inspect(self, parameters: Array, memory: Memory) -> dict[str, Gauge]:
        labels = [f"expert {expert}" for expert in range(self.experts)]
        return {"gates": Gauge(memory.gates["opening"][..., 0].copy(), labels, 0.0, 1.0)}
