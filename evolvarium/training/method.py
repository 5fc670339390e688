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
    """What `Trainer.advance` returns.

    Attributes:
        best: the generation's best genome, as a population of one.
        record: its row of the history, with "best_fitness", "mean_fitness" and any more numbers.
            Every generation's must have the same names.
        is_exact: True if "best_fitness" is free of chance, as when `evaluator.is_random` is False.
            Otherwise the run scores `best` on validation episodes, to pick its champion.
    """

    best: Any
    record: dict[str, float]
    is_exact: bool


class Trainer(ABC):
    """One run of a `Method`. Give `advance`, and `state` and `restore` so that it can be resumed.

    The run calls `advance` until the budget is spent, and keeps the best genome that it returns.

    Attributes:
        is_done: set it to True to end the run before the budget does.
    """

    is_done = False

    @abstractmethod
    def advance(self, generation: int) -> Generation:
        """Learn for a while. Score policies with the `Evaluator`, or charge it for what you play.

        Args:
            generation: how many calls came before this one.

        Returns:
            The best genome of this call, and a row for the history.
        """

    def start_from(self, genomes: Any) -> None:
        """Begin at `genomes`, a population of one, for `train`'s `start_from`.

        Raises:
            InputError: unless you override it.
        """
        raise InputError(f"{type(self).__name__} cannot start from a policy: it has no start_from.")

    def state(self) -> State | None:
        """Return all that changes as it learns, or None, the default, if a run must start over.

        It is a dict of arrays, numbers, text, lists, and dicts with text for keys. A generator's
        is `rng.bit_generator.state`.
        """
        return None

    def restore(self, state: State) -> None:
        """In a new trainer, go on from what `state` returned."""
        raise NotImplementedError


class Method(Named):
    """A way to get a policy for a task. Registered, it can be trained, compared and tuned.

    Give `decoder` and `trainer`. To evolve a genome, `Controller` and `EncodedMethod` are less
    work. A field with a type, such as `rate: float = 0.1`, is an option. Options are given as
    keywords, and never change. Set the attributes below in the class, without a type.

    Attributes:
        default_budget: for a run that is given none; 200 generations by default.
        tunable: what `tune` tries, by option: `(low, high)` or a list of choices. It adds to
            that of the parent classes.
        path_options: the options that name a file. An experiment file's are relative to it.
        demo: a `Demo` for `evolvarium demo`.

    Raises:
        InputError: an option is unknown, or its value is not allowed.
    """

    default_budget: ClassVar[Budget] = Budget(generations=200)
    tunable: ClassVar[Mapping[str, Any]] = {}
    adds_noise: ClassVar[bool] = False  # to its policies, while it trains them
    path_options: ClassVar[tuple[str, ...]] = ()

    @abstractmethod
    def decoder(self, task: Task) -> Decoder:
        """Return what turns this method's genomes into policies for `task`.

        Raises:
            InputError: the method does not suit the task.
        """

    @abstractmethod
    def trainer(self, evaluator: Evaluator, seed: int, budget: Budget) -> Trainer:
        """Return a new `Trainer` for one run.

        Args:
            evaluator: scores policies, and has the `task`.
            seed: all the run's random numbers must follow from it.
            budget: the run's limits, for a schedule. The run itself stops at them.
        """

    @classmethod
    def can_train(cls) -> bool:
        return True

    @classmethod
    def learning_options(cls) -> set[str]:
        """Return the names of the options that only steer learning; none by default.

        The others shape the genome, so a run takes them over from a policy that it starts from.
        """
        return set()

    def genome_options(self) -> dict[str, Any]:
        """What a run takes over from a policy that it starts from."""
        return self.model_dump(exclude=self.learning_options())

    @classmethod
    def as_in_0_1(cls, options: dict[str, Any]) -> dict[str, Any]:
        """What these options meant to release 0.1.0, so that a run which began then can go on."""
        return cls.former_defaults() | options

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
        """Return True if its policies draw random numbers on `task`, so that no score is exact."""
        return False

    def check(self, task: Task) -> None:
        """Raise InputError, before any work starts, if training on `task` could not succeed."""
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
