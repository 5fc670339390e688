"""The Method contract."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, NamedTuple, NoReturn

from evolvarium.core.encoding import Decoder
from evolvarium.core.errors import InputError
from evolvarium.core.options import Named
from evolvarium.core.search import State
from evolvarium.core.task import Task
from evolvarium.simulation.evaluator import Evaluator
from evolvarium.training.budget import Budget


class Generation(NamedTuple):
    best: Any  # a population of one: the generation's best genome
    record: dict[str, float]  # for the history: "best_fitness", "mean_fitness" and any more
    is_exact: bool  # whether "best_fitness" is free of chance, and so needs no validation


class Trainer(ABC):
    is_done = False  # set it to end the run before the budget does

    @abstractmethod
    def advance(self, generation: int) -> Generation:
        """Make one generation, charging all of it to the evaluator."""

    def state(self) -> State | None:
        """None if the run can only start over."""
        return None

    def restore(self, state: State) -> None:
        raise NotImplementedError


class Method(Named):
    """Subclasses give `decoder` and `trainer`; their fields are the method's options."""

    default_budget: ClassVar[Budget] = Budget(generations=200)
    path_options: ClassVar[tuple[str, ...]] = ()  # in an experiment file, relative to that file

    @abstractmethod
    def decoder(self, task: Task) -> Decoder:
        """Raises InputError if the method does not suit the task."""

    @abstractmethod
    def trainer(self, evaluator: Evaluator, seed: int, budget: Budget) -> Trainer: ...

    @classmethod
    def can_train(cls) -> bool:
        return True

    def is_random(self, task: Task) -> bool:
        """Whether its policies draw random numbers, so that one episode is no exact score."""
        return False

    def check(self, task: Task) -> None:
        """Raise InputError, before any work starts, if training could not succeed."""
        self.decoder(task)


class GivenMethod(Method):
    """Names the policies that were made elsewhere. They can be stored and replayed, not trained."""

    @classmethod
    def can_train(cls) -> bool:
        return False

    def check(self, task: Task) -> NoReturn:
        raise InputError(f"'{self.name}' only names stored policies. It cannot train one.")

    def trainer(self, evaluator: Evaluator, seed: int, budget: Budget) -> NoReturn:
        self.check(evaluator.task)
