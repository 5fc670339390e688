"""A run in progress, which advances a generation at a time."""

import math
import time
import warnings
from typing import Any

from evolvarium.core.errors import InputError
from evolvarium.core.search import State
from evolvarium.core.seeds import Purpose
from evolvarium.simulation.evaluator import Evaluator
from evolvarium.simulation.rollout import Simulator
from evolvarium.training.champion import TrainedPolicy
from evolvarium.training.files import packed, unpacked
from evolvarium.training.history import History
from evolvarium.training.lost_state import lost_in_saving
from evolvarium.training.method import Trainer
from evolvarium.training.result import Best, FinalScores, Run, RunSoFar
from evolvarium.training.settings import Settings, difference_of_runs


class Training:
    def __init__(
        self, settings: Settings, simulator: Simulator, checkpoint: bytes | None = None
    ) -> None:
        self._started = time.perf_counter()
        self.settings = settings
        self.history = History()
        self.best: Best | None = None
        self._simulator = simulator
        self._can_be_saved = True
        task = settings.task
        self._decoder = settings.method.decoder(task)
        self._evaluator = Evaluator(settings.tasks, simulator, settings.method.is_random(task))
        self._validator = Evaluator(settings.tasks, simulator.on_cpu)
        sets = task.validation_sets if self._evaluator.is_random else 1
        self._validation = task.episodes_for(Purpose.VALIDATION, sets=sets)
        start = settings.start_from
        self._first_genomes = self._decoder.parse(start.genome) if start else None
        if checkpoint is not None:
            self._restore(unpacked(checkpoint))
            return
        self._trainer = self._new_trainer()
        if start:
            self._consider(self._first_genomes, None)

    def _new_trainer(self) -> Trainer:
        settings = self.settings
        trainer = settings.method.trainer(self._evaluator, settings.seed, settings.budget)
        if self._first_genomes is not None:
            trainer.start_from(self._first_genomes)
        return trainer

    @property
    def can_start_from_a_policy(self) -> bool:
        return type(self._trainer).start_from is not Trainer.start_from

    @property
    def progress(self) -> float:
        """The share of the budget that is used; the run is over at 1."""
        if self._trainer.is_done:
            return 1.0
        return self.settings.progress_at(self.history[-1]) if self.history else 0.0

    def advance(self) -> None:
        number = len(self.history)
        best, record, is_exact = self._trainer.advance(number)
        score = self._consider(best, record["best_fitness"] if is_exact else None)
        used = {"evaluations": self._evaluator.evaluations, "steps": self._evaluator.steps}
        self.history.append({"generation": number} | used | {"best_so_far": score} | record)

    def _consider(self, genomes: Any, score: float | None) -> float:
        """Keep a population of one if it is the best so far, and return the best score."""
        if self.best is None:  # before its validation, which can fail
            self.best = Best(self.settings, -math.inf, self._decoder.dump(genomes[0]))
        if score is None:
            policies = self._decoder.decode(genomes)
            score = self._validator.score(policies, self._validation, repeats=True).fitness[0]
        if score > self.best.score:
            self.best = Best(self.settings, float(score), self._decoder.dump(genomes[0]))
        return self.best.score

    def advance_for(self, seconds: float) -> None:
        """For at least a generation, unless the run is over."""
        due = time.monotonic() + seconds
        while self.progress < 1:
            self.advance()
            if time.monotonic() > due:
                return

    def champion(self) -> TrainedPolicy:
        """The best so far."""
        assert self.best is not None
        return self.best.policy

    def _used(self) -> dict[str, Any]:
        return {
            "evaluations": self._evaluator.evaluations,
            "steps": self._evaluator.steps,
            "simulated_steps": self._evaluator.simulated_steps,
            "seconds": time.perf_counter() - self._started,
        }

    def so_far(self) -> RunSoFar:
        assert self.best is not None
        standing = self.settings, self.progress, self.best.score, len(self.history)
        return RunSoFar(*standing, **self._used(), _best=self.best, _history=self.history)

    def finish(self) -> Run:
        scoring_started, last = time.perf_counter(), self.history[-1]
        scores = FinalScores.of(self.champion(), self._simulator.on_cpu)
        took = {"generations": len(self.history)} | {
            key: last[key] for key in ("evaluations", "steps")
        }
        return Run(
            self.champion(),
            self.history,
            **scores._asdict(),
            scoring_seconds=time.perf_counter() - scoring_started,
            **self._used(),
            target_reached=took if self.settings.is_target_reached(last) else None,
        )

    def checkpoint(self) -> bytes | None:
        """None if the run could not go on from one exactly as it would without."""
        state = self._trainer.state() if self._can_be_saved else None
        if state is None:
            return None
        if lost := lost_in_saving(self._trainer, state, self._new_trainer):
            self._can_be_saved = False
            warnings.warn(f"{lost} Until then, a stopped run starts over.", stacklevel=2)
            return None
        assert self.best is not None
        return _packed(
            self.best, self.history, state, self._evaluator.state(), self._used()["seconds"]
        )

    def _restore(self, state: State) -> None:
        stored = state.get("settings")  # release 0.1.0 stored none
        if stored and (difference := difference_of_runs(stored, self.settings.to_json())):
            raise InputError(f"The checkpoint is that of another run: {difference}.")
        try:
            best = self._decoder.parse(state["best"][1])
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(
                f"The checkpoint's genomes do not fit '{self.settings.method.name}' as it is now: "
                f"{error}. Choose another folder, or delete checkpoint.npz to start over."
            ) from None
        self._evaluator.restore(state["judge"])
        if state["trainer"] is None:
            self._first_genomes = best
        self._trainer = self._new_trainer()
        if state["trainer"] is not None:
            self._trainer.restore(state["trainer"])
        self.history = History(**state["history"])
        self.best = Best(self.settings, *state["best"])
        self._started -= state["seconds"]


def checkpoint_at_champion(run: Run) -> bytes:
    """For a trainer that cannot be saved: it goes on by starting from the run's champion."""
    best = Best(run.settings, run.history[-1]["best_so_far"], run.champion.genome)
    ledger = Evaluator.state_at(run.evaluations, run.steps, run.simulated_steps)
    return _packed(best, run.history, None, ledger, run.seconds - run.scoring_seconds)


def _packed(
    best: Best, history: History, trainer: State | None, evaluator: State, seconds: float
) -> bytes:
    return packed(
        {
            "settings": best.settings.to_json(),
            "trainer": trainer,
            "judge": evaluator,  # the key is part of format 1
            "history": history.state(),
            "best": [best.score, best.genome],
            "seconds": seconds,
        }
    )
