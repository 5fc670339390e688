"""The runs of a tuning: made on all workers, and each only once."""

import math
from collections import deque
from collections.abc import Callable, Sequence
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
    witness: dict[str, Any] | None = None  # the settings of one run that was scored
    scores: dict[str, float] = {}  # by the fingerprint of a run's settings  # noqa: RUF012


def stored_record(folder: Path, wanted: Record, outputs: Sequence[str]) -> Record:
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
    return stored if stored.scores else wanted


class Scorer:
    def __init__(self, folder: Path, record: Record, workers: Workers, settings: Settings) -> None:
        self._path, self._workers = folder / TUNING_FILE, workers
        self._record, self._scores = record, dict(record.scores)
        self._registered = registered_for([settings.to_json()])
        self._check_code(CodeVersion.of(settings))

    def _check_code(self, now: CodeVersion) -> None:
        witness = self._record.witness
        if witness and (edited := now.edited_since(CodeVersion(**self._record.code))):
            before = self._scores.pop(fingerprint(witness))
            if self._made([witness], lambda *_: None) != [before]:
                raise InputError(
                    f"The {' and the '.join(edited)} changed since the tuning in "
                    f"{self._path.parent} began, and now gives other results. Choose another "
                    "folder, or undo the change."
                )
            self._scores[fingerprint(witness)] = before
        self._record = self._record.replace(code=now.model_dump())

    def scores(self, runs: Sequence[Settings], on_run: Callable[[], None]) -> list[float | Failed]:
        def keep(settings: dict[str, Any], score: float) -> None:
            self._scores[fingerprint(settings)] = score
            self._record = self._record.replace(
                witness=self._record.witness or settings, scores=self._scores
            )
            files.write_atomically(self._path, files.document("tuning", self._record.model_dump()))
            on_run()

        return self._made([run.to_json() for run in runs], keep)

    def _made(
        self, runs: list[dict[str, Any]], keep: Callable[[dict[str, Any], float], None]
    ) -> list[float | Failed]:
        by_key = {fingerprint(run): run for run in runs}
        found: dict[str, Any] = {key: self._scores[key] for key in by_key if key in self._scores}
        waiting = deque(key for key in by_key if key not in found)
        under_way: dict[Future[Any], str] = {}
        while waiting or under_way:
            while waiting and len(under_way) < self._workers.capacity():
                segment = Segment(by_key[waiting[0]], None, self._registered)
                under_way[self._workers.start(_score_runs, [segment])] = waiting.popleft()
            for future in wait(under_way, return_when=FIRST_COMPLETED).done:
                key, outcomes = under_way.pop(future), self._workers.collect(future)
                found[key] = Failed(outcomes.reason) if isinstance(outcomes, Lost) else outcomes[0]
                if isinstance(found[key], float):
                    keep(by_key[key], found[key])
        return [found[fingerprint(run)] for run in runs]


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
