"""From neat-python genomes to compiled networks, and to and from JSON."""

import warnings
from collections.abc import Sequence
from typing import Any

import neat
from pydantic import Field

from evolvarium.controllers.neat.functions import known, reachable
from evolvarium.controllers.neat.interpreted import InterpretedNetwork, output_scaling, phenotype
from evolvarium.controllers.networks import entries as e
from evolvarium.controllers.networks.graph import GraphNetwork
from evolvarium.core.body import Body
from evolvarium.core.encoding import Decoder, Json
from evolvarium.core.errors import InputError, brief
from evolvarium.core.options import Options
from evolvarium.core.policy import Policy
from evolvarium.core.process_wide import collector_paused
from evolvarium.kernels.policy import PolicyBatch

FAR = 1e20
COMPILED_ACTIVATIONS = {  # as a neuron's slope, scale, offset, low and high
    "sigmoid": (5, 1, 0, 0, 0),
    "tanh": (5, 2, -1, 0, 0),
    "relu": (0, 0, 0, 0, FAR),
    "identity": (0, 0, 0, -FAR, FAR),
    "clamped": (0, 0, 0, -1, 1),
}
MOST_COMPILED_NEURONS = 256  # a block's memory grows with the square
SLOW = "NEAT networks {} run in plain Python, which is much slower than compiled code."
LARGE = f"of more than {MOST_COMPILED_NEURONS} neurons"
NODE_GENES = ("bias", "response", "activation", "aggregation", "time_constant")


class StoredGenome(Options):
    nodes: list[tuple[int, float, float, str, str, float]] = Field(max_length=100_000)
    links: list[tuple[int, int, float, bool, int]]  # from, to, weight, enabled, innovation


class NeatDecoder(Decoder):
    """With messages, the last two inputs and outputs are those of the left and right neighbour."""

    def __init__(self, body: Body, config: Any) -> None:
        super().__init__(body)
        self.config = config
        genome = config.genome_config
        self.network = GraphNetwork(
            body,
            passes_messages=genome.num_inputs > len(body.sensors),
            feeds_forward=genome.feed_forward,
        )
        self._numbering = e.Nodes.of(body)
        # A user's function may have taken a stock one's name.
        self._compiled = {
            kind: {name for name in names if known(config, kind)[name] is stock.get(name)}
            for kind, names, stock in (
                ("activation", COMPILED_ACTIVATIONS, neat.activations.ActivationFunctionSet()),
                ("aggregation", ["sum"], neat.aggregations.AggregationFunctionSet()),
            )
        }
        self._is_slowness_known = self.slowness() is not None

    def slowness(self) -> str | None:
        """What the config tells, before any run, of networks that the kernel cannot run."""
        genome = self.config.genome_config
        others = [
            name
            for kind, compiled in self._compiled.items()
            for name in reachable(self.config, kind)
            if name not in compiled
        ]
        if self.config.ctrnn_step is not None:
            return SLOW.format("in continuous time")
        if others:
            return SLOW.format(f"with {' or '.join(dict.fromkeys(others))}")
        is_large = genome.num_hidden + genome.num_outputs > MOST_COMPILED_NEURONS
        return SLOW.format(LARGE) if is_large else None

    @collector_paused()
    def decode(self, genomes: list[Any]) -> Sequence[Policy]:
        rows, runnable = zip(*map(self.entries, genomes), strict=True)
        kept: list[list[e.Entry]] = [
            row if runs else [] for row, runs in zip(rows, runnable, strict=True)
        ]
        batch = PolicyBatch(self.network, e.padded(kept))
        if all(runnable):
            return batch
        if not self._is_slowness_known:
            self._is_slowness_known = True
            warnings.warn(SLOW.format(f"{LARGE}, or with uncommon functions,"), stacklevel=1)
        return [
            batch[index] if runnable[index] else InterpretedNetwork(self.body, genome, self.config)
            for index, genome in enumerate(genomes)
        ]

    def entries(self, genome: Any) -> tuple[list[e.Entry], bool]:
        """The genome's network, and whether the kernel can run it."""
        network = phenotype(genome, self.config)
        links_into = {node: links for node, *_, links in network.node_evals}
        order = list(links_into) if self.network.feeds_forward else sorted(links_into)
        runs = len(order) <= MOST_COMPILED_NEURONS and self.config.ctrnn_step is None
        place = {key: node for node, key in enumerate(network.input_nodes, e.FIRST_SENSOR)}
        place |= {key: node for node, key in enumerate(order, self._numbering.first_neuron)}
        activations, aggregations = self._compiled.values()
        entries: list[e.Entry] = []
        for key in order:
            gene, neuron = genome.nodes[key], place[key]
            runs &= gene.activation in activations and gene.aggregation in aggregations
            shape = COMPILED_ACTIVATIONS.get(gene.activation, (0,) * 5)
            entries.append(e.packed(e.NEURON, 0, neuron, *shape))
            entries.append(e.entry(e.LINK, e.BIAS, neuron, gene.bias))
            entries += [
                e.packed(e.LINK, place[source], neuron, gene.response * weight, 0, 0, 0, 0)
                for source, weight in links_into[key]
                if source in place  # a node that nothing feeds stays at 0
            ]
        for sink, key in enumerate(network.output_nodes, self._numbering.first_sink):
            is_message = sink >= self._numbering.outbox
            scale, offset = (1, 0) if is_message else output_scaling(genome.nodes[key].activation)
            entries.append(e.entry(e.LINK, e.BIAS, sink, offset))
            if key in place:
                entries.append(e.entry(e.LINK, place[key], sink, scale))
        return entries, runs

    def describe(self, genome: Any) -> dict[str, float]:
        return dict(zip(("nodes", "links"), genome.size(), strict=True))

    def dump(self, genome: Any) -> Json:
        return {
            "nodes": [
                [key, *(getattr(node, name) for name in NODE_GENES)]
                for key, node in genome.nodes.items()
            ],
            "links": [
                [*key, link.weight, link.enabled, link.innovation]
                for key, link in genome.connections.items()
            ],
        }

    def parse(self, stored: Any) -> list[Any]:
        config, checked = self.config.genome_config, StoredGenome(**stored)
        genome = neat.DefaultGenome(0)
        for key, *values in checked.nodes:
            node = genome.nodes[key] = config.node_gene_type(key)
            vars(node).update(zip(NODE_GENES, values, strict=True))
            if key < 0:
                raise InputError(f"node {key} has a negative number")
            for kind in self._compiled:
                if (name := getattr(node, kind)) not in known(self.config, kind):
                    raise InputError(f"node {key} has the unknown {kind} {brief(name)}")
            if self.config.ctrnn_step is not None and node.time_constant <= 0:
                raise InputError(f"node {key} has a time constant that is not above 0")
        sources = {*genome.nodes, *config.input_keys}
        for source, target, weight, enabled, innovation in checked.links:
            if source not in sources or target not in genome.nodes:
                raise InputError(f"the link from {source} to {target} has no such node")
            link = config.connection_gene_type((source, target), innovation=innovation)
            link.weight, link.enabled = weight, enabled
            genome.connections[link.key] = link
        if not genome.nodes.keys() >= set(config.output_keys):
            raise InputError("an output node is missing")
        return [genome]
