"""From genomes to plastic networks, less the neurons that cannot affect an output."""

from typing import NamedTuple

import numpy as np

from evolvarium.controllers.age import alphabet as g
from evolvarium.controllers.age.alignment import (
    COLUMNS,
    FRONT,
    LANES,
    MATCH,
    NO_LETTER,
    SPAN,
    WEAKEST_SCORE,
    align,
    interaction,
)
from evolvarium.controllers.age.genes import (
    ETA_RANGE,
    FACTOR_RANGE,
    GENE,
    SLOPE_RANGE,
    centre_of_mass,
    read_genes,
)
from evolvarium.controllers.networks import entries as e
from evolvarium.core.arrays import Array, Record, Records
from evolvarium.kernels.jit import Compiled, kernel
from evolvarium.kernels.lanes import allocate

SHORTEST_TERMINAL = -(-WEAKEST_SCORE // int(MATCH))  # a shorter one cannot score enough


class Workspace(NamedTuple):
    token_places: Array
    genes: Records
    senders: Array  # [terminal, 2]: the gene and field of each outgoing terminal
    block_starts: Array  # where in `columns` each block of terminals starts
    columns: Records
    front: Records
    weights: Array  # [rank, gene]: into the needed neuron of that rank
    needed: Array  # [rank]: its gene
    offsets: Array  # [actuator]

    @classmethod
    def for_letters(cls, capacity: int) -> "Workspace":
        genes = capacity // 2 + 1
        terminals = capacity // (SHORTEST_TERMINAL + 2) + 1
        return cls(
            np.zeros(genes, np.int64),
            np.zeros(genes, GENE),
            np.zeros((terminals, 2), np.int64),
            np.zeros(terminals + 1, np.int64),
            allocate(COLUMNS, capacity),
            allocate(FRONT, 1),
            np.zeros((terminals + len(g.OUTPUT_TOKENS), genes), np.float32),
            np.zeros(genes, np.int64),
            np.zeros(len(g.OUTPUT_TOKENS)),
        )


@Compiled
def decode(
    genomes: Records,
    tokens: g.Tokens,
    nodes: e.Nodes,
    rescaled: bool,
    work: Workspace,
    networks: Records,
    sizes: Array,
) -> None:
    """Write each genome's entries, as far as they fit, and say in `sizes` how many there are."""
    for row in range(len(genomes)):
        genome, network, size, next_neuron = genomes[row], networks[row], 0, nodes.first_neuron
        # An output neuron that answers in (0, 1) is stretched to (-1, 1) on its way to the sink.
        share, offsets = 1 / genome.modules, work.offsets[: nodes.outbox - nodes.first_sink]
        offsets[:] = 0
        for module in range(genome.modules):
            text = genome.letters[genome.bounds[module] : genome.bounds[module + 1]]
            genes = work.genes[: read_genes(text, tokens, work.token_places, work.genes)]
            for gene in genes:
                gene.is_fed |= not rescaled  # it answers a half even to no input
            needed = work.needed[: connect(text, genes, work)]
            spread_input(genes, needed, work.weights)
            next_neuron = number_neurons(genes, next_neuron)
            for rank in range(len(needed)):
                gene = genes[needed[rank]]
                if gene.is_fed:
                    slope = centre_of_mass(text, gene, g.SLOPE, SLOPE_RANGE)
                    scale, offset = (2.0, -1.0) if rescaled else (1.0, 0.0)
                    size = write(network, size, e.NEURON, 0, gene.neuron, slope, scale, offset)
                    size = write_inputs(text, genes, gene, work.weights[rank], network, size)
                if gene.is_fed and gene.kind == g.OUTPUT:
                    sink, weight = nodes.first_sink + gene.index, share if rescaled else 2 * share
                    size = write(network, size, e.LINK, gene.neuron, sink, weight)
                    offsets[gene.index] -= 0 if rescaled else share
        for actuator, offset in enumerate(offsets):
            if offset:
                size = write(network, size, e.LINK, e.BIAS, nodes.first_sink + actuator, offset)
        sizes[row] = size


@kernel
def connect(text: Array, genes: Records, work: Workspace) -> int:
    """Work back from the outputs, aligning only what leads to one. Returns how many neurons do."""
    count = 0
    for index in range(len(genes)):
        if genes[index].is_needed:
            work.needed[count] = index
            count += 1
    terminals = lay_out_senders(text, genes, work) if count else 0
    front, rank = work.front[0], 0
    while rank < count:
        receiving, weights = genes[work.needed[rank]].fields[g.RECEIVING], work.weights[rank]
        for index in range(len(genes)):
            weights[index] = 0
        for first in range(0, terminals, LANES):
            start, stop = work.block_starts[first // LANES], work.block_starts[first // LANES + 1]
            align(text[receiving[0] : receiving[1]], work.columns[start:stop], front)
            for lane in range(min(LANES, terminals - first)):
                sender, field = work.senders[first + lane, 0], work.senders[first + lane, 1]
                strength = interaction(front.best[lane])
                weights[sender] += strength if field == g.EXCITATORY else -strength
        for index in range(len(genes)):
            gene = genes[index]
            can_speak = gene.kind != g.INPUT and (gene.is_fed or can_bind(gene, g.RECEIVING))
            if weights[index] and can_speak and not gene.is_needed:
                gene.is_needed, work.needed[count] = True, index
                count += 1
        rank += 1
    return count


@kernel
def can_bind(gene: Record, field: int) -> bool:
    return gene.fields[field, 1] - gene.fields[field, 0] >= SHORTEST_TERMINAL


@kernel
def lay_out_senders(text: Array, genes: Records, work: Workspace) -> int:
    """Put the outgoing terminals side by side, in blocks of lanes, and return their number."""
    terminals = 0
    for index in range(len(genes)):
        for field in (g.EXCITATORY, g.INHIBITORY):
            if can_bind(genes[index], field):
                block, lane = terminals // LANES, terminals % LANES
                if lane == 0:
                    work.block_starts[block + 1] = work.block_starts[block]
                start, stop = genes[index].fields[field, 0], genes[index].fields[field, 1]
                first = work.block_starts[block]
                while (work.block_starts[block + 1] - first) * SPAN < stop - start:
                    blank(work.columns[work.block_starts[block + 1]])
                    work.block_starts[block + 1] += 1
                letters, columns = text[start:stop], work.columns[first:]
                for at in range(len(letters)):
                    columns[at // SPAN].letter[at % SPAN, np.uint64(lane)] = letters[at]
                work.senders[terminals, 0], work.senders[terminals, 1] = index, field
                terminals += 1
    return terminals


@kernel
def blank(columns: Record) -> None:
    for at in range(SPAN):
        for lane in range(LANES):
            columns.letter[at, lane] = NO_LETTER


@kernel
def spread_input(genes: Records, needed: Array, weights: Array) -> None:
    """Mark the neurons that an input can reach. The others answer 0 for ever."""
    spreading = True
    while spreading:
        spreading = False
        for rank in range(len(needed)):
            gene = genes[needed[rank]]
            for index in range(0 if gene.is_fed else len(genes)):
                if (
                    weights[rank, index]
                    and genes[index].is_fed
                    and genes[index].kind != g.MODULATOR
                ):
                    gene.is_fed = spreading = True


@kernel
def number_neurons(genes: Records, next_neuron: int) -> int:
    """Outputs come first, so that similar networks share their links' places."""
    for kind in (g.OUTPUT, g.MODULATOR, g.HIDDEN):
        for index in range(len(genes)):
            gene = genes[index]
            if gene.kind == kind and gene.is_needed and gene.is_fed:
                gene.neuron = next_neuron
                next_neuron += 1
    return next_neuron


@kernel
def write_inputs(
    text: Array, genes: Records, gene: Record, weights: Array, network: Records, size: int
) -> int:
    for index in range(len(genes)):
        source, weight = genes[index], weights[index]
        if not (weight and source.is_fed):
            continue
        if source.kind == g.INPUT:
            for later in range(index + 1, len(genes)):
                if genes[later].kind == g.INPUT and genes[later].index == source.index:
                    weight += weights[later]
                    weights[later] = 0
            if weight:
                size = write(network, size, e.LINK, source.index, gene.neuron, weight)
        elif source.kind == g.MODULATOR:
            rate = weight * centre_of_mass(text, source, g.ETA, ETA_RANGE)
            a = rate * centre_of_mass(text, source, g.A, FACTOR_RANGE)
            b = rate * centre_of_mass(text, source, g.B, FACTOR_RANGE)
            c = rate * centre_of_mass(text, source, g.C, FACTOR_RANGE)
            d = rate * centre_of_mass(text, source, g.D, FACTOR_RANGE)
            size = write(network, size, e.MODULATION, source.neuron, gene.neuron, a, b, c, d)
        else:
            size = write(network, size, e.LINK, source.neuron, gene.neuron, weight)
    return size


@kernel
def write(
    network: Records,
    size: int,
    kind: int,
    source: int,
    target: int,
    first: float,
    second: float = 0.0,
    third: float = 0.0,
    fourth: float = 0.0,
) -> int:
    if size < len(network):
        entry = network[size]
        entry.kind, entry.source, entry.target = kind, source, target
        entry.values[0], entry.values[1], entry.values[2], entry.values[3] = (
            first,
            second,
            third,
            fourth,
        )
    return size + 1
