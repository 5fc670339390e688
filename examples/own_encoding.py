"""An encoding works on a whole population: an array with one genome in each row."""

import numpy as np

import evolvarium


class Linear:
    def __init__(self, weights):
        self.weights = weights

    def reset(self):
        pass

    def act(self, observation):
        return np.tanh(observation @ self.weights)


class LinearEncoding(evolvarium.Encoding):
    """One weight from each sensor to each actuator."""

    def random(self, count, rng):
        return rng.normal(size=(count, len(self.body.sensors), len(self.body.actuators)))

    def mutate(self, genomes, rng):
        return genomes + rng.normal(0, 0.2, genomes.shape)

    def decode(self, genomes):
        return [Linear(weights) for weights in genomes]


evolvarium.check(LinearEncoding)
evolvarium.register("linear", LinearEncoding)
run = evolvarium.train(
    "linear", "pendulums", n_agents=1, episode_steps=500, generations=10, population=20
)
print("fitness", run.fitness)
