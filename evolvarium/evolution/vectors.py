"""Genomes that are vectors of real numbers, and the searches that need them."""

import numpy as np

from evolvarium.core.arrays import Array
from evolvarium.core.body import Body
from evolvarium.core.encoding import Encoding, Json, checked_numbers
from evolvarium.core.errors import InputError
from evolvarium.core.search import Search
from evolvarium.kernels.jit import Compiled

SMALLEST_FIRST_STEP, LARGEST_FIRST_STEP = 1e-4, 0.5


class VectorEncoding(Encoding):
    """A genome of real numbers within bounds, as "cma-es", "differential" and `objective` need.

    Give `decode`, which gets an array [genome, gene], and an `__init__(self, body)` that passes
    the bounds on to this one. It makes, mutates and stores genomes itself.

    Args:
        body: of the task's agents. It is kept as `self.body`, as the others are.
        low: an array with each gene's least value. Its length is the genome's.
        high: the same with each gene's greatest. New genomes are uniform between the two.
        mutation_rate: the share of genes that a mutation moves.
        mutation_step: how far at most, as a share of their range. It also sets CMA-ES's first step.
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
        self.low, self.high = np.array(np.broadcast_arrays(low, high), np.float64)
        self.mutation_rate, self.mutation_step = mutation_rate, mutation_step

    def random(self, count: int, rng: np.random.Generator) -> Array:
        return self.low + (self.high - self.low) * rng.random((count, len(self.low)))

    @property
    def step_size(self) -> float:
        """A first standard deviation for a search in which each gene's range is [-1, 1]."""
        return min(max(2 * self.mutation_step, SMALLEST_FIRST_STEP), LARGEST_FIRST_STEP)

    def scaled(self, genomes: Array) -> Array:
        """Return `genomes` with each gene's range as [-1, 1]."""
        width = self.high - self.low
        return (2 * genomes - self.low - self.high) / np.where(width > 0, width, np.inf)

    def unscaled(self, points: Array, out: Array | None = None) -> Array:
        """Return the genomes that scaled `points` stand for.

        Values beyond [-1, 1] are mirrored back: clipping would leave plateaus out there.
        `out` is an earlier result, which is written over if it has the right shape.
        """
        self.check_width(points)
        genomes = out if out is not None and out.shape == points.shape else np.empty(points.shape)
        if not _unscale(np.ascontiguousarray(points, np.float64), self.low, self.high, genomes):
            row, gene = np.argwhere(~np.isfinite(points))[0]
            raise InputError(f"Gene {gene} of row {row} is NaN or infinite.")
        return genomes

    def check_width(self, genomes: Array) -> None:
        """Kernels index genomes without checks."""
        if np.shape(genomes)[1:] != self.low.shape:
            raise InputError(
                f"Genomes of {len(self.low)} genes, one in each row, cannot have shape "
                f"{np.shape(genomes)}."
            )

    def mutate(self, genomes: Array, rng: np.random.Generator) -> Array:
        self.check_width(genomes)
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


@Compiled
def _unscale(points: Array, low: Array, high: Array, genomes: Array) -> bool:
    """Says whether all points are finite."""
    faults = 0
    for row in range(len(points)):
        for gene in range(len(low)):
            shifted = points[row, gene] + 3
            share = abs(shifted - 4 * np.floor(shifted / 4) - 2) / 2
            value = low[gene] + share * (high[gene] - low[gene])
            genomes[row, gene] = value if value < high[gene] else high[gene]
            faults += share != share
    return faults == 0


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
