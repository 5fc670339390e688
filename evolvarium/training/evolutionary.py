"""Methods that pair a genome with a search."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np
import psutil
from pydantic import Field, field_validator

from evolvarium.core.encoding import Encoding
from evolvarium.core.errors import InputError
from evolvarium.core.options import Whole
from evolvarium.core.policy import Policy
from evolvarium.core.registry import Registry, canonical
from evolvarium.core.search import Search, State
from evolvarium.core.seeds import Purpose, derived
from evolvarium.core.task import Task
from evolvarium.evolution.genetic import GeneticAlgorithm, GeneticOptions
from evolvarium.evolution.random_search import RandomSearch
from evolvarium.evolution.vectors import VectorEncoding
from evolvarium.simulation.evaluator import Evaluator
from evolvarium.simulation.scores import Scores
from evolvarium.training.budget import Budget
from evolvarium.training.method import Generation, Method, Trainer

MOST_POPULATION = 100_000
SEARCH_STREAM, EPISODE_STREAM = range(2)
GENERATIONS_HELD = 3  # parents, children and mutants
OUTSIDE = "outside"  # the `search` of a policy that an outside optimiser found


class Assessment(NamedTuple):
    scores: Scores
    is_exact: bool


class EvolutionaryMethod(Method):
    population: Whole = Field(100, ge=2, le=MOST_POPULATION)

    @abstractmethod
    def new_search(self, task: Task, rng: np.random.Generator) -> Search: ...

    @classmethod
    def learning_options(cls) -> set[str]:
        return {"population"}

    def assess(
        self, policies: Sequence[Policy], evaluator: Evaluator, generation: int, episode_set: int
    ) -> Assessment:
        """One fresh set of trials, shared by all."""
        is_exact = not evaluator.is_random
        episodes = evaluator.task.episodes_for(Purpose.TRAINING, episode_set)
        return Assessment(evaluator.score(policies, episodes, repeats=is_exact), is_exact)

    def trainer(self, evaluator: Evaluator, seed: int, budget: Budget) -> Trainer:
        return Evolution(self, evaluator, seed)


class Evolution(Trainer):
    def __init__(self, method: EvolutionaryMethod, evaluator: Evaluator, seed: int) -> None:
        self._method, self._evaluator = method, evaluator
        rng = np.random.default_rng(derived(seed, SEARCH_STREAM))
        self._search = method.new_search(evaluator.task, rng)
        self._first_episode_set = derived(seed, EPISODE_STREAM)
        if isinstance(encoding := self._search.encoding, VectorEncoding):
            _check_memory(self._search.population, len(encoding.low))

    def start_from(self, genomes: Any) -> None:
        self._search.start_from(genomes)

    def advance(self, generation: int) -> Generation:
        decoder = self._search.encoding
        genomes = self._search.ask()
        if isinstance(decoder, VectorEncoding):
            decoder.check_width(genomes)
        scores, is_exact = self._method.assess(
            decoder.decode(genomes),
            self._evaluator,
            generation,
            self._first_episode_set + generation,
        )
        index = int(scores.fitness.argmax())
        best = genomes[index : index + 1].copy()
        self._search.tell(scores.fitness)
        fitness = {"best_fitness": scores.fitness[index], "mean_fitness": scores.fitness.mean()}
        record = fitness | scores.metrics_of(index) | decoder.describe(best[0])
        return Generation(best, record, is_exact)

    def state(self) -> State:
        return self._search.state()

    def restore(self, state: State) -> None:
        self._search.restore(state)


def _check_memory(population: int, genes: int) -> None:
    """A system that promises more memory than it has would kill the process without a word."""
    needed, there = GENERATIONS_HELD * 8 * population * genes, psutil.virtual_memory().total
    if needed > there:
        raise MemoryError(
            f"{population:,} genomes of {genes:,} genes need {needed / 1e9:,.0f} GB, and this "
            f"machine has {there / 1e9:,.0f}"
        )


def _adapt(name: str, part: Any) -> type[Search]:
    if not (isinstance(part, type) and issubclass(part, Search)):
        raise InputError(f"The search '{name}' must be a subclass of evolvarium.Search.")
    return part


SEARCHES = Registry(
    "search",
    "evolvarium.searches",
    {
        "genetic": "evolvarium.evolution.genetic:GeneticAlgorithm",
        "cma-es": "evolvarium.evolution.cma_es:CmaEs",
        "widening-cma-es": "evolvarium.evolution.cma_es:WideningCmaEs",
        "differential": "evolvarium.evolution.differential:DifferentialEvolution",
        "random": "evolvarium.evolution.random_search:RandomSearch",
    },
    _adapt,
)


class EncodedMethod(EvolutionaryMethod, GeneticOptions):
    """A method that evolves an `Encoding` with any registered search. Give `decoder`.

    These are its options, beside your own fields. The last five are for the "genetic" search.

    Attributes:
        search: "genetic" (the default), "random", one of yours, or for a `VectorEncoding`
            "cma-es", "widening-cma-es" or "differential".
        population: genomes in a generation; 100 by default.
        selection: of parents, "proportional" (the default), "tournament" or "truncation".
        elites: how many of the best go on unchanged; 3 by default.
        recombination_rate: the share of children that have two parents; 0.01 by default.
        tournament_size: for that selection; 2 by default.
        truncation_share: for that selection, the best share that breeds; 0.2 by default.
    """

    mutation_options: ClassVar[tuple[str, ...]] = ("mutation_rate", "mutation_step")

    search: str = "genetic"

    @field_validator("search")
    @classmethod
    def _spelt_canonically(cls, name: str) -> str:
        return canonical(name)

    @abstractmethod
    def decoder(self, task: Task) -> Encoding:
        """Return the encoding for `task`, usually made from `task.body` and your options."""

    def new_search(self, task: Task, rng: np.random.Generator) -> Search:
        if self.search == "genetic":
            return GeneticAlgorithm(self.decoder(task), self.population, rng, self)
        kind = RandomSearch if self.search == OUTSIDE else SEARCHES[self.search]
        return kind(self.decoder(task), self.population, rng)

    def named_searches(self) -> dict[str, type[Search]]:
        return {self.search: SEARCHES[self.search]} if self.search in SEARCHES else {}

    @classmethod
    def learning_options(cls) -> set[str]:
        own = {"search", *GeneticOptions.model_fields, *cls.mutation_options}
        return super().learning_options() | own

    def idle_options(self) -> dict[str, str]:
        idle = super().idle_options()
        if type(self).new_search is not EncodedMethod.new_search:  # it may read any of them
            return {key: idle[key] for key in idle if key not in GeneticOptions.model_fields}
        unread = set() if self.search == "genetic" else set(GeneticOptions.model_fields)
        is_cma = self.search in ("cma-es", "widening-cma-es")
        if is_cma or self.search in ("differential", "random"):  # they never mutate
            unread |= set(self.mutation_options)
        if is_cma:
            unread.discard("mutation_step")  # it gives the first step
        return idle | dict.fromkeys(unread, f"with search = '{self.search}'")

    def check(self, task: Task) -> None:
        if self.search == OUTSIDE:
            raise InputError("An outside optimiser found this policy. Name a search to train with.")
        self.new_search(task, np.random.default_rng(0))
