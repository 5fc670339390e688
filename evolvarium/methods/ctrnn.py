"""The continuous-time recurrent neural network, evolutionary robotics' standard controller."""

import math
from typing import Any

from pydantic import Field

from evolvarium import Body, Controller, Gauge, Genes, Task
from evolvarium.controllers.scaling import body_constants, scaled_sensors
from evolvarium.core.options import Share, Whole


class Ctrnn(Controller):
    """A continuous-time recurrent network (CTRNN), evolved by CMA-ES."""

    name = "ctrnn"
    tunable = {  # noqa: RUF012
        "search": None,
        "neurons": (1, 16),
        "max_weight": (0.5, 500.0),
        "max_time_constant": (1.0, 200.0),
        "mutation_step": (0.0002, 0.25),
    }

    neurons: Whole = Field(1, ge=1, le=256)  # at least one for each actuator
    max_weight: float = Field(9.41, gt=0, le=1000)
    max_time_constant: float = Field(106.0, ge=1, le=1e6)  # in steps
    search: str = "widening-cma-es"
    mutation_step: Share = 0.000916

    def size(self, body: Body) -> int:
        return max(self.neurons, len(body.actuators))

    def genes(self, body: Body) -> dict[str, Genes]:
        size, reach = self.size(body), self.max_weight
        return {
            "inputs": Genes((size, len(body.sensors)), -reach, reach),
            "links": Genes((size, size), -reach, reach),
            "bias": Genes(size, -reach, reach),
            "rate": Genes(size, 1 / self.max_time_constant, 1),  # one over the time constant
        }

    def memory(self, body: Body) -> dict[str, Any]:
        return {"level": self.size(body), "output": self.size(body)}

    def constants(self, task: Task) -> dict[str, Any]:
        return body_constants(task.body)

    def act(self: Any, genes: Any, memory: Any, agent: Any) -> None:
        """One step of Euler's method. The first neurons drive the actuators."""
        seen = scaled_sensors(self, agent)
        for i, level in enumerate(memory.level):
            total = genes.bias[i]
            for j in range(len(seen)):
                total += genes.inputs[i, j] * seen[j]
            for j in range(len(memory.output)):
                total += genes.links[i, j] * memory.output[j]
            memory.level[i] = level + genes.rate[i] * (total - level)
        for i, level in enumerate(memory.level):
            memory.output[i] = math.tanh(level)
        for k, rest in enumerate(self.rest):
            agent.action[k] = rest + memory.output[k] * (1 - rest)

    def gauges(self, memory: Any) -> dict[str, Gauge]:
        labels = [f"neuron {neuron}" for neuron in range(memory.output.shape[1])]
        return {"outputs": Gauge(memory.output, labels, -1.0, 1.0)}

    def ablations(self) -> dict[str, dict[str, float]]:
        return {"recurrent links": {"links": 0}, "time constants": {"rate": 1}}
