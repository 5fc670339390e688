"""A registered search can drive any encoding, through the `search` option."""

import numpy as np

import evolvarium


class HillClimber(evolvarium.Search):
    """Tries a population of mutants of the best genome so far."""

    remembered = ("best", "best_fitness")  # saved in checkpoints
    best, best_fitness = None, -np.inf

    def propose(self):
        if self.best is None:
            return self.encoding.random(self.population, self.rng)
        return self.encoding.mutate(self.best.repeat(self.population, axis=0), self.rng)

    def learn(self, genomes, fitness):
        if fitness.max() >= self.best_fitness:
            self.best, self.best_fitness = genomes[[fitness.argmax()]], fitness.max()


evolvarium.check(HillClimber)
evolvarium.register("hill-climber", HillClimber)
print(
    "fitness", evolvarium.train("ahhs", "pendulums", search="hill-climber", generations=30).fitness
)
