"""The Encoding contract. It works on whole populations, since a generation takes milliseconds."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from evolvarium.core.arrays import Array
from evolvarium.core.body import Body
from evolvarium.core.errors import InputError
from evolvarium.core.policy import Policy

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

    def ablations(self, genomes: Genomes) -> dict[str, Policy]:
        """For a population of one: its policy without each part that only the genome shows."""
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


def checked_numbers(
    stored: Json, shape: tuple[int, ...], what: str, low: Any = -1e30, high: Any = 1e30
) -> Array:
    numbers = np.array(stored, np.float64)
    if numbers.shape != shape:
        raise InputError(f"the {what} should have shape {shape}, not {numbers.shape}")
    if not ((low <= numbers) & (numbers <= high)).all():
        raise InputError(f"a number in the {what} is out of range")
    return numbers
