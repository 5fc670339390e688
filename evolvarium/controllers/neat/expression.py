"""From a genome's rows to the entries of its network, as kernels."""

import numpy as np

from evolvarium.controllers.neat import genes as g
from evolvarium.controllers.networks import entries as e
from evolvarium.core.arrays import Array, Record, Records
from evolvarium.kernels.jit import Compiled, kernel

# What a function's name stands for, as an activation and as an aggregation.
FUNCTION = np.dtype(
    [("shape", np.float32, 5), ("scaling", np.float32, 2), ("is_compiled", np.int32, 2)]
)


@Compiled
def number_recurrent(
    links: Records, nodes: Records, outputs: int, order: Array, neurons: Array, tables: Array
) -> None:
    """Set each node's place among the `neurons`, in `order`, or -1.

    As in neat-python's recurrent network, those are the targets of the enabled links of which
    either end has a path, enabled or not, to an output. The second table is left saying which have.
    """
    g.fill(tables[0], nodes, False)
    is_required = tables[1]
    for row in range(len(nodes)):
        is_required[row], neurons[row] = nodes[row].key < outputs, -1
    is_growing = True
    while is_growing:
        is_growing = False
        for link in links:
            source, target = _ends(link.key, nodes, tables[0])
            if source >= 0 and is_required[target] and not is_required[source]:
                is_required[source] = is_growing = True
    for link in links:
        source, target = _ends(link.key, nodes, tables[0])
        if _is_expressed(link, source, target, is_required):
            neurons[target] = 0
    count = 0
    for row in order:
        if neurons[row] == 0:
            neurons[row], count = count, count + 1


@kernel
def _is_expressed(link: Record, source: int, target: int, is_required: Array) -> bool:
    leads_out = is_required[target] + (is_required[source] if source >= 0 else 0)
    return link.values[g.ENABLED] * leads_out != 0


@kernel
def _ends(key: int, nodes: Records, table: Array) -> tuple[int, int]:
    """Their rows. An input has none."""
    source = g.row_of(table, nodes, key // g.KEYS, False)
    return source, g.row_of(table, nodes, key % g.KEYS, False)


@Compiled
def write_entries(
    entries: Records,
    links: Records,
    nodes: Records,
    neurons: Array,
    functions: Records,
    numbering: e.Nodes,
    outputs: int,
    tables: Array,
) -> tuple[int, bool]:
    """Returns how many neurons there are, and whether the kernel has their functions."""
    g.fill(tables[0], nodes, False)
    count, size, is_compiled, first = 0, 0, True, numbering.first_neuron
    for row in range(len(nodes)):
        values = nodes[row].values
        function = functions[int(values[g.ACTIVATION])]
        if neurons[row] >= 0:
            neuron, size = first + neurons[row], size + 1
            entries[count].kind, entries[count].target = e.NEURON, neuron
            for part in range(len(function.shape)):
                entries[count].values[part] = function.shape[part]
            count = _link(entries, count + 1, e.BIAS, neuron, values[g.BIAS])
            aggregation = functions[int(values[g.AGGREGATION])]
            is_compiled &= function.is_compiled[0] + aggregation.is_compiled[1] == 2
        if nodes[row].key < outputs:
            sink = numbering.first_sink + nodes[row].key
            is_message = sink >= numbering.outbox
            count = _link(entries, count, e.BIAS, sink, 0 if is_message else function.scaling[1])
            if neurons[row] >= 0:
                scale = 1 if is_message else function.scaling[0]
                count = _link(entries, count, first + neurons[row], sink, scale)
    for link in links:
        source, target = _ends(link.key, nodes, tables[0])
        is_fed = source < 0 or neurons[source] >= 0  # any other node stays at 0
        if is_fed and neurons[target] >= 0 and _is_expressed(link, source, target, tables[1]):
            fed_by = e.FIRST_SENSOR - 1 - link.key // g.KEYS
            fed_by = fed_by if source < 0 else first + neurons[source]
            weight = nodes[target].values[g.RESPONSE] * link.values[g.WEIGHT]
            count = _link(entries, count, fed_by, first + neurons[target], weight)
    return size, is_compiled


@kernel
def _link(entries: Records, count: int, source: int, target: int, weight: float) -> int:
    entry = entries[count]
    entry.kind, entry.source, entry.target, entry.values[0] = e.LINK, source, target, weight
    return count + 1
