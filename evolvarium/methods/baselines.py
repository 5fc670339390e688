"""Methods from neither paper that search a vector of numbers."""

from pydantic import Field

from evolvarium.controllers.classical import GainEncoding, Plant
from evolvarium.controllers.networks.expert_encoding import ExpertEncoding, ExpertOptions
from evolvarium.controllers.networks.weight_encodings import WeightEncoding, WeightOptions
from evolvarium.core.errors import InputError
from evolvarium.core.options import Whole
from evolvarium.core.task import Task
from evolvarium.envs.pendulums import physics
from evolvarium.envs.pendulums.task import Pendulums
from evolvarium.training.budget import Budget
from evolvarium.training.evolutionary import MOST_POPULATION, EncodedMethod


class CmaMlp(EncodedMethod, WeightOptions):
    """A small neural network, evolved by CMA-ES."""

    name = "cma-mlp"

    search: str = "cma-es"

    def decoder(self, task: Task) -> WeightEncoding:
        return WeightEncoding(task.body, self)


class CmaExperts(EncodedMethod, ExpertOptions):
    """Gated linear controllers that treat left and right alike, evolved by CMA-ES."""

    name = "cma-experts"
    default_budget = Budget(evaluations=20_000)

    population: Whole = Field(50, ge=2, le=MOST_POPULATION)
    search: str = "cma-es"

    def decoder(self, task: Task) -> ExpertEncoding:
        return ExpertEncoding(task.body, self)


class Classical(EncodedMethod):
    """Energy swing-up and linear balancing, with gains tuned by search (pendulums only)."""

    name = "classical"

    search: str = "differential"
    cautious: bool = False

    def decoder(self, task: Task) -> GainEncoding:
        if not isinstance(task, Pendulums):
            raise InputError(f"'classical' controls only the pendulums, not '{task.name}'.")
        if task.motor == "speed":
            command = 1 / physics.TOP_SPEED, 1 / (physics.TOP_SPEED * task.motor_gain)
        else:
            command = 0.0, 1 / physics.TOP_ACCELERATION
        swing_rate_squared = 3 * physics.GRAVITY / (2 * task.pole_length)
        plant = Plant(
            physics.DT,
            physics.TOP_SPEED,
            physics.TOP_SPIN,
            swing_rate_squared,
            task.chain_length,
            *command,
        )
        return GainEncoding(task.body, plant, self.cautious)
