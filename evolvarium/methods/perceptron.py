"""A perceptron whose weights evolve."""

from evolvarium.controllers.networks.weight_encodings import WeightEncoding, WeightOptions
from evolvarium.core.task import Task
from evolvarium.training.evolutionary import EncodedMethod


class CmaMlp(EncodedMethod, WeightOptions):
    """A small neural network, evolved by CMA-ES."""

    name = "cma-mlp"
    tunable = {  # noqa: RUF012
        "layers": [[1], [2], [3], [4], [8], [16], [4, 4]],
        "max_weight": (0.5, 500.0),
        "mutation_step": (0.0001, 0.25),
    }

    search: str = "cma-es"

    def decoder(self, task: Task) -> WeightEncoding:
        return WeightEncoding(task.body, self)
