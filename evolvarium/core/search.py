"""The Search contract: ask for genomes, tell their fitness."""

from abc import ABC, abstractmethod
from typing import Any, TypeAlias

import numpy as np

from evolvarium.core.arrays import Array
from evolvarium.core.encoding import Encoding, Genomes
from evolvarium.core.errors import InputError

State: TypeAlias = dict[str, Any]  # JSON values and numpy arrays, nested at will


class Search(ABC):
    """Subclasses give `propose` and `learn`, and list changing attributes in `remembered`."""

    remembered: tuple[str, ...] = ()

    def __init__(self, encoding: Encoding, population: int, rng: np.random.Generator) -> None:
        self.encoding = encoding
        self.population = population
        self.rng = rng
        self._asked: Genomes = None
        self._start: Genomes = None

    @abstractmethod
    def propose(self) -> Genomes: ...

    @abstractmethod
    def learn(self, genomes: Genomes, fitness: Array) -> None:
        """Higher is better."""

    def start_from(self, parent: Genomes) -> None:
        """Begin at a population of one: it and its mutants then replace the first proposal.

        A search that keeps a centre of its own should move that there instead.
        """
        self._start = parent

    def ask(self) -> Genomes:
        if self._asked is not None:
            raise InputError("ask() was called twice. Call tell() with the last genomes' fitness.")
        self._asked = self.propose()
        if self._start is not None:
            mutants = self.mutants(self._start, len(self._asked))
            self._asked, self._start = np.concatenate([self._start, mutants[1:]]), None
        return self._asked

    def tell(self, fitness: Any) -> None:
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
        """Of a population of one, each mutated once."""
        return self.encoding.mutate(parent.repeat(count, axis=0), self.rng)

    def state(self) -> State:
        """All that `restore` needs to go on as if never stopped."""
        if self._asked is not None:
            raise InputError("A search can be saved only between tell() and the next ask().")
        own = {name: getattr(self, name) for name in self.remembered}
        return own | {"rng": self.rng.bit_generator.state}

    def restore(self, state: State) -> None:
        self.rng.bit_generator.state, self._start = state["rng"], None
        for name in self.remembered:
            setattr(self, name, state[name])
