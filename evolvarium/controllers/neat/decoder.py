"""From neat-python genomes to compiled networks, and to and from JSON."""

import warnings
from collections.abc import Sequence
from typing import Annotated, Any

import neat
import numpy as np
from pydantic import Field

from evolvarium.controllers.neat import expression, genes
from evolvarium.controllers.neat.functions import known, reachable
from evolvarium.controllers.neat.interpreted import InterpretedNetwork, output_scaling, phenotype
from evolvarium.controllers.networks import entries as e
from evolvarium.controllers.networks.graph import GraphNetwork
from evolvarium.core.arrays import Array, Records
from evolvarium.core.body import Body
from evolvarium.core.encoding import Decoder, Json
from evolvarium.core.errors import InputError, brief
from evolvarium.core.options import Options
from evolvarium.core.policy import Policy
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

Key = Annotated[int, Field(gt=-(2**31), lt=2**31)]
Innovation = Annotated[int, Field(gt=-(2**62), lt=2**62)]


class StoredGenome(Options):
    nodes: list[tuple[Key, float, float, str, str, float]] = Field(max_length=100_000)
    links: list[tuple[Key, Key, float, bool, Innovation]]  # from, to, weight, enabled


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
        self._functions = np.array(
            [
                (
                    COMPILED_ACTIVATIONS.get(name, (0,) * 5),
                    output_scaling(name),
                    [name in compiled for compiled in self._compiled.values()],
                )
                for name in genome.breeding.names
            ],
            expression.FUNCTION,
        )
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

    def decode(self, genomes: list[Any]) -> Sequence[Policy]:
        entries, runnable = self.entries(genomes)
        batch = PolicyBatch(self.network, entries)
        if all(runnable):
            return batch
        entries[np.logical_not(runnable)] = np.zeros((), e.ENTRY)
        if not self._is_slowness_known:
            self._is_slowness_known = True
            warnings.warn(SLOW.format(f"{LARGE}, or with uncommon functions,"), stacklevel=1)
        return [
            batch[index] if runnable[index] else InterpretedNetwork(self.body, genome, self.config)
            for index, genome in enumerate(genomes)
        ]

    def entries(self, genomes: list[Any]) -> tuple[Records, list[bool]]:
        """Each genome's network, and whether the kernel can run it."""
        config = self.config.genome_config
        expressed = list(map(self._expressed, genomes))
        room = max(len(links) + 2 * len(nodes) for links, nodes, *_ in expressed)
        entries = np.zeros((len(genomes), room + 2 * config.num_outputs), e.ENTRY)
        facts = self._functions, self._numbering, config.num_outputs
        written = [
            config.breeding.run(expression.write_entries, row, *own, *facts, tables)
            for row, (*own, tables) in zip(entries, expressed, strict=True)
        ]
        if not np.isfinite(entries["values"]).all():
            raise InputError("A weight or a bias is too large for a network of float32.")
        is_discrete = self.config.ctrnn_step is None
        return entries, [
            is_compiled and is_discrete and size <= MOST_COMPILED_NEURONS
            for size, is_compiled in written
        ]

    def _expressed(self, genome: Any) -> tuple[Records, Records, Array, Array]:
        """Its rows as neat-python's network has them, each node's place in that, and tables."""
        config = self.config.genome_config
        evaluated = phenotype(genome, self.config).node_evals if config.feed_forward else ()
        links, nodes = genome.rows(config)
        keys, tables = nodes["key"], genes.new_tables(nodes)
        if config.feed_forward:
            places = {node: place for place, (node, *_) in enumerate(evaluated)}
            tables[1] = True  # every evaluated node is required
            return links, nodes, np.array([places.get(key, -1) for key in keys.tolist()]), tables
        neurons = np.empty(len(nodes), np.int64)
        arguments = links, nodes, config.num_outputs, keys.argsort(), neurons, tables
        config.breeding.run(expression.number_recurrent, *arguments)
        return links, nodes, neurons, tables

    def describe(self, genome: Any) -> dict[str, float]:
        return dict(zip(("nodes", "links"), genome.size(), strict=True))

    def dump(self, genome: Any) -> Json:
        return {
            "nodes": [
                [key, *(getattr(node, name) for name in genes.NODE_VALUES)]
                for key, node in genome.nodes.items()
            ],
            "links": [
                [*key, link.weight, link.enabled, link.innovation]
                for key, link in genome.connections.items()
            ],
        }

    def parse(self, stored: Any) -> list[Any]:
        config, checked = self.config.genome_config, StoredGenome(**stored)
        genome = self.config.genome_type(0)
        for key, *values in checked.nodes:
            node = genome.nodes[key] = config.node_gene_type(key)
            vars(node).update(zip(genes.NODE_VALUES, values, strict=True))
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
