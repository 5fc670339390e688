"""A perceptron that sees what its neighbours sense, and moves the actuators a little at a time."""

import math
from typing import Any

import numpy as np
from pydantic import Field

from evolvarium import Body, Controller, Gauge, Genes, Task, maths
from evolvarium.controllers.scaling import body_constants, scaled_sensors
from evolvarium.core.arrays import Array
from evolvarium.core.options import Share, Whole


class NeighbourMlp(Controller):
    """A perceptron over its own and its neighbours' sensors, which nudges the actuators."""

    name = "neighbour-mlp"
    tunable = {  # noqa: RUF012
        "search": None,
        "neurons": (2, 16),
        "period": (1, 16),
        "nudge": (0.02, 2.0),
        "mutation_step": (0.0001, 0.1),
    }

    neurons: Whole = Field(6, ge=1, le=256)  # in each of two hidden layers
    period: Whole = Field(4, ge=1, le=1000)  # steps from one decision to the next
    nudge: float = Field(0.14, gt=0, le=2)  # how far a decision may move an actuator's drive
    max_weight: float = Field(50.0, gt=0, le=1000)
    search: str = "widening-cma-es"
    mutation_step: Share = 0.001

    def message_size(self, body: Body) -> int:
        """The sensors, and a 1 that tells a neighbour from the end of the row."""
        return len(body.sensors) + 1 if body.has_neighbours else 0

    def genes(self, body: Body) -> dict[str, Genes]:
        """A row for each neuron, which ends in its bias."""
        inputs = 2 * len(body.sensors) + len(body.actuators) + 2 * self.message_size(body)
        shapes = {
            "first": (self.neurons, inputs + 1),
            "second": (self.neurons, self.neurons + 1),
            "output": (len(body.actuators), self.neurons + 1),
        }
        return {name: Genes(own, -self.max_weight, self.max_weight) for name, own in shapes.items()}

    def memory(self, body: Body) -> dict[str, Any]:
        return {"drive": len(body.actuators), "wait": int}

    def constants(self, task: Task) -> dict[str, Any]:
        return body_constants(task.body) | {"has_neighbours": task.body.has_neighbours}

    def start(self, genes: Any, memory: Any, agent: Any) -> None:
        memory.wait = 1  # for the first messages

    def act(self: Any, genes: Any, memory: Any, agent: Any) -> None:
        seen = scaled_sensors(self, agent)
        if self.has_neighbours:
            agent.to_left[:-1], agent.to_right[:-1] = seen, seen
            agent.to_left[-1] = agent.to_right[-1] = 1
        if memory.wait == 0:
            self.decide(genes, memory, agent, seen)
            memory.wait = self.period
        memory.wait -= 1
        for k, rest in enumerate(self.rest):
            agent.action[k] = rest + memory.drive[k] * (1 - rest)

    def decide(self: Any, genes: Any, memory: Any, agent: Any, seen: Array) -> None:
        """A sensor that is not silent is also counted from the far end of its range."""
        inputs = np.zeros(len(genes.first[0]) - 1, np.float32)
        sensors, own = len(seen), 2 * len(seen) + len(memory.drive)
        for sensor, value in enumerate(seen):
            inputs[sensor], inputs[sensors + sensor] = value, 1 - value if value > 0 else 0
        inputs[2 * sensors : own] = memory.drive
        if self.has_neighbours:
            inputs[own : own + sensors + 1] = agent.from_left
            inputs[own + sensors + 1 :] = agent.from_right
        hidden = layer(genes.second, layer(genes.first, inputs))
        for k, weights in enumerate(genes.output):
            change = self.nudge * maths.clip(summed(weights, hidden), -1, 1)
            memory.drive[k] = maths.clip(memory.drive[k] + change, -1, 1)

    def gauges(self, memory: Any) -> dict[str, Gauge]:
        labels = [f"actuator {actuator}" for actuator in range(memory.drive.shape[1])]
        return {"drives": Gauge(memory.drive, labels, -1.0, 1.0)}


def layer(rows: Array, inputs: Array) -> Array:
    outputs = np.zeros(len(rows), np.float32)
    for neuron, weights in enumerate(rows):
        outputs[neuron] = math.tanh(summed(weights, inputs))
    return outputs


def summed(weights: Array, inputs: Array) -> float:
    return maths.dot(weights[:-1], inputs) + weights[-1]
