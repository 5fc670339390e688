"""Networks of different topologies, side by side.

A block runs the union of its lanes' links, and a lane that lacks one has weight zero there. Every
sum runs in order of source, so a lane's bits do not depend on its company.
"""

from typing import NamedTuple

from evolvarium.controllers.networks import entries as e
from evolvarium.core.arrays import Array, Record, Records
from evolvarium.kernels.jit import kernel
from evolvarium.kernels.maths import ONE, ZERO, clip, sigmoid32
from evolvarium.kernels.noise import Bits
from evolvarium.kernels.simd import each_lane, scratch


class Union(NamedTuple):
    """The pairs of nodes that some lane connects."""

    users: Array  # [target, source]: how many lanes do
    sources: Array  # [target, :]: those with users, in order
    counts: Array  # [target]


class Memory(NamedTuple):
    block: Records  # one record: the numbering of nodes, and which policy each lane runs
    shapes: Records  # [node]: the neurons' activation functions
    nodes: Records  # [agent, node]
    links: Records  # [agent, target, source]; one agent stands for all if nothing is plastic
    rules: Records  # [target, modulator]
    linked: Union
    modulated: Union


@kernel
def begin(parameters: Records, memory: Memory, lane: int, policy: int, seed: Bits) -> None:
    block = memory.block[0]
    if block.loaded[lane]:
        load(parameters[block.policy[lane]], memory, lane, False)
    load(parameters[policy], memory, lane, True)
    block.policy[lane], block.loaded[lane], block.stale = policy, 1, True
    for agent in range(len(memory.nodes)):
        for index in range(len(memory.shapes)):
            node = memory.nodes[agent, index]
            node.value[lane] = node.fresh[lane] = ONE if index == e.BIAS else ZERO


@kernel
def load(entries: Records, memory: Memory, lane: int, adding: bool) -> None:
    """Write a network into a lane, or rub it out."""
    change = 1 if adding else -1
    for index in range(len(entries)):
        entry = entries[index]
        target, source = entry.target, entry.source
        if entry.kind == e.NEURON:
            memory.shapes[target].users += change
            for part in range(len(entry.values)):
                memory.shapes[target].values[part, lane] = entry.values[part] if adding else ZERO
        elif entry.kind == e.MODULATION:
            memory.modulated.users[target, source] += change
            memory.shapes[target].modulators[lane] += change
            rule = memory.rules[target, source]
            for part in range(len(rule.factors)):
                rule.factors[part, lane] = entry.values[part] if adding else ZERO
    for index in range(len(entries)):
        entry = entries[index]
        if entry.kind == e.LINK:
            memory.linked.users[entry.target, entry.source] += change
            weight = entry.values[0] if adding else ZERO
            is_plastic = memory.shapes[entry.target].modulators[lane] > 0
            for agent in range(len(memory.links)):
                link = memory.links[agent, entry.target, entry.source]
                link.weight[lane] = weight
                link.limit[lane] = e.STRONGEST_WEIGHT if is_plastic else abs(weight)


@kernel
def list_sources(union: Union) -> None:
    for target in range(len(union.users)):
        count = 0
        for source in range(len(union.users)):
            if union.users[target, source]:
                union.sources[target, count] = source
                count += 1
        union.counts[target] = count


@kernel
def act(parameters: Records, memory: Memory, agents: Records) -> None:
    block = memory.block[0]
    if block.stale:
        list_sources(memory.linked)
        list_sources(memory.modulated)
        block.stale = False
        block.end = len(memory.shapes)
        while block.end > block.first_neuron and not memory.shapes[block.end - 1].users:
            block.end -= 1
    if block.passes_messages:
        for agent in range(1, len(agents)):
            left, right = memory.nodes[agent - 1], memory.nodes[agent]
            each_lane(deliver, right[block.inbox], left[block.outbox + 1])
            each_lane(deliver, left[block.inbox + 1], right[block.outbox])
    for agent in range(len(agents)):
        links = memory.links[min(agent, len(memory.links) - 1)]
        think(memory, memory.nodes[agent], links, agents[agent])


