"""The Search contract: ask for genomes, tell their fitness."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from evolvarium.core.arrays import Array
from evolvarium.core.encoding import Encoding, Genomes
from evolvarium.core.errors import InputError

type State = dict[str, Any]  # JSON values and numpy arrays, nested at will


class Search(ABC):
    """An optimiser for any encoding. Registered, its name is a value of the `search` option.

    Give `propose` and `learn`, and `remembered` so that a run can be resumed.

    Args:
        encoding: makes and varies genomes. It is kept as `self.encoding`, as the other two are.
        population: how many genomes a generation should have.
        rng: the only source of random numbers to use.

    Attributes:
        remembered: the names of the attributes that change as it learns. Checkpoints hold them,
            so each must be made of arrays, numbers, text, lists, and dicts with text for keys.
    """

    remembered: tuple[str, ...] = ()

    def __init__(self, encoding: Encoding, population: int, rng: np.random.Generator) -> None:
        self.encoding = encoding
        self.population = population
        self.rng = rng
        self._asked: Genomes = None
        self._start: Genomes = None

    @abstractmethod
    def propose(self) -> Genomes:
        """Return the next genomes to score, one in each row."""

    @abstractmethod
    def learn(self, genomes: Genomes, fitness: Array) -> None:
        """Take in the `genomes` that were scored, and each one's `fitness`. Higher is better."""

    def start_from(self, parent: Genomes) -> None:
        """Begin at `parent`, a population of one. It and its mutants replace the first proposal.

        A search that keeps a centre of its own should override this, and move the centre there.
        """
        self._start = parent

    def ask(self) -> Genomes:
        """Return the next genomes, in a loop of your own.

        Raises:
            InputError: `tell` was not called for the last ones.
        """
        if self._asked is not None:
            raise InputError("ask() was called twice. Call tell() with the last genomes' fitness.")
        self._asked = self.propose()
        if self._start is not None:
            mutants = self.mutants(self._start, len(self._asked))
            self._asked, self._start = np.concatenate([self._start, mutants[1:]]), None
        return self._asked

    def tell(self, fitness: Any) -> None:
        """Give the `fitness` of each genome that `ask` returned.

        Raises:
            InputError: `ask` did not come first, or there is not one finite number for each.
        """
        if self._asked is None:
            raise InputError("tell() was called before ask().")
        fitness = np.array(fitness, np.float64)
        if fitness.shape != (len(self._asked),):
            raise InputError(
                f"tell() needs {len(self._asked)} fitness values, not shape {fitness.shape}."
            )
        if not np.isfinite(fitness).all():
            raise InputError("A fitness is NaN or infinite.")
        genomes, self._asked = self._asked, None
        self.learn(genomes, fitness)

    def mutants(self, parent: Genomes, count: int) -> Genomes:
        """Return `count` mutants of `parent`, a population of one."""
        return self.encoding.mutate(parent.repeat(count, axis=0), self.rng)

    def state(self) -> State:
        """Return all that `restore` needs: by default, `rng` and what is `remembered`.

        Raises:
            InputError: it is called between `ask` and `tell`.
        """
        if self._asked is not None:
            raise InputError("A search can be saved only between tell() and the next ask().")
        own = {name: getattr(self, name) for name in self.remembered}
        return own | {"rng": self.rng.bit_generator.state}

    def restore(self, state: State) -> None:
        """In a new search, go on from what `state` returned."""
        self.rng.bit_generator.state, self._start = state["rng"], None
        for name in self.remembered:
            setattr(self, name, state[name])
