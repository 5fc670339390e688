"""Reading a module's string: its genes, their fields, and the numbers that fields stand for."""

import numpy as np

from evolvarium.controllers.age import alphabet as g
from evolvarium.core.arrays import Array, Record, Records
from evolvarium.kernels.jit import kernel

GENE = np.dtype(
    [
        ("kind", np.int64),
        ("index", np.int64),  # which input or output
        ("fields", np.int64, (g.D + 1, 2)),  # where each starts and stops
        ("neuron", np.int64),  # its number in the network, once it has one
        ("is_needed", np.int64),  # it can reach an output
        ("is_fed", np.int64),  # an input can reach it
    ]
)
SLOPE_RANGE, ETA_RANGE, FACTOR_RANGE = (0.5, 5.0), (-10.0, 10.0), (-1.0, 1.0)
SIGNIFICANT_LETTERS = 64  # later ones weigh less than a float64's last bit


@kernel
def read_genes(text: Array, tokens: g.Tokens, places: Array, genes: Records) -> int:
    """Fill `genes` and return their number. A later duplicate of an output is passed over."""
    found = np.uint64(0)
    for at in range(len(text) - 1):  # without a branch, which would guess wrong at every token
        places[found] = at
        found += np.uint64(tokens.kind[text[at], text[at + 1]] != g.NO_TOKEN)
    count, outputs_seen = 0, 0
    field = fields = field_start = 0
    for at in places[:found]:
        kind = tokens.kind[text[at], text[at + 1]]
        if kind != g.FIELD_END:
            index = int(tokens.port[text[at], text[at + 1]])
            field = fields = 0
            if kind != g.OUTPUT or not outputs_seen >> index & 1:
                outputs_seen |= (kind == g.OUTPUT) << index
                open_gene(genes[count], kind, index)
                count, fields = count + 1, g.FIELD_COUNTS[kind]
        elif field < fields:
            genes[count - 1].fields[field, 0], genes[count - 1].fields[field, 1] = field_start, at
            field += 1
        field_start = at + 2
    return count


@kernel
def open_gene(gene: Record, kind: int, index: int) -> None:
    gene.kind, gene.index = kind, index
    gene.is_needed, gene.is_fed = kind == g.OUTPUT, kind == g.INPUT
    for field in range(len(gene.fields)):
        gene.fields[field, 0] = gene.fields[field, 1] = 0


@kernel
def centre_of_mass(text: Array, gene: Record, field: int, limits: tuple[float, float]) -> float:
    """CoME: the letters' mean, each weighing half as much as the last, scaled to `limits`."""
    start, stop = gene.fields[field, 0], gene.fields[field, 1]
    moment, mass, weight = 0.0, 0.0, 1.0
    for at in range(start, min(stop, start + SIGNIFICANT_LETTERS)):
        moment, mass, weight = moment + weight * text[at], mass + weight, weight / 2
    share = moment / mass / (g.LETTERS - 1) if mass else 0.5
    return limits[0] + share * (limits[1] - limits[0])
