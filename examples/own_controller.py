"""A controller is genes, memory and one plain function for one agent. This one learns as it acts.

Run this file, or give it to any command:

    evolvarium --plugin examples/own_controller.py train plastic tmaze
"""

import math

import evolvarium
from evolvarium import Genes, maths


class Plastic(evolvarium.Controller):
    """A network whose output weights change by a Hebbian rule, under a modulating neuron."""

    hidden: int = 4  # fields are options
    learning_rate: float = 0.5
    search: str = "cma-es"

    def genes(self, body):
        sensors, outputs = len(body.sensors), (len(body.actuators), self.hidden)
        return {
            "inputs": Genes((self.hidden, sensors), -10, 10),
            "bias": Genes(self.hidden, -3, 3),
            "modulation": Genes(sensors, -5, 5),
            "first_weights": Genes(outputs, -3, 3),
            "hebb": Genes((*outputs, 4), -1, 1),  # A, B, C and D of each weight
        }

    def memory(self, body):
        return {"activity": self.hidden, "weights": (len(body.actuators), self.hidden)}

    def start(self, genes, memory, agent):
        memory.weights = genes.first_weights

    def act(self, genes, memory, agent):
        for j in range(self.hidden):
            total = genes.bias[j] + maths.dot(genes.inputs[j], agent.observation)
            memory.activity[j] = math.tanh(total)
        rate = self.learning_rate * math.tanh(maths.dot(genes.modulation, agent.observation))
        for k in range(len(agent.action)):
            after = agent.action[k] = math.tanh(maths.dot(memory.weights[k], memory.activity))
            for j, before in enumerate(memory.activity):
                a, b, c, d = genes.hebb[k, j]
                change = rate * (a * before * after + b * before + c * after + d)
                memory.weights[k, j] = maths.clip(memory.weights[k, j] + change, -5, 5)

    def ablations(self):
        return {"plasticity": {"modulation": 0}}


evolvarium.register("plastic", Plastic)

if __name__ == "__main__":
    evolvarium.check(Plastic)
    run = evolvarium.train("plastic", "pendulums", n_agents=1, hidden=6, generations=60)
    print("fitness", run.fitness)
    print(
        "lost without plasticity", evolvarium.analysis.ablations(run.champion).losses["plasticity"]
    )
