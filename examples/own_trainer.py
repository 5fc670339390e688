"""A plain `Method` learns in any way that it likes. This one follows an estimated gradient."""

import numpy as np

import evolvarium


class Linear:
    def __init__(self, weights):
        self.weights = weights

    def reset(self):
        pass

    def act(self, observation):
        return np.tanh(observation @ self.weights)


class Weights(evolvarium.Decoder):
    """A genome is one weight from each sensor to each actuator."""

    @property
    def shape(self):
        return len(self.body.sensors), len(self.body.actuators)

    def decode(self, genomes):
        return [Linear(weights) for weights in genomes]

    def dump(self, genome):
        return genome.tolist()

    def parse(self, stored):
        return np.array(stored, float).reshape(1, *self.shape)


class Ascent(evolvarium.Trainer):
    def __init__(self, method, evaluator, seed):
        self.method, self.evaluator = method, evaluator
        self.decoder = method.decoder(evaluator.task)
        self.rng = np.random.default_rng(seed)
        self.centre = np.zeros(self.decoder.shape)

    def advance(self, generation):
        noise = self.rng.normal(size=(self.method.population, *self.centre.shape))
        genomes = self.centre + self.method.spread * noise
        number = int(self.rng.integers(2**32))
        episodes = self.evaluator.task.episodes_for(evolvarium.Purpose.TRAINING, number)
        is_exact = not self.evaluator.is_random
        fitness = self.evaluator.score(self.decoder.decode(genomes), episodes, is_exact).fitness
        advantage = (fitness - fitness.mean()) / (fitness.std() or 1)
        self.centre += self.method.rate * np.tensordot(advantage, noise, 1) / len(noise)
        record = {"best_fitness": fitness.max(), "mean_fitness": fitness.mean()}
        return evolvarium.Generation(genomes[[fitness.argmax()]], record, is_exact)

    def state(self):  # with `restore`, it lets a stopped run go on
        return {"centre": self.centre, "rng": self.rng.bit_generator.state}

    def restore(self, state):
        self.centre, self.rng.bit_generator.state = state["centre"], state["rng"]


class EvolutionStrategy(evolvarium.Method):
    """A linear policy, moved towards the better of its noisy copies."""

    population: int = 20
    spread: float = 0.5
    rate: float = 0.5

    def decoder(self, task):
        return Weights(task.body)

    def trainer(self, evaluator, seed, budget):
        return Ascent(self, evaluator, seed)


evolvarium.check(EvolutionStrategy)
evolvarium.register("strategy", EvolutionStrategy)
run = evolvarium.train("strategy", "pendulums", n_agents=1, episode_steps=500, generations=10)
print("mean fitness by generation", run.history["mean_fitness"].round(3))
