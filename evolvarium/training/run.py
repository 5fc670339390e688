"""A run in progress, which advances a generation at a time, and its result."""

import math
import time
from dataclasses import dataclass
from typing import Any

from evolvarium.core.errors import InputError
from evolvarium.core.search import State
from evolvarium.core.seeds import Purpose
from evolvarium.simulation.evaluator import Evaluator
from evolvarium.simulation.rollout import Simulator
from evolvarium.simulation.scores import Scores
from evolvarium.training.champion import TrainedPolicy
from evolvarium.training.files import packed, unpacked
from evolvarium.training.history import History
from evolvarium.training.settings import Settings


@dataclass(frozen=True, eq=False)
class Run:
    champion: TrainedPolicy
    history: History
    fitness: float  # the champion's, by the task's protocol, measured afresh
    held_out: float  # its mean over test episodes that training never saw
    metrics: dict[str, float]  # the task's, on those episodes
    engine: str  # on which the three above were measured
    evaluations: int
    steps: int  # world steps charged to the budget, reused results too
    simulated_steps: int  # those of them that were really run
    seconds: float
    scoring_seconds: float  # the part spent on the final scores

    @property
    def settings(self) -> Settings:
        return self.champion.settings


class Training:
    def __init__(
        self, settings: Settings, simulator: Simulator, checkpoint: bytes | None = None
    ) -> None:
        self._started = time.perf_counter()
        self.settings = settings
        self.history = History()
        self.best_score = -math.inf
        self._best_genome: Any = None
        self._simulator = simulator
        task = settings.task
        self._decoder = settings.method.decoder(task)
        self._evaluator = Evaluator(task, simulator, settings.method.is_random(task))
        self._validator = Evaluator(task, simulator.on_cpu)
        sets = task.validation_sets if self._evaluator.is_random else 1
        self._validation = task.episodes_for(Purpose.VALIDATION, sets=sets)
        self._trainer = settings.method.trainer(self._evaluator, settings.seed, settings.budget)
        if checkpoint is not None:
            self._restore(unpacked(checkpoint))

    @property
    def progress(self) -> float:
        """The share of the budget that is used; the run is over at 1."""
        evaluator = self._evaluator
        if self._trainer.is_done:
            return 1.0
        return self.settings.budget.share_used(
            len(self.history), evaluator.evaluations, evaluator.steps
        )

    def advance(self) -> None:
        number = len(self.history)
        best, record, is_exact = self._trainer.advance(number)
        score = record["best_fitness"]
        if not is_exact:
            policies = self._decoder.decode(best)
            score = self._validator.score(policies, self._validation, repeats=True).fitness[0]
        if score > self.best_score:
            self.best_score, self._best_genome = float(score), self._decoder.dump(best[0])
        used = {"evaluations": self._evaluator.evaluations, "steps": self._evaluator.steps}
        self.history.append(
            {"generation": number} | used | {"best_so_far": self.best_score} | record
        )

    def advance_for(self, seconds: float) -> None:
        """For at least a generation, unless the run is over."""
        due = time.monotonic() + seconds
        while self.progress < 1:
            self.advance()
            if time.monotonic() > due:
                return

    def champion(self) -> TrainedPolicy:
        """The best so far."""
        return TrainedPolicy(self.settings, self._best_genome)

    def finish(self) -> Run:
        scoring_started = time.perf_counter()
        champion = self.champion()
        standard, unseen = (
            self.settings.task.for_final_fitness(),
            self.settings.task.for_held_out_score(),
        )
        final, held_out = (
            Scores.of(
                self._simulator.on_cpu.run(
                    [champion.controller], task, task.episodes_for(Purpose.TEST, sets=sets)
                ),
                task,
            )
            for task, sets in ((standard, 1), (unseen, unseen.test_sets))
        )
        now = time.perf_counter()
        return Run(
            champion,
            self.history,
            float(final.fitness[0]),
            float(held_out.fitness[0]),
            held_out.metrics_of(0),
            final.engine,
            self._evaluator.evaluations,
            self._evaluator.steps,
            self._evaluator.simulated_steps,
            now - self._started,
            now - scoring_started,
        )

    def checkpoint(self) -> bytes | None:
        """None if the method cannot be resumed."""
        trainer = self._trainer.state()
        if trainer is None:
            return None
        return packed(
            {
                "trainer": trainer,
                "judge": self._evaluator.state(),  # the key is part of format 1
                "history": self.history.state(),
                "best": [self.best_score, self._best_genome],
                "seconds": time.perf_counter() - self._started,
            }
        )

    def _restore(self, state: State) -> None:
        try:
            self._decoder.parse(state["best"][1])
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(
                f"The checkpoint's genomes do not fit '{self.settings.method.name}' as it is now: "
                f"{error}. Choose another folder, or delete checkpoint.npz to start over."
            ) from None
        self._trainer.restore(state["trainer"])
        self._evaluator.restore(state["judge"])
        self.history = History(**state["history"])
        self.best_score, self._best_genome = state["best"]
        self._started -= state["seconds"]
