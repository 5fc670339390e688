"""The Encoding contract. It works on whole populations, since a generation takes milliseconds."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from evolvarium.core.arrays import Array
from evolvarium.core.body import Body
from evolvarium.core.errors import InputError
from evolvarium.core.policy import Policy

type Genomes = Any  # an array with a genome in each row, unless a search owns its genomes
type Json = Any


class Decoder(ABC):
    """Turns genomes into policies, and into what a policy file holds.

    A `Method` with a `Trainer` of its own needs one: give `decode`, `dump` and `parse`. A genome
    is whatever the trainer learns. A population is a sequence of them, usually an array's rows.

    Args:
        body: of the task's agents. It is kept as `self.body`.
    """

    def __init__(self, body: Body) -> None:
        self.body = body

    @abstractmethod
    def decode(self, genomes: Genomes) -> Sequence[Policy]:
        """Return a list with a new `Policy` for each of the `genomes`."""

    @abstractmethod
    def dump(self, genome: Any) -> Json:
        """Return one `genome` as JSON values: numbers, text, lists and dicts."""

    @abstractmethod
    def parse(self, stored: Json) -> Genomes:
        """Return a population of the one genome that `dump` turned into `stored`.

        Raises:
            ValueError: `stored`, which comes from a file, is anything else.
        """

    def describe(self, genome: Any) -> dict[str, float]:
        """Return numbers about a `genome`, by name. An `EncodedMethod`'s history has its best's."""
        return {}

    def ablations(self, genomes: Genomes) -> dict[str, Policy]:
        """For `analyze`: by a part's name, the policy without that part. `genomes` holds one."""
        return {}


class Encoding(Decoder):
    """A genome that a search can vary. Registered, it is a method.

    Give `random`, `mutate` and `decode`. Each works on a whole population: an array of numbers
    with one genome in each row. None may change the arrays that it is given, or the encoding.
    `dump` and `parse` are there already, and store a genome as nested lists.

    Args:
        body: of the task's agents. It is kept as `self.body`.
    """

    @abstractmethod
    def random(self, count: int, rng: np.random.Generator) -> Genomes:
        """Return `count` new genomes. Draw only from `rng`."""

    @abstractmethod
    def mutate(self, genomes: Genomes, rng: np.random.Generator) -> Genomes:
        """Return a mutant of each of the `genomes`, in the same shape. Draw only from `rng`."""

    def recombine(self, mothers: Genomes, fathers: Genomes, rng: np.random.Generator) -> Genomes:
        """Return a child of each pair of `mothers` and `fathers`. Draw only from `rng`.

        By default a child is its mother up to a random point of the genome's first axis, and its
        father from there on.
        """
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
