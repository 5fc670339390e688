"""The runs of a tuning: made on all workers, and each only once."""

import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from pathlib import Path
from typing import Any

from pydantic import JsonValue

from evolvarium.core.errors import InputError
from evolvarium.core.options import Options
from evolvarium.core.seeds import Purpose
from evolvarium.experiments.plan import fingerprint
from evolvarium.experiments.segment import Failed, Outcome, Segment, outcome_of, registered_for
from evolvarium.experiments.workers import Lost, Workers
from evolvarium.simulation.evaluator import Evaluator
from evolvarium.simulation.rollout import Simulator
from evolvarium.training import files
from evolvarium.training.code_version import CodeVersion
from evolvarium.training.run import Training
from evolvarium.training.settings import Settings, first_difference

TUNING_FILE = "tuning.json"
FRESH_SETS = 4  # times the validation sets


class Record(Options):
    """What a tuning's folder holds. Its trials follow from this, so they are not stored."""

    study: dict[str, JsonValue]  # all that decides them, besides their number
    batch: int
    code: dict[str, Any]
    trials: int = 0  # from which its results were last written
    scores: dict[str, float] = {}  # by the fingerprint of a run's settings  # noqa: RUF012


def stored_record(folder: Path, wanted: Record, trials: int, outputs: Sequence[str]) -> Record:
    """The folder's, or `wanted` if it is free. Raises InputError if it holds something else."""
    path = folder / TUNING_FILE
    if not path.exists():
        for name in (name for name in outputs if (folder / name).exists()):
            raise InputError(f"{folder} already holds another {name}. Choose another folder.")
        return wanted
    with files.reading(path, "tuning"):
        stored = Record(**files.read_document(path, "tuning"))
    if stored.scores and (difference := first_difference(stored.study, wanted.study)):
        raise InputError(
            f"{folder} already holds another tuning: {difference}. Choose another folder."
        )
    if stored.trials > trials:
        raise InputError(
            f"{folder} already holds a longer tuning, of {stored.trials} trials. Ask for as many, "
            "or choose another folder."
        )
    return stored if stored.scores else wanted


class Scorer:
    """After an edit to a user's part, each stored score must come out again before it is used."""

    def __init__(self, folder: Path, record: Record, workers: Workers, settings: Settings) -> None:
        self._path, self._workers = folder / TUNING_FILE, workers
        self._registered = registered_for([settings.to_json()])
        now = CodeVersion.of(settings)
        self._edited = now.edited_since(CodeVersion(**record.code))
        self._record, self._stored = record.replace(code=now.model_dump()), record.scores
        self._scores = {} if self._edited else dict(record.scores)

    def scores(self, runs: Sequence[Settings], on_run: Callable[[], None]) -> list[float | Failed]:
        keys = [fingerprint(run.to_json()) for run in runs]
        missing = {key: run for key, run in zip(keys, runs, strict=True) if key not in self._scores}
        failures = {}
        for are_stored in (True, False):  # so that a refusal comes before any write
            group = {key: missing[key] for key in missing if (key in self._stored) == are_stored}
            for key, score in self._made(group):
                if are_stored and score != self._stored[key]:
                    raise InputError(
                        f"The {' and the '.join(self._edited)} changed since the tuning in "
                        f"{self._path.parent} began, and now gives other results. Choose another "
                        "folder, or undo the change."
                    )
                if isinstance(score, Failed):
                    failures[key] = score
                    continue
                self._scores[key] = score
                if not are_stored:
                    self.save()
                on_run()
        return [failures.get(key) or self._scores[key] for key in keys]

    def save(self, **changes: Any) -> None:
        content = self._record.model_dump() | {"scores": self._scores} | changes
        files.write_atomically(self._path, files.document("tuning", content))

    def _made(self, runs: dict[str, Settings]) -> Iterator[tuple[str, Any]]:
        """Each key with its run's score or failure, as they come."""
        waiting = deque(runs)
        under_way: dict[Future[Any], str] = {}
        while waiting or under_way:
            while waiting and len(under_way) < self._workers.capacity():
                segment = Segment(runs[waiting[0]].to_json(), None, self._registered)
                under_way[self._workers.start(_score_runs, [segment])] = waiting.popleft()
            for future in wait(under_way, return_when=FIRST_COMPLETED).done:
                key, outcomes = under_way.pop(future), self._workers.collect(future)
                yield key, Failed(outcomes.reason) if isinstance(outcomes, Lost) else outcomes[0]


def _score_runs(segments: list[Segment]) -> list[Outcome]:
    with Simulator() as simulator:
        return [outcome_of(_score, segment, simulator) for segment in segments]


def _score(settings: Settings, simulator: Simulator, _: bytes | None) -> float:
    """The champion's, on validation episodes that did not pick it. Test episodes steer nothing."""
    training, task = Training(settings, simulator), settings.task
    training.advance_for(math.inf)
    evaluator = Evaluator(settings.tasks, simulator, settings.method.is_random(task))
    sets = FRESH_SETS * task.validation_sets if evaluator.is_random else 1
    episodes = task.episodes_for(Purpose.VALIDATION, task.validation_sets, sets)
    return float(evaluator.preview([training.champion().controller], episodes).fitness[0])
