"""The Encoding contract. It works on whole populations, since a generation takes milliseconds."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from evolvarium.core.body import Body
from evolvarium.core.errors import InputError
from evolvarium.core.policy import Policy
from evolvarium.kernels.jit import Compiled
from evolvarium.kernels.lanes import Array

Genomes: TypeAlias = Any  # an array with a genome in each row, unless a search owns its genomes
Json: TypeAlias = Any


class Decoder(ABC):
    """Turns genomes into policies, and into what a policy file holds."""

    def __init__(self, body: Body) -> None:
        self.body = body

    @abstractmethod
    def decode(self, genomes: Genomes) -> Sequence[Policy]:
        """A `PolicyBatch` runs compiled; a list of any other policies runs from Python."""

    @abstractmethod
    def dump(self, genome: Any) -> Json: ...

    @abstractmethod
    def parse(self, stored: Json) -> Genomes:
        """A population of the one genome that `dump` gave. Raises ValueError on anything else."""

    def describe(self, genome: Any) -> dict[str, float]:
        """Traits that the history records of each generation's best."""
        return {}


class Encoding(Decoder):
    """A genome that a search can vary. No method may change the arrays that it is given."""

    @abstractmethod
    def random(self, count: int, rng: np.random.Generator) -> Genomes: ...

    @abstractmethod
    def mutate(self, genomes: Genomes, rng: np.random.Generator) -> Genomes: ...

    def recombine(self, mothers: Genomes, fathers: Genomes, rng: np.random.Generator) -> Genomes:
        """One child of each pair; by default, cut at one point along the genomes' first axis."""
        from_mother = np.arange(mothers.shape[1]) < rng.integers(
            1, max(mothers.shape[1], 2), (len(mothers), 1)
        )
        children = fathers.copy()
        children[from_mother] = mothers[from_mother]
        return children

    def dump(self, genome: Any) -> Json:
        return genome.tolist()

    def parse(self, stored: Json) -> Genomes:
        example = self.random(1, np.random.default_rng(0))
        return checked_numbers([stored], example.shape, "genome").astype(example.dtype)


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


def checked_numbers(
    stored: Json, shape: tuple[int, ...], what: str, low: Any = -1e30, high: Any = 1e30
) -> Array:
    numbers = np.array(stored, np.float64)
    if numbers.shape != shape:
        raise InputError(f"the {what} should have shape {shape}, not {numbers.shape}")
    if not ((low <= numbers) & (numbers <= high)).all():
        raise InputError(f"a number in the {what} is out of range")
    return numbers
