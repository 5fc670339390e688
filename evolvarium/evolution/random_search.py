"""Search without learning."""

from evolvarium.core.arrays import Array
from evolvarium.core.encoding import Genomes
from evolvarium.core.search import Search


class RandomSearch(Search):
    def propose(self) -> Genomes:
        return self.encoding.random(self.population, self.rng)

    def learn(self, genomes: Genomes, fitness: Array) -> None:
        """The harness keeps the best genome so far, and nothing else is remembered."""
