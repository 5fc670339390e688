"""The Method contract."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple, NoReturn

from evolvarium.core.encoding import Decoder
from evolvarium.core.errors import InputError
from evolvarium.core.options import Named
from evolvarium.core.search import Search, State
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

    def start_from(self, genomes: Any) -> None:
        """Before the first generation: begin at a population of one, as `parse` gives it."""
        raise InputError(f"{type(self).__name__} cannot start from a policy: it has no start_from.")

    def state(self) -> State | None:
        """None if the run can only start over."""
        return None

    def restore(self, state: State) -> None:
        raise NotImplementedError


class Method(Named):
    """Subclasses give `decoder` and `trainer`; their fields are the method's options."""

    default_budget: ClassVar[Budget] = Budget(generations=200)
    # What `tune` tries, by option: (low, high) or a list of choices. It adds to the parents'.
    tunable: ClassVar[Mapping[str, Any]] = {}
    path_options: ClassVar[tuple[str, ...]] = ()  # in an experiment file, relative to that file

    @abstractmethod
    def decoder(self, task: Task) -> Decoder:
        """Raises InputError if the method does not suit the task."""

    @abstractmethod
    def trainer(self, evaluator: Evaluator, seed: int, budget: Budget) -> Trainer: ...

    @classmethod
    def can_train(cls) -> bool:
        return True

    @classmethod
    def learning_options(cls) -> set[str]:
        """Those that steer the search. The others shape the genome, and go with a policy."""
        return set()

    def genome_options(self) -> dict[str, Any]:
        """What a run takes over from a policy that it starts from."""
        return self.model_dump(exclude=self.learning_options())

    @classmethod
    def as_in_0_1(cls, options: dict[str, Any]) -> dict[str, Any]:
        """What these options meant to release 0.1.0, so that a run which began then can go on."""
        return options

    def named_searches(self) -> dict[str, type[Search]]:
        """The registered searches that it uses, by name."""
        return {}

    def own_target(self) -> float | None:
        """A target that lies among its options, for a run that is given none."""
        return None

    def score_for_target(self, best_score: float, record: dict[str, float]) -> float:
        """What is held against `own_target`, given the latest row of the history."""
        return best_score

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
