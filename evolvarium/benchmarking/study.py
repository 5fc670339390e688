"""Optuna's search over a method's options, in batches, so that timing never changes a trial."""

import contextlib
import dataclasses
import statistics
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import optuna

from evolvarium.benchmarking.ranges import Numbers, Range, with_value
from evolvarium.benchmarking.scoring import Scorer
from evolvarium.core.errors import InputError
from evolvarium.core.seeds import derived
from evolvarium.experiments.segment import Failed
from evolvarium.training.settings import Settings

# Experiments and benchmarks have seeds of 48 bits.
FIRST_SEED = 1 << 63
TRIAL_STREAM, CONFIRMING_STREAM, SAMPLER_STREAM = range(3)
FINALISTS = 3
RANDOM_TRIALS = 16  # at first, before the sampler learns from them


@dataclass
class Candidate:
    number: int | None  # None for the options as they were given
    values: dict[str, Any]  # by the name of their range
    state: str = "complete"  # or "pruned", or why it failed
    scores: list[float] = field(default_factory=list)
    confirmed: list[float] = field(default_factory=list)

    @property
    def is_alive(self) -> bool:
        return self.state == "complete"


class Study:
    """`base` has the options that the user fixed, which are `fixed`."""

    def __init__(self, base: Settings, fixed: dict[str, Any], ranges: Mapping[str, Range]) -> None:
        self.base, self.ranges, self._fixed = base, ranges, fixed
        for name, own in ranges.items():
            for value in own.extremes:
                self._settings({name: value})

    def options(self, values: Mapping[str, Any]) -> dict[str, Any]:
        options = self._fixed
        for name, value in values.items():
            options = with_value(options, self.base.method, name, value)
        return options

    def _settings(self, values: Mapping[str, Any], seed: int = 0) -> Settings:
        options = self.options(values)
        changes = {key: options[key] for key in {name.partition(".")[0] for name in values}}
        return dataclasses.replace(self.base, method=self.base.method.replace(**changes), seed=seed)

    def search(
        self, trials: int, runs: int, batch: int, scorer: Scorer, on_run: Callable[[], None]
    ) -> Iterator[list[Candidate]]:
        """A batch at a time. A trial whose first run is below the median gets no more."""
        seeds = self._seeds(TRIAL_STREAM, runs)
        with _quietly():
            sampler = optuna.samplers.TPESampler(
                seed=derived(self.base.seed, SAMPLER_STREAM) % 2**32,
                n_startup_trials=RANDOM_TRIALS,
                constant_liar=True,
            )
            study = optuna.create_study(direction="maximize", sampler=sampler)
        first_scores: list[float] = []
        for first in range(0, trials, batch):
            with _quietly():
                asked = [study.ask() for _ in range(min(batch, trials - first))]
                candidates = [Candidate(trial.number, self._suggest(trial)) for trial in asked]
            self._score(candidates, seeds[:1], "scores", scorer, on_run)
            bar = statistics.median(first_scores) if first_scores else None
            first_scores += [each.scores[0] for each in candidates if each.is_alive]
            for each in candidates:
                if each.is_alive and runs > 1 and bar is not None and each.scores[0] < bar:
                    each.state = "pruned"
            self._score(candidates, seeds[1:], "scores", scorer, on_run)
            with _quietly():
                for trial, candidate in zip(asked, candidates, strict=True):
                    _tell(study, trial, candidate)
            yield candidates

    def _suggest(self, trial: Any) -> dict[str, Any]:
        values: dict[str, Any] = {}
        for name, own in self.ranges.items():
            if name not in self._idle(values):
                values[name] = own.suggest(trial, name)
        idle = self._idle(values)
        return {name: value for name, value in values.items() if name not in idle}

    def _idle(self, values: Mapping[str, Any]) -> dict[str, str]:
        with contextlib.suppress(InputError):  # such a trial fails when it is run
            return self._settings(values).method.idle_options()
        return {}

    def confirm(
        self, candidates: Sequence[Candidate], runs: int, scorer: Scorer, on_run: Callable[[], None]
    ) -> list[Candidate]:
        """The options as given, then the best few, scored on seeds that did not pick them."""
        alive = [each for each in candidates if each.is_alive]
        distinct = {repr(each.values): each for each in reversed(alive)}.values()
        best = sorted(distinct, key=lambda each: -statistics.mean(each.scores))[:FINALISTS]
        finalists = [Candidate(None, {}), *best]
        self._score(finalists, self._seeds(CONFIRMING_STREAM, runs), "confirmed", scorer, on_run)
        return finalists

    def _seeds(self, stream: int, count: int) -> list[int]:
        """All candidates share them, so that luck favours none."""
        return [FIRST_SEED + derived(self.base.seed, stream, run) for run in range(count)]

    def _score(
        self,
        candidates: Sequence[Candidate],
        seeds: list[int],
        into: str,
        scorer: Scorer,
        on_run: Callable[[], None],
    ) -> None:
        runs: list[tuple[Candidate, Settings]] = []
        for candidate in (each for each in candidates if each.is_alive):
            try:
                runs += [(candidate, self._settings(candidate.values, seed)) for seed in seeds]
            except InputError as error:
                candidate.state = str(error)
        scores = scorer.scores([settings for _, settings in runs], on_run)
        for (candidate, _), score in zip(runs, scores, strict=True):
            if isinstance(score, Failed):
                candidate.state = score.reason
            else:
                getattr(candidate, into).append(score)

    def at_edge(self, values: Mapping[str, Any]) -> list[str]:
        """The values that lie at an end of their range, beyond which the method would go."""
        found = []
        for name, value in values.items():
            own = self.ranges[name]
            if isinstance(own, Numbers) and (beyond := own.beyond_nearby_end(value)) is not None:
                with contextlib.suppress(InputError):
                    self._settings({name: beyond})
                    found.append(name)
        return found


def _tell(study: optuna.Study, trial: optuna.Trial, candidate: Candidate) -> None:
    states = optuna.trial.TrialState
    if candidate.is_alive:
        study.tell(trial, statistics.mean(candidate.scores))
    elif candidate.state == "pruned":
        trial.report(candidate.scores[0], 0)
        study.tell(trial, state=states.PRUNED)
    else:
        study.tell(trial, state=states.FAIL)


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """Optuna logs every trial, and its verbosity is one for the whole process."""
    before = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        yield
    finally:
        optuna.logging.set_verbosity(before)
