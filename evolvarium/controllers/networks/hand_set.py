"""Plastic networks written out by name, such as the T-maze's reference learner."""

from typing import Any

import numpy as np
from pydantic import Field

from evolvarium.controllers.networks import entries as e
from evolvarium.controllers.networks.graph import GraphNetwork
from evolvarium.core.encoding import Decoder, Json
from evolvarium.core.errors import InputError, unknown
from evolvarium.core.options import Options
from evolvarium.kernels.policy import PolicyBatch


class Neuron(Options):
    slope: float = Field(ge=0, le=1000)
    inputs: dict[str, float] = {}  # weights by "Bias", a sensor's name or a neuron's  # noqa: RUF012
    drives: str | None = None  # an actuator's name
    rule: tuple[float, float, float, float, float] | None = None  # a modulator's eta, A, B, C, D


class HandSetNetwork(Options):
    neurons: dict[str, Neuron] = Field(max_length=256)


class HandSetDecoder(Decoder):
    def decode(self, genomes: list[HandSetNetwork]) -> PolicyBatch:
        rows = [self._entries(network) for network in genomes]
        return PolicyBatch(GraphNetwork(self.body, is_plastic=True), e.padded(rows))

    def _entries(self, network: HandSetNetwork) -> list[e.Entry]:
        numbering = e.Nodes.of(self.body)
        nodes = {name: at for at, name in e.fixed_names(self.body).items() if at < numbering.inbox}
        if clash := nodes.keys() & network.neurons.keys():
            raise InputError(f"the neuron '{min(clash)}' has the name of an input")
        nodes |= {
            name: node for node, name in enumerate(sorted(network.neurons), numbering.first_neuron)
        }
        sinks = {part.name: at for at, part in enumerate(self.body.actuators, numbering.first_sink)}
        entries = []
        for name, neuron in network.neurons.items():
            entries.append(e.entry(e.NEURON, 0, nodes[name], neuron.slope, 2, -1))
            for source, weight in neuron.inputs.items():
                if source not in nodes:
                    raise InputError(unknown("input", source, nodes))
                if source in network.neurons and (rule := network.neurons[source].rule):
                    factors = weight * rule[0] * np.array(rule[1:])
                    entries.append(e.entry(e.MODULATION, nodes[source], nodes[name], *factors))
                else:
                    entries.append(e.entry(e.LINK, nodes[source], nodes[name], weight))
            if neuron.drives is not None:
                if neuron.drives not in sinks:
                    raise InputError(unknown("actuator", neuron.drives, sinks))
                drivers = sum(other.drives == neuron.drives for other in network.neurons.values())
                entries.append(e.entry(e.LINK, nodes[name], sinks[neuron.drives], 1 / drivers))
        return sorted(entries)  # so that the order of a file's keys plays no part

    def dump(self, genome: HandSetNetwork) -> Json:
        return genome.model_dump(mode="json", exclude_defaults=True)

    def parse(self, stored: Any) -> list[HandSetNetwork]:
        return [HandSetNetwork(**stored)]