@kernel
def think(memory: Memory, nodes: Records, links: Records, agent: Record) -> None:
    """Equations 1-4. `value` is what a node feeds to others, and `fresh` its new answer."""
    block = memory.block[0]
    for sensor in range(len(agent.observation)):
        each_lane(feed, nodes[e.FIRST_SENSOR + sensor], agent, sensor)
    for neuron in range(block.first_neuron, block.end):
        gather(memory.linked, nodes, links, neuron)
        if block.feeds_forward:
            each_lane(fire, nodes[neuron], memory.shapes[neuron])
            each_lane(deliver, nodes[neuron], nodes[neuron])
    if not block.feeds_forward:  # in a loop of their own, the neurons' long sums overlap
        for neuron in range(block.first_neuron, block.end):
            each_lane(fire, nodes[neuron], memory.shapes[neuron])
    for neuron in range(block.first_neuron, block.end):
        if memory.modulated.counts[neuron]:
            learn(memory, nodes, links, neuron)
    for neuron in range(block.first_neuron, block.end):
        each_lane(deliver, nodes[neuron], nodes[neuron])
    for actuator in range(len(agent.action)):
        gather(memory.linked, nodes, links, block.first_sink + actuator)
        each_lane(drive, nodes[block.first_sink + actuator], agent, actuator)
    if block.passes_messages:
        for outbox in range(block.outbox, block.first_neuron):
            gather(memory.linked, nodes, links, outbox)


@kernel
def gather(linked: Union, nodes: Records, links: Records, target: int) -> None:
    node, incoming, sources = nodes[target], links[target], linked.sources[target]
    total = scratch(node)
    each_lane(silence, total)
    for index in range(linked.counts[target]):
        each_lane(add_input, total, incoming[sources[index]], nodes[sources[index]])
    each_lane(keep, node, total)


@kernel
def learn(memory: Memory, nodes: Records, links: Records, target: int) -> None:
    node, block = nodes[target], scratch(memory.block[0])
    each_lane(forget_rule, block)
    for index in range(memory.modulated.counts[target]):
        modulator = memory.modulated.sources[target, index]
        each_lane(add_rule, block, memory.rules[target, modulator], nodes[modulator], node)
    incoming, sources = links[target], memory.linked.sources[target]
    for index in range(memory.linked.counts[target]):
        each_lane(adapt, block, incoming[sources[index]], nodes[sources[index]])


@kernel
def feed(lane: int, node: Record, agent: Record, sensor: int) -> None:
    node.value[lane] = agent.observation[sensor, lane]


@kernel
def deliver(lane: int, receiver: Record, sender: Record) -> None:
    receiver.value[lane] = sender.fresh[lane]


@kernel
def keep(lane: int, node: Record, total: Record) -> None:
    node.fresh[lane] = total.fresh[lane]


@kernel
def silence(lane: int, node: Record) -> None:
    node.fresh[lane] = 0


@kernel
def add_input(lane: int, node: Record, link: Record, source: Record) -> None:
    node.fresh[lane] += link.weight[lane] * source.value[lane]


@kernel
def fire(lane: int, node: Record, shape: Record) -> None:
    x, own = node.fresh[lane], shape.values
    curve = own[e.SCALE, lane] * sigmoid32(own[e.SLOPE, lane] * x) + own[e.OFFSET, lane]
    node.fresh[lane] = curve + clip(x, own[e.LOW, lane], own[e.HIGH, lane])


@kernel
def forget_rule(lane: int, block: Record) -> None:
    block.gain[lane] = block.shift[lane] = 0


@kernel
def add_rule(lane: int, block: Record, rule: Record, modulator: Record, node: Record) -> None:
    """Summed over modulators, equation 4 changes a link that was fed x by gain * x + shift."""
    a, b = rule.factors[0, lane], rule.factors[1, lane]
    c, d = rule.factors[2, lane], rule.factors[3, lane]
    block.gain[lane] += modulator.fresh[lane] * (a * node.fresh[lane] + b)
    block.shift[lane] += modulator.fresh[lane] * (c * node.fresh[lane] + d)


@kernel
def adapt(lane: int, block: Record, link: Record, source: Record) -> None:
    weight = link.weight[lane] + (block.gain[lane] * source.value[lane] + block.shift[lane])
    link.weight[lane] = clip(weight, -link.limit[lane], link.limit[lane])


@kernel
def drive(lane: int, sink: Record, agent: Record, actuator: int) -> None:
    agent.action[actuator, lane] = clip(sink.fresh[lane], -ONE, ONE)
