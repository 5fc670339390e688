"""The architecture of networks with any topology, plastic or not."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from evolvarium.controllers.networks import entries as e
from evolvarium.controllers.networks.graph_kernel import Memory, Union, act, begin
from evolvarium.core.arrays import Array, Fields, Records
from evolvarium.core.offers import Analyses
from evolvarium.core.policy import Gauge, Policy
from evolvarium.kernels.jit import Compiled
from evolvarium.kernels.lanes import allocate, allocate_block, layout
from evolvarium.kernels.policy import Architecture, KernelPolicy, PolicyKernel

SECTIONS = {"The network": "evolvarium.analysis.own_sections:network"}
MOST_GPU_NEURONS = 8  # a thread's memory grows with the square


@dataclass(frozen=True)
class GraphNetwork(Architecture):
    """Inputs act at once, and links between neurons lag a step unless it `feeds_forward`."""

    kernel = PolicyKernel(begin, act)
    is_plastic: bool = False
    passes_messages: bool = False
    feeds_forward: bool = False  # neurons are then numbered in the order of their layers
    least_neurons: int = 0  # that the memory has room for

    def allocate(self, parameters: Records, n_agents: int, lanes: int) -> Memory:
        def records(fields: Fields, *shape: int) -> Records:
            return allocate(layout(lanes, fields), *shape)

        def union() -> Union:
            square = (size, size)
            return Union(
                np.zeros(square, np.int32), np.zeros(square, np.uint32), np.zeros(size, np.uint32)
            )

        numbering = e.Nodes.of(self.body)
        highest = int(parameters["target"].max(initial=0))
        size = max(numbering.first_neuron + self.least_neurons, highest + 1)
        per_lane = {
            "policy": np.uint32,
            "loaded": np.uint32,
            "gain": np.float32,
            "shift": np.float32,
        }
        flags = {"passes_messages": self.passes_messages, "feeds_forward": self.feeds_forward}
        # Unsigned, so that the kernel checks no index for counting from the end.
        nodes = {name: np.uint32(node) for name, node in (numbering._asdict() | {"end": 0}).items()}
        constants = nodes | flags | {"stale": False}
        block = allocate_block(lanes, per_lane, constants)
        shape = {"values": (np.float32, (5,)), "modulators": np.int32}
        plastic_size = size if self.is_plastic else 0
        return Memory(
            block,
            allocate(layout(lanes, shape, {"users": np.int32}), size),
            records({"value": np.float32, "fresh": np.float32}, n_agents, size),
            records(
                {"weight": np.float32, "limit": np.float32},
                n_agents if self.is_plastic else 1,
                size,
                size,
            ),
            records({"factors": (np.float32, (4,))}, plastic_size, plastic_size),
            union(),
            union(),
        )

    def for_gpu(self, parameters: Records) -> tuple[Self, Array]:
        """NEAT's networks stay on the CPU: breeding them takes far longer than running them."""
        end = e.Nodes.of(self.body).first_neuron + MOST_GPU_NEURONS
        fits = self.is_plastic & (parameters["target"].max(axis=1) < end)
        return replace(self, least_neurons=MOST_GPU_NEURONS), fits

    def running_order(self, parameters: Records) -> Array:
        """Networks that are alike go together, which keeps each block's union small."""
        _likeness(parameters, keys := np.zeros((3, len(parameters)), np.uint64))
        return np.lexsort(keys)

    def inspect(self, parameters: Records, memory: Memory) -> dict[str, Gauge]:
        entries = parameters[0]
        names = self.node_names(entries)
        neurons = entries["target"][entries["kind"] == e.NEURON]
        shown = [*neurons, *range(e.FIRST_SENSOR, e.FIRST_SENSOR + len(self.body.sensors))]
        activity = memory.nodes["value"][:, shown, 0]
        gauges = {"activity": Gauge(activity, [names[node] for node in shown], -1.0, 1.0)}
        modulated = entries["target"][entries["kind"] == e.MODULATION]
        plastic = entries[(entries["kind"] == e.LINK) & np.isin(entries["target"], modulated)]
        if len(plastic):
            weights = memory.links["weight"][:, plastic["target"], plastic["source"], 0]
            labels = [f"{names[link['source']]} > {names[link['target']]}" for link in plastic]
            gauges["plastic weights"] = Gauge(
                weights, labels, -e.STRONGEST_WEIGHT, e.STRONGEST_WEIGHT
            )
        return gauges

    def analyses(self) -> Analyses:
        return SECTIONS

    def ablations(self, parameters: Records) -> dict[str, Policy]:
        variants: dict[str, Policy] = {}
        if self.passes_messages:
            variants["messages"] = KernelPolicy(replace(self, passes_messages=False), parameters)
        if (modulations := parameters["kind"] == e.MODULATION).any():
            variants["plasticity"] = self.without(parameters, modulations)
        return variants

    def without(self, parameters: Records, unwanted: Array) -> Policy:
        kept = parameters.copy()
        kept["kind"][unwanted] = e.PADDING
        return KernelPolicy(self, kept)

    def node_names(self, entries: Records) -> dict[int, str]:
        names, numbering = e.fixed_names(self.body), e.Nodes.of(self.body)
        to_sinks = (entries["kind"] == e.LINK) & (entries["target"] < numbering.first_neuron)
        outputs = set(entries["source"][to_sinks].tolist())
        modulators = set(entries["source"][entries["kind"] == e.MODULATION].tolist())
        for neuron in entries["target"][entries["kind"] == e.NEURON].tolist():
            role = "out" if neuron in outputs else "mod" if neuron in modulators else "hidden"
            names[neuron] = f"{role} {neuron - numbering.first_neuron}"
        return names


@Compiled
def _likeness(parameters: Records, keys: Array) -> None:
    """Sort keys, the weightiest last: which links, which modulations, and how many neurons."""
    for row in range(len(parameters)):
        for entry in parameters[row]:
            pair = np.uint64(1) << np.uint64((9 * entry.target + entry.source) % 64)
            keys[0, row] |= pair if entry.kind == e.LINK else np.uint64(0)
            keys[1, row] |= pair if entry.kind == e.MODULATION else np.uint64(0)
            keys[2, row] += entry.kind == e.NEURON
