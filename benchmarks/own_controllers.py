"""Controllers as a user would write them, with no thought of speed."""

import math

import numpy as np

import evolvarium
from evolvarium import Genes, maths


class Ctrnn(evolvarium.Controller):
    """A continuous-time recurrent network."""

    neurons: int = 8

    def genes(self, body):
        n = self.neurons
        return {
            "inputs": Genes((n, len(body.sensors)), -5, 5),
            "links": Genes((n, n), -5, 5),
            "bias": Genes(n, -5, 5),
            "rate": Genes(n, 0.02, 1),
        }

    def memory(self, body):
        return {"level": self.neurons, "output": self.neurons}

    @staticmethod
    def act(genes, memory, agent):
        for i in range(len(memory.level)):
            total = genes.bias[i]
            for j in range(len(agent.observation)):
                total += genes.inputs[i, j] * agent.observation[j]
            for j in range(len(memory.output)):
                total += genes.links[i, j] * memory.output[j]
            memory.level[i] += genes.rate[i] * (total - memory.level[i])
        for i in range(len(memory.level)):
            memory.output[i] = math.tanh(memory.level[i])
        for k in range(len(agent.action)):
            agent.action[k] = memory.output[k]


def logistic(x):
    return 1.0 / (1.0 + math.exp(-x))


class Gru(evolvarium.Controller):
    """A gated recurrent unit."""

    units: int = 6

    def genes(self, body):
        n, sensors = self.units, len(body.sensors)
        return {
            "w": Genes((3, n, sensors), -3, 3),
            "u": Genes((3, n, n), -3, 3),
            "b": Genes((3, n), -2, 2),
            "out": Genes((len(body.actuators), n), -2, 2),
        }

    def memory(self, body):
        return {"h": self.units}

    def act(self, genes, memory, agent):
        x, h, n = agent.observation, memory.h, self.units
        new = np.zeros(n)
        for i in range(n):
            z = logistic(genes.b[0, i] + maths.dot(genes.w[0, i], x) + maths.dot(genes.u[0, i], h))
            r = logistic(genes.b[1, i] + maths.dot(genes.w[1, i], x) + maths.dot(genes.u[1, i], h))
            recurrent = sum(genes.u[2, i, j] * h[j] for j in range(n))
            candidate = math.tanh(genes.b[2, i] + maths.dot(genes.w[2, i], x) + r * recurrent)
            new[i] = (1 - z) * h[i] + z * candidate
        h[:] = new
        for k in range(len(agent.action)):
            agent.action[k] = math.tanh(maths.dot(genes.out[k], h))


class Machine(evolvarium.Controller):
    """A state machine: each state has a linear law, and leaves when a sensor passes a threshold."""

    states: int = 5

    def genes(self, body):
        n, sensors = self.states, len(body.sensors)
        return {
            "law": Genes((n, len(body.actuators), sensors), -3, 3),
            "watched": Genes((n, 2), 0, sensors - 0.001),
            "threshold": Genes((n, 2), 0, 1),
            "target": Genes((n, 2), 0, n - 0.001),
            "patience": Genes(n, 2, 200),
            "wobble": Genes(n, 0, 0.5),
        }

    def memory(self, body):
        return {"state": int, "timer": int}

    def act(self, genes, memory, agent):
        state = memory.state
        memory.timer += 1
        for way in range(2):
            seen = agent.observation[int(genes.watched[state, way])]
            if seen > genes.threshold[state, way] and memory.timer > 3:
                memory.state, memory.timer = int(genes.target[state, way]), 0
                break
        else:
            if memory.timer > genes.patience[state]:
                memory.state, memory.timer = (state + 1) % self.states, 0
        for k in range(len(agent.action)):
            if memory.state == 0:
                agent.action[k] = agent.uniform(-0.1, 0.1)
            elif memory.timer < 5:
                agent.action[k] = genes.wobble[state] * math.sin(0.3 * memory.timer + k)
            else:
                agent.action[k] = maths.dot(genes.law[memory.state, k], agent.observation)


for name, controller in {"my-ctrnn": Ctrnn, "gru": Gru, "machine": Machine}.items():
    evolvarium.register(name, controller)
