"""The method named in the files of networks that were written, not trained."""

from typing import NoReturn

from evolvarium.controllers.networks.hand_set import HandSetDecoder
from evolvarium.core.errors import InputError
from evolvarium.core.task import Task
from evolvarium.harness.budget import Budget
from evolvarium.harness.judge import Judge
from evolvarium.harness.methods.base import Method

NOT_TRAINED = "A hand-set network is written in a policy file, and cannot be trained."


class HandSet(Method):
    """A plastic network written out in a policy file."""

    name = "hand-set"

    def decoder(self, task: Task) -> HandSetDecoder:
        return HandSetDecoder(task.body)

    def check(self, task: Task) -> NoReturn:
        raise InputError(NOT_TRAINED)

    def trainer(self, judge: Judge, seed: int, budget: Budget) -> NoReturn:
        raise InputError(NOT_TRAINED)
