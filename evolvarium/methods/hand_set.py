"""The method named in the files of networks that were written, not trained."""

from evolvarium.controllers.networks.hand_set import HandSetDecoder
from evolvarium.core.task import Task
from evolvarium.training.method import GivenMethod


class HandSet(GivenMethod):
    """A plastic network written out in a policy file."""

    name = "hand-set"

    def decoder(self, task: Task) -> HandSetDecoder:
        return HandSetDecoder(task.body)
