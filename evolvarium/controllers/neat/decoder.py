"""From neat-python genomes to compiled networks, and to and from JSON."""

import itertools
import warnings
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, lru_cache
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

_required = lru_cache(128)(neat.graphs.required_for_output)  # most children keep a parent's links


@cache
def _neuron(node: int, activation: str) -> e.Entry:
    return e.packed(e.NEURON, 0, node, *COMPILED_ACTIVATIONS.get(activation, (0,) * 5))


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
        self._inputs = {key: node for node, key in enumerate(genome.input_keys, e.FIRST_SENSOR)}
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
        config, links_into = self.config.genome_config, self._expressed_links(genome)
        runs = len(links_into) <= MOST_COMPILED_NEURONS and self.config.ctrnn_step is None
        place = self._inputs.copy()
        place.update(zip(links_into, itertools.count(self._numbering.first_neuron)))
        activations, aggregations = self._compiled.values()
        entries: list[e.Entry] = []
        pack, kind = e.packed_link, e.LINK
        for key, links in links_into.items():
            gene, neuron = genome.nodes[key], place[key]
            runs &= gene.activation in activations and gene.aggregation in aggregations
            entries += _neuron(neuron, gene.activation), pack(kind, e.BIAS, neuron, gene.bias)
            response = gene.response
            for link in links:
                if source := place.get(link.key[0]):  # a node that nothing feeds stays at 0
                    entries.append(pack(kind, source, neuron, response * link.weight))
        for sink, key in enumerate(config.output_keys, self._numbering.first_sink):
            is_message = sink >= self._numbering.outbox
            scale, offset = (1, 0) if is_message else output_scaling(genome.nodes[key].activation)
            entries.append(pack(kind, e.BIAS, sink, offset))
            if key in place:
                entries.append(pack(kind, place[key], sink, scale))
        return entries, runs

    def _expressed_links(self, genome: Any) -> dict[int, list[Any]]:
        """Into each node that neat-python's network evaluates, in the kernel's order of neurons."""
        if self.network.feeds_forward:
            return {
                node: [genome.connections[source, node] for source, _ in links]
                for node, *_, links in phenotype(genome, self.config).node_evals
            }
        # Making a whole recurrent network, only to read this from it, would take twice as long.
        config = self.config.genome_config
        required = _required((*config.input_keys,), (*config.output_keys,), (*genome.connections,))
        links_into = defaultdict(list)
        for (source, target), link in genome.connections.items():
            if link.enabled and (target in required or source in required):
                links_into[target].append(link)
        return dict(sorted(links_into.items()))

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
