"""The generational genetic algorithm of both papers."""

from typing import Literal

import numpy as np
from pydantic import Field

from evolvarium.core.arrays import Array
from evolvarium.core.encoding import Encoding, Genomes
from evolvarium.core.options import Options, Share, Whole
from evolvarium.core.search import Search
from evolvarium.evolution import selection

Selection = Literal["proportional", "tournament", "truncation"]


class GeneticOptions(Options):
    """The defaults are Table 3 of the hormone paper."""

    selection: Selection = "proportional"
    elites: Whole = Field(3, ge=0)
    recombination_rate: Share = 0.01
    tournament_size: Whole = Field(2, ge=1, le=100)
    truncation_share: Share = 0.2

    def idle_options(self) -> dict[str, str]:
        needs = {"tournament_size": "tournament", "truncation_share": "truncation"}
        return super().idle_options() | {
            option: f"unless selection = '{selection}'"
            for option, selection in needs.items()
            if selection != self.selection
        }


class GeneticAlgorithm(Search):
    remembered = ("parents", "fitness")

    def __init__(
        self,
        encoding: Encoding,
        population: int,
        rng: np.random.Generator,
        options: GeneticOptions | None = None,
    ) -> None:
        super().__init__(encoding, population, rng)
        self.options = options or GeneticOptions()
        self.parents: Genomes = None
        self.fitness: Array = np.empty(0)

    def propose(self) -> Genomes:
        if self.parents is None:
            return self.encoding.random(self.population, self.rng)
        # Even the smallest population breeds one child.
        elites = selection.ranking(self.fitness)[: min(self.options.elites, self.population - 1)]
        children = self.parents.take(self._select(self.population - len(elites)), axis=0)
        mating = np.flatnonzero(self.rng.random(len(children)) < self.options.recombination_rate)
        if len(mating):
            fathers = self.parents[self._select(len(mating))]
            children[mating] = self.encoding.recombine(children[mating], fathers, self.rng)
        return np.concatenate([self.parents[elites], self.encoding.mutate(children, self.rng)])

    def learn(self, genomes: Genomes, fitness: Array) -> None:
        self.parents, self.fitness = genomes, fitness

    def _select(self, count: int) -> Array:
        options = self.options
        if options.selection == "tournament":
            return selection.tournament(self.fitness, count, self.rng, options.tournament_size)
        if options.selection == "truncation":
            return selection.truncation(self.fitness, count, self.rng, options.truncation_share)
        return selection.proportional(self.fitness, count, self.rng)
