"""What a run gives: when it is over, and while it goes on."""

import pkgutil
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, Self

from evolvarium.core.notebook import html_table
from evolvarium.core.options import spelt_out
from evolvarium.simulation.rollout import Simulator
from evolvarium.simulation.scores import Scores
from evolvarium.training.champion import TrainedPolicy
from evolvarium.training.evaluation import held_out_scores, on_test_episodes
from evolvarium.training.history import History
from evolvarium.training.settings import Settings

LEARNING_CURVE = "evolvarium.analysis.plots.learning_curve:as_html"  # it loads matplotlib


@dataclass(frozen=True, eq=False)
class Run:
    """A finished run. Under conditions, its scores are means over them.

    Attributes:
        champion: the best policy of all generations.
        history: a row for each generation.
        fitness: the champion's, measured afresh by the task's protocol.
        held_out: its mean over test episodes, which training never saw.
        metrics: the task's, on those episodes.
        engine: on which those three were measured.
        evaluations: those charged to the budget.
        steps: world steps charged to the budget, reused results too.
        simulated_steps: those of them that were really run.
        seconds: the whole run's.
        scoring_seconds: the part spent on the final scores.
        by_condition: for each condition, its "options", "fitness", "held_out" and "metrics".
        target_reached: the "generations", "evaluations" and "steps" that the target took, or None.
    """

    champion: TrainedPolicy
    history: History
    fitness: float
    held_out: float
    metrics: dict[str, float]
    engine: str
    evaluations: int
    steps: int
    simulated_steps: int
    seconds: float
    scoring_seconds: float
    by_condition: list[dict[str, Any]] = field(default_factory=list)
    target_reached: dict[str, int] | None = None

    @property
    def settings(self) -> Settings:
        """The method, the task and the rest of what decided this run."""
        return self.champion.settings

    def _repr_html_(self) -> str:
        rows: list[dict[str, Any]] = [
            {"fitness": self.fitness, "held_out": self.held_out, **self.metrics}
        ]
        rows[0] |= {name: getattr(self, name) for name in ("evaluations", "steps", "seconds")}
        if self.by_condition:
            rows[0] = {"condition": "mean"} | rows[0]
        for each in self.by_condition:
            scores = {name: each[name] for name in ("fitness", "held_out")}
            rows.append({"condition": spelt_out(each["options"])} | scores | each["metrics"])
        return html_table(rows) + pkgutil.resolve_name(LEARNING_CURVE)(self)


class FinalScores(NamedTuple):
    fitness: float
    held_out: float
    metrics: dict[str, float]
    engine: str
    by_condition: list[dict[str, Any]]

    @classmethod
    def of(cls, champion: TrainedPolicy, simulator: Simulator) -> Self:
        tasks, policies = champion.settings.tasks, [champion.controller]
        standard = (task.for_final_fitness() for task in tasks)
        final = Scores.mean_of(
            [on_test_episodes(policies, task, simulator, 1) for task in standard]
        )
        held_out = Scores.mean_of([held_out_scores(policies, task, simulator) for task in tasks])
        each = zip(
            champion.settings.conditions, final.by_condition, held_out.by_condition, strict=True
        )
        by_condition = [
            {"options": dict(options), **_figures(*scores)} for options, *scores in each
        ]
        return cls(**_figures(final, held_out), engine=final.engine, by_condition=by_condition)


def _figures(final: Scores, held_out: Scores) -> dict[str, Any]:
    return {
        "fitness": float(final.fitness[0]),
        "held_out": float(held_out.fitness[0]),
        "metrics": held_out.metrics_of(0),
    }


@dataclass(frozen=True, eq=False)
class RunSoFar:
    """What `on_generation` gets: the run as it would be if it ended with this generation.

    It also has a `Run`'s `champion`, `history`, `settings`, `evaluations`, `steps`,
    `simulated_steps` and `seconds`. Its `fitness`, `held_out`, `metrics`, `engine` and
    `by_condition` are measured when one is first read, which takes time and changes nothing.

    Attributes:
        progress: the share of the run that is over, from 0 to 1.
        generations: how many are complete.
        best_score: the score by which the champion was picked; reading it costs nothing.
        status: a line to print.
    """

    settings: Settings
    progress: float
    best_score: float
    generations: int
    evaluations: int
    steps: int
    simulated_steps: int
    seconds: float
    _best: "Best" = field(repr=False)
    _history: History = field(repr=False)  # it goes on growing

    @property
    def status(self) -> str:
        """A line to print."""
        return f"generation {self.generations}, best {self.best_score:.3f}"

    @cached_property
    def history(self) -> History:
        return self._history.first(self.generations)

    @property
    def champion(self) -> TrainedPolicy:
        return self._best.policy

    @property
    def fitness(self) -> float:
        return self._best.scores.fitness

    @property
    def held_out(self) -> float:
        return self._best.scores.held_out

    @property
    def metrics(self) -> dict[str, float]:
        return self._best.scores.metrics

    @property
    def engine(self) -> str:
        return self._best.scores.engine

    @property
    def by_condition(self) -> list[dict[str, Any]]:
        return self._best.scores.by_condition


@dataclass(frozen=True, eq=False)
class Best:
    """A run's best genome so far. Few of them are ever decoded or tested."""

    settings: Settings
    score: float
    genome: Any

    @cached_property
    def policy(self) -> TrainedPolicy:
        return TrainedPolicy(self.settings, self.genome)

    @cached_property
    def scores(self) -> FinalScores:
        with Simulator() as simulator:
            return FinalScores.of(self.policy, simulator)
