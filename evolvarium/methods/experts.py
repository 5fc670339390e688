"""A sum of linear controllers, the experts, each turned up or down by a sigmoid gate.

Weights are [expert, output, input]. Output 0 is the gate, and the others are the actuators.
Input 0 is the bias, and the others are the sensors.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from pydantic import Field

from evolvarium import Body, Controller, Gauge, Genes, InputError, Task, maths
from evolvarium.controllers.networks.weight_encodings import MOST_WEIGHTS
from evolvarium.controllers.scaling import body_constants, scaled_sensors
from evolvarium.core.arrays import Array
from evolvarium.core.body import mirror_images
from evolvarium.core.options import Whole
from evolvarium.training.budget import Budget
from evolvarium.training.evolutionary import MOST_POPULATION

GATE = BIAS = 0


class CmaExperts(Controller):
    """Gated linear controllers that treat left and right alike, evolved by CMA-ES."""

    name = "cma-experts"
    tunable = {  # noqa: RUF012
        "search": None,
        "experts": (1, 12),
        "max_gate_weight": (5.0, 5000.0),
        "max_weight": (0.5, 500.0),
        "max_bias": (0.01, 30.0),
        "mutation_step": (0.0002, 0.1),
    }
    default_budget = Budget(evaluations=20_000)

    experts: Whole = Field(3, ge=1, le=64)
    mirrored: bool = True
    max_gate_weight: float = Field(100.0, gt=0, le=1e4)
    max_weight: float = Field(10.0, gt=0, le=1e4)
    max_bias: float = Field(1.0, gt=0, le=1e4)
    mutation_step: float = Field(0.005, gt=0, le=1)
    population: Whole = Field(50, ge=2, le=MOST_POPULATION)
    search: str = "cma-es"

    def genes(self, body: Body) -> dict[str, Genes]:
        ties = _ties(body, self.experts, self.mirrored)
        reach = np.full(ties.sign.shape, self.max_weight)
        reach[:, :, BIAS], reach[:, GATE] = self.max_bias, self.max_gate_weight
        reach = reach.ravel()[ties.free]
        return {"free": Genes(len(reach), -reach, reach)}

    def develop(self, genes: dict[str, Array], body: Body) -> dict[str, Array]:
        ties = _ties(body, self.experts, self.mirrored)
        return {"weights": genes["free"][:, ties.gene] * ties.sign}

    def memory(self, body: Body) -> dict[str, Any]:
        return {"gates": self.experts}

    def constants(self, task: Task) -> dict[str, Any]:
        return body_constants(task.body)

    def act(self: Any, genes: Any, memory: Any, agent: Any) -> None:
        seen = scaled_sensors(self, agent)
        for expert, weights in enumerate(genes.weights):
            memory.gates[expert] = maths.sigmoid(weighted_sum(weights[GATE], seen))
        for actuator, rest in enumerate(self.rest):
            drive = 0.0
            for gate, weights in zip(memory.gates, genes.weights, strict=True):
                drive += gate * weighted_sum(weights[1 + actuator], seen)
            agent.action[actuator] = rest + drive * (1 - rest)

    def gauges(self, memory: Any) -> dict[str, Gauge]:
        labels = [f"expert {expert}" for expert in range(self.experts)]
        return {"gates": Gauge(memory.gates, labels, 0.0, 1.0)}


def weighted_sum(weights: Array, seen: Array) -> float:
    total = weights[BIAS]
    for sensor in range(len(seen)):
        total += weights[1 + sensor] * seen[sensor]
    return total


class Ties(NamedTuple):
    free: Array  # the weights that are genes
    gene: Array  # of each weight
    sign: Array


@cache
def _ties(body: Body, experts: int, mirrored: bool) -> Ties:
    """A gate weighs a sensor and its mirror image alike, and an expert weighs them oppositely.

    An actuator's weights are the opposite of its mirror image's. Only the biases are untied, since
    a controller with no bias to one side could never leave a symmetric state.
    """
    shape = experts, 1 + len(body.actuators), 1 + len(body.sensors)
    if np.prod(shape) > MOST_WEIGHTS:
        raise InputError(f"These experts need more than the limit of {MOST_WEIGHTS:,} weights.")
    sensors, actuators = (
        mirror_images(parts) if mirrored else np.arange(len(parts))
        for parts in (body.sensors, body.actuators)
    )
    (output, output_sign), (source, source_sign) = map(_leaders, (actuators, sensors))
    place, sign = np.arange(np.prod(shape)).reshape(shape), np.ones(shape)
    place[:, :, 1:] = place[:, output][:, :, source[1:]]
    sign[:, 1:, 1:] = np.outer(output_sign[1:], source_sign[1:])
    return Ties(*np.unique(place, return_inverse=True), sign)


def _leaders(images: Sequence[int] | Array) -> tuple[Array, Array]:
    """For the gate or bias and then each part: the first of its pair, and -1 if that is another."""
    own = np.arange(1 + len(images))
    leader = np.minimum(own, np.r_[0, np.add(images, 1)])
    return leader, np.where(leader == own, 1.0, -1.0)
