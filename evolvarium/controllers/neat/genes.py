"""neat-python's loops over genes, as kernels on rows. They make its draws in its order."""

import numpy as np

from evolvarium.core.arrays import Array, Record, Records
from evolvarium.evolution.twister import below, normal, uniform
from evolvarium.kernels.jit import Compiled, kernel

# A link's key is source * KEYS + target. Crossover lines genes up by their mark, which is a link's
# innovation number and a node's key. A function is given by its place in a list of names.
KEYS = 1 << 32
GENE = np.dtype([("key", np.int64), ("mark", np.int64), ("values", np.float64, 5)])
LINK_VALUES = ("weight", "enabled")
NODE_VALUES = ("bias", "response", "activation", "aggregation", "time_constant")
WEIGHT, ENABLED = range(2)
BIAS, RESPONSE, ACTIVATION, AGGREGATION, TIME_CONSTANT = range(5)

# How a value mutates, by the ends of the config's keys. The link's values come before the node's.
MUTATION_KEYS = (
    "mutate_rate", "mutate_power", "replace_rate", "min_value", "max_value", "init_mean",
    "init_stdev", "rate_to_true_add", "rate_to_false_add",
)  # fmt: skip
MUTATION = np.dtype(
    [*((key, np.float64) for key in MUTATION_KEYS), ("is_uniform", np.int64), ("options", np.int64)]
)


def new_tables(*genes: Records) -> Array:
    """Room for two hash tables of rows."""
    return np.empty((2, 2 << max(map(len, genes)).bit_length()), np.int32)


@kernel
def _slot(table: Array, genes: Records, wanted: int, by_mark: bool) -> int:
    slot = (wanted * 0x2545F4914F6CDD1D >> 32) & (len(table) - 1)
    while table[slot] >= 0:
        gene = genes[table[slot]]
        if (gene.mark if by_mark else gene.key) == wanted:
            break
        slot = (slot + 1) & (len(table) - 1)
    return slot


@kernel
def fill(table: Array, genes: Records, by_mark: bool) -> None:
    for slot in range(len(table)):
        table[slot] = -1
    for row in range(len(genes)):
        table[_slot(table, genes, genes[row].mark if by_mark else genes[row].key, by_mark)] = row


@kernel
def row_of(table: Array, genes: Records, wanted: int, by_mark: bool) -> int:
    """Or -1."""
    return table[_slot(table, genes, wanted, by_mark)]


@Compiled
def cross_links(
    child: Records,
    marks: Array,
    fitter: Records,
    other: Records,
    disables: bool,
    tables: Array,
    twister: Records,
) -> int:
    """Returns how many the child has. They are the fitter parent's, so they make no new cycle."""
    fill(tables[0], fitter, True)
    fill(tables[1], other, True)
    count, chance = 0, twister[0]
    for mark in marks:
        row, match = row_of(tables[0], fitter, mark, True), row_of(tables[1], other, mark, True)
        if row < 0:
            continue
        child[count] = own = fitter[row]
        values, count = child[count].values, count + 1
        if match < 0 or other[match].key != own.key:
            continue
        partner = other[match].values
        for value in (WEIGHT, ENABLED):
            draw = uniform(chance)
            if draw <= 0.5 if disables else draw >= 0.5:
                values[value] = partner[value]
        if disables and not (own.values[ENABLED] and partner[ENABLED]) and uniform(chance) < 0.75:
            values[ENABLED] = 0
    return count


@Compiled
def cross_nodes(child: Records, other: Records, tables: Array, twister: Records) -> None:
    """The child starts as a copy of the fitter parent."""
    fill(tables[0], other, False)
    for node in child:
        match = row_of(tables[0], other, node.key, False)
        for value in range(len(node.values) if match >= 0 else 0):
            if uniform(twister[0]) <= 0.5:
                node.values[value] = other[match].values[value]


@Compiled
def mutate(
    links: Records, nodes: Records, rules: Records, options: Array, twister: Records
) -> None:
    chance, switch = twister[0], rules[ENABLED]
    for link in links:
        link.values[WEIGHT] = _mutated(link.values[WEIGHT], rules[WEIGHT], chance)
        more = switch.rate_to_false_add if link.values[ENABLED] else switch.rate_to_true_add
        rate = switch.mutate_rate + more
        if rate > 0 and uniform(chance) < rate:
            link.values[ENABLED] = uniform(chance) < 0.5
    for node in nodes:
        for value in range(len(node.values)):
            rule = rules[len(LINK_VALUES) + value]
            if not ACTIVATION <= value <= AGGREGATION:
                node.values[value] = _mutated(node.values[value], rule, chance)
            elif rule.mutate_rate > 0 and rule.options and uniform(chance) < rule.mutate_rate:
                node.values[value] = options[value - ACTIVATION, below(chance, rule.options)]


@kernel
def _mutated(value: float, rule: Record, chance: Record) -> float:
    draw, centre, spread = uniform(chance), value, rule.mutate_power
    if draw >= rule.mutate_rate:
        if draw >= rule.replace_rate + rule.mutate_rate:
            return value
        centre, spread = rule.init_mean, rule.init_stdev
        if rule.is_uniform:
            low = max(rule.min_value, centre - 2 * spread)
            return low + (min(rule.max_value, centre + 2 * spread) - low) * uniform(chance)
    return max(min(centre + normal(chance) * spread, rule.max_value), rule.min_value)


@Compiled
def distance(
    own: tuple[Records, Records],
    other: tuple[Records, Records],
    weighting: float,
    disjoint_weighting: float,
    tables: Array,
) -> float:
    """Of two genomes' links and nodes."""
    total = 0.0
    for kind in range(2):
        genes, others = own[kind], other[kind]
        fill(tables[0], others, False)
        apart, disjoint = 0.0, len(genes) + len(others)
        for gene in genes:
            match = row_of(tables[0], others, gene.key, False)
            if match >= 0:
                apart += _difference(gene.values, others[match].values) * weighting
                disjoint -= 2
        total += (apart + disjoint_weighting * disjoint) / max(len(genes), len(others), 1)
    return total


@kernel
def _difference(own: Array, other: Array) -> float:
    """Of two nodes, and so of two links, whose further values are 0."""
    total = abs(own[BIAS] - other[BIAS]) + abs(own[RESPONSE] - other[RESPONSE])
    total += abs(own[TIME_CONSTANT] - other[TIME_CONSTANT])
    total += own[ACTIVATION] != other[ACTIVATION]
    return total + (own[AGGREGATION] != other[AGGREGATION])
