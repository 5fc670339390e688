"""A perceptron whose weights evolve."""

from evolvarium.controllers.networks.weight_encodings import WeightEncoding, WeightOptions
from evolvarium.core.task import Task
from evolvarium.training.evolutionary import EncodedMethod


class CmaMlp(EncodedMethod, WeightOptions):
    """A small neural network, evolved by CMA-ES."""

    name = "cma-mlp"

    search: str = "cma-es"

    def decoder(self, task: Task) -> WeightEncoding:
        return WeightEncoding(task.body, self)
