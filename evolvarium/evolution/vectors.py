"""Genomes that are vectors of real numbers, and the searches that need them."""

import numpy as np

from evolvarium.core.arrays import Array
from evolvarium.core.body import Body
from evolvarium.core.encoding import Encoding, Json, checked_numbers
from evolvarium.core.errors import InputError
from evolvarium.core.search import Search
from evolvarium.kernels.jit import Compiled


class VectorEncoding(Encoding):
    """A genome of real numbers within bounds, which CMA-ES and differential evolution need.

    A mutation moves `mutation_rate` of the genes by up to `mutation_step` of their range.
    """

    def __init__(
        self,
        body: Body,
        low: Array,
        high: Array,
        mutation_rate: float = 0.1,
        mutation_step: float = 0.1,
    ) -> None:
        super().__init__(body)
        self.low, self.high = np.asarray(low, np.float64), np.asarray(high, np.float64)
        self.mutation_rate, self.mutation_step = mutation_rate, mutation_step

    def random(self, count: int, rng: np.random.Generator) -> Array:
        return self.low + (self.high - self.low) * rng.random((count, len(self.low)))

    def mutate(self, genomes: Array, rng: np.random.Generator) -> Array:
        genome, gene = self.choose_genes(len(genomes), rng)
        moves = rng.uniform(-self.mutation_step, self.mutation_step, len(gene))
        mutants = genomes.copy()
        _move_genes(mutants, genome, gene, moves, self.low, self.high)
        return mutants

    def choose_genes(self, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """The genome and the gene of each mutation. A gene can be hit twice."""
        hits = rng.binomial(len(self.low), self.mutation_rate, count)
        return np.repeat(np.arange(count), hits), rng.integers(len(self.low), size=hits.sum())

    def parse(self, stored: Json) -> Array:
        return checked_numbers(stored, self.low.shape, "genome", self.low, self.high)[None]


@Compiled
def _move_genes(
    genomes: Array, rows: Array, genes: Array, moves: Array, low: Array, high: Array
) -> None:
    for index in range(len(genes)):
        row, gene = rows[index], genes[index]
        moved = genomes[row, gene] + moves[index] * (high[gene] - low[gene])
        genomes[row, gene] = min(max(moved, low[gene]), high[gene])


class VectorSearch(Search):
    """A search that needs genomes to be vectors of real numbers."""

    encoding: VectorEncoding

    def __init__(self, encoding: Encoding, population: int, rng: np.random.Generator) -> None:
        if not isinstance(encoding, VectorEncoding):
            raise InputError(
                f"{type(self).__name__} searches vectors of numbers, which "
                f"{type(encoding).__name__} does not use."
            )
        if not len(encoding.low):
            raise InputError(f"{type(self).__name__} needs at least one gene to search.")
        super().__init__(encoding, population, rng)
