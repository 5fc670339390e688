"""A `Controller`'s genes as a vector that any search can vary."""

import math
from typing import Any, NamedTuple

import numpy as np

from evolvarium.controllers.compiled import CompiledController, split_rows
from evolvarium.core.arrays import Array
from evolvarium.core.encoding import Json, checked_numbers
from evolvarium.core.errors import InputError, brief
from evolvarium.core.task import Task
from evolvarium.evolution.vectors import VectorEncoding
from evolvarium.kernels.policy import PolicyBatch
from evolvarium.kernels.rules.parts import checked_names, checked_shape


class Genes(NamedTuple):
    """An array of numbers that evolve, as in `Genes((8, 3), -5, 5)`. See `Controller.genes`.

    Attributes:
        shape: a length, a tuple of lengths, or () for one number.
        low: their least value: a finite number, or an array that broadcasts to the shape.
        high: their greatest, likewise.
    """

    shape: int | tuple[int, ...]
    low: Any
    high: Any


class GeneEncoding(VectorEncoding):
    """The genome is the genes in their order, each flattened in C order."""

    def __init__(self, controller: Any, base: type, task: Task) -> None:
        body = task.body
        given = checked_names(controller.genes(body), "genes()")
        bounds = {name: _bounds(name, genes) for name, genes in given.items()}
        self._controller = controller
        self._shapes = {name: both.shape[1:] for name, both in bounds.items()}
        low, high = np.hstack([np.empty((2, 0)), *(b.reshape(2, -1) for b in bounds.values())])
        checked_shape(len(low), "the genome")
        super().__init__(body, low, high, controller.mutation_rate, controller.mutation_step)
        shapes = {name: own.shape[1:] for name, own in self._developed(low[None]).items()}
        constants = checked_names(controller.constants(task), "constants()")
        self.architecture = CompiledController(body, controller, base, constants, shapes)

    def by_name(self, genomes: Array) -> dict[str, Array]:
        return split_rows(genomes, self._shapes)

    def _developed(self, genomes: Array) -> dict[str, Array]:
        developed = self._controller.develop(self.by_name(genomes.copy()), self.body)
        arrays = {name: np.asarray(a) for name, a in checked_names(developed, "develop()").items()}
        for name in (name for name, own in arrays.items() if own.shape[:1] != (len(genomes),)):
            raise InputError(f"'{name}' from develop() must have a first axis over the genomes.")
        return arrays

    def decode(self, genomes: Array) -> PolicyBatch:
        rows = np.zeros((len(genomes), self.architecture.row_size), self._controller.precision)
        developed = self._developed(genomes)
        shapes = {name: array.shape[1:] for name, array in developed.items()}
        if shapes != self.architecture.shapes:
            raise InputError(
                "develop() must give the same names and shapes for every genome, but gave "
                f"{self.architecture.shapes} and {shapes}."
            )
        for name, place in split_rows(rows, self.architecture.shapes).items():
            place[...] = developed[name]
        return PolicyBatch(self.architecture, rows)

    def dump(self, genome: Array) -> Json:
        """By name, unless there is only one."""
        genes = {name: own[0].tolist() for name, own in self.by_name(genome[None]).items()}
        return next(iter(genes.values())) if len(genes) == 1 else genes

    def parse(self, stored: Any) -> Array:
        if len(self._shapes) == 1:
            stored = dict.fromkeys(self._shapes, stored)
        if not isinstance(stored, dict) or stored.keys() != self._shapes.keys():
            raise InputError(f"the genome should hold the genes {', '.join(self._shapes)}")
        genes = (
            checked_numbers(stored[name], shape, f"gene '{name}'") if math.prod(shape) else ()
            for name, shape in self._shapes.items()
        )
        return super().parse(np.concatenate([[], *map(np.ravel, genes)]))


def _bounds(name: str, genes: Any) -> Array:
    """[low or high, *shape]."""
    if not (isinstance(genes, tuple) and len(genes) == len(Genes._fields)):
        raise InputError(f"The gene '{name}' must be Genes(shape, low, high), not {brief(genes)}.")
    shape = checked_shape(genes[0], f"the gene '{name}'")
    try:
        both = np.array([np.broadcast_to(bound, shape) for bound in genes[1:]], np.float64)
    except (TypeError, ValueError):
        raise InputError(
            f"The bounds of the gene '{name}' must be numbers that fit {shape}."
        ) from None
    if not ((abs(both) <= 1e30).all() and (both[0] <= both[1]).all()):
        raise InputError(f"The gene '{name}' needs finite bounds, with low no higher than high.")
    return both
