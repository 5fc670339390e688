"""Differential evolution: current-to-pbest/1 with binomial crossover and a dithered step."""

import numpy as np

from evolvarium.core.arrays import Array
from evolvarium.evolution.selection import truncation
from evolvarium.evolution.vectors import VectorSearch

STEP_RANGE = (0.4, 0.9)
CROSSOVER_RATE = 0.9
LEADING_SHARE = 0.2


class DifferentialEvolution(VectorSearch):
    remembered = ("members", "fitness")

    members: Array | None = None
    fitness: Array = np.empty(0)

    def propose(self) -> Array:
        members, rng, count = self.members, self.rng, self.population
        if members is None:
            return self.encoding.random(count, rng)
        leaders = members[truncation(self.fitness, count, rng, LEADING_SHARE)]
        first = rng.integers(count, size=count)
        second = (first + rng.integers(1, count, count)) % count
        step = rng.uniform(*STEP_RANGE, (count, 1))
        donors = members + step * (leaders - members + members[first] - members[second])
        crossed = rng.random(members.shape) < CROSSOVER_RATE
        crossed[np.arange(count), rng.integers(members.shape[1], size=count)] = True
        trials = np.where(crossed, donors, members)
        # A gene that would leave its range goes halfway to the bound, so none piles up there.
        inside = trials.clip(self.encoding.low, self.encoding.high)
        return np.where(inside == trials, trials, (members + inside) / 2)

    def learn(self, genomes: Array, fitness: Array) -> None:
        if self.members is not None:
            better = fitness >= self.fitness
            genomes = np.where(better[:, None], genomes, self.members)
            fitness = np.where(better, fitness, self.fitness)
        self.members, self.fitness = genomes, fitness
