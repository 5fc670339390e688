"""The manual's CTRNN with its lanes laid out by hand, as the hormone tables are."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from evolvarium.kernels.jit import kernel
from evolvarium.kernels.lanes import allocate_block
from evolvarium.kernels.maths import tanh32
from evolvarium.kernels.policy import Architecture, PolicyKernel
from evolvarium.kernels.simd import each_lane


class Memory(NamedTuple):
    block: object
    own: object


@kernel
def begin(genomes, memory, lane, policy, seed):
    block, at = memory.block[0], 0
    neurons, sensors = block.inputs.shape[:2]
    for i in range(neurons):
        for j in range(sensors):
            block.inputs[i, j, lane] = genomes[policy, at + i * sensors + j]
    at += neurons * sensors
    for i in range(neurons):
        for j in range(neurons):
            block.links[i, j, lane] = genomes[policy, at + i * neurons + j]
    at += neurons * neurons
    for i in range(neurons):
        block.bias[i, lane] = genomes[policy, at + i]
        block.rate[i, lane] = genomes[policy, at + neurons + i]
        for agent in range(len(memory.own)):
            memory.own[agent].level[i, lane] = memory.own[agent].output[i, lane] = 0


@kernel
def integrate(lane, block, own, agent, i):
    total = block.bias[i, lane]
    for j in range(len(agent.observation)):
        total += block.inputs[i, j, lane] * agent.observation[j, lane]
    for j in range(len(own.output)):
        total += block.links[i, j, lane] * own.output[j, lane]
    own.level[i, lane] += block.rate[i, lane] * (total - own.level[i, lane])


@kernel
def squash(lane, own, i):
    own.output[i, lane] = tanh32(own.level[i, lane])


@kernel
def drive(lane, own, agent, k):
    agent.action[k, lane] = own.output[k, lane]


@kernel
def act(genomes, memory, agents):
    for index in range(len(agents)):
        own, agent = memory.own[index], agents[index]
        for i in range(len(own.level)):
            each_lane(integrate, memory.block[0], own, agent, i)
        for i in range(len(own.level)):
            each_lane(squash, own, i)
        for k in range(len(agent.action)):
            each_lane(drive, own, agent, k)


@dataclass(frozen=True)
class CtrnnByHand(Architecture):
    kernel = PolicyKernel(begin, act)
    neurons: int = 8

    def allocate(self, parameters, n_agents, lanes):
        n, sensors = self.neurons, len(self.body.sensors)
        genes = {"inputs": (n, sensors), "links": (n, n), "bias": (n,), "rate": (n,)}
        return Memory(
            allocate_block(lanes, {name: (np.float32, shape) for name, shape in genes.items()}, {}),
            allocate_block(lanes, dict.fromkeys(("level", "output"), (np.float32, (n,))), {}, n_agents),
        )
