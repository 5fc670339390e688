"""A run's folder: its settings first, checkpoints while it runs, and its result last."""

import contextlib
import hashlib
import json
import math
import platform
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from pydantic import ConfigDict

from evolvarium import __version__
from evolvarium.core.errors import InputError
from evolvarium.core.options import Options
from evolvarium.core.search import State
from evolvarium.training import files
from evolvarium.training.champion import CHAMPION_FILE, TrainedPolicy, load
from evolvarium.training.code_version import CodeVersion
from evolvarium.training.history import History
from evolvarium.training.result import Run
from evolvarium.training.settings import difference_of_runs, in_full

SETTINGS_FILE = "settings.json"
CHECKPOINT_FILE = "checkpoint.npz"
HISTORY_FILE = "history.csv"
RESULT_FILE = "result.json"
CURVE_FILE = "learning-curve.png"
ERROR_FILE = "error.txt"
CODE_FILE = "code.json"
EXPERIMENT_FILE = "experiment.json"
OUTPUTS = (CHAMPION_FILE, CHECKPOINT_FILE, HISTORY_FILE, RESULT_FILE, CURVE_FILE, EXPERIMENT_FILE)
BEGINNING = "began_in_0_1"
SCORES = ("best_so_far", "best_fitness", "mean_fitness")
NOTES = ("versions", "run")  # in a result, beside a `Run`'s figures
DELETE_IT = "Delete it to start the run over."
LIBRARIES = (
    "numpy", "numba", "llvmlite", "gymnasium", "pymunk", "neat-python", "cma",
    "stable-baselines3", "sb3-contrib", "torch",
)  # fmt: skip


@cache
def versions() -> dict[str, str]:
    found = {"evolvarium": __version__, "python": platform.python_version()}
    for library in LIBRARIES:
        with contextlib.suppress(metadata.PackageNotFoundError):
            found[library] = metadata.version(library)
    return found


def remove_leftovers(folder: Path) -> None:
    """Of writes that a kill cut short."""
    for leftover in folder.glob(files.TEMPORARY_FILES):
        leftover.unlink()


class _Result(Options):
    """A `Run` less its champion and history. JSON has null for a metric that is NaN."""

    model_config = ConfigDict(extra="ignore")

    fitness: float
    held_out: float
    metrics: dict[str, float | None]
    engine: str
    evaluations: int
    steps: int
    simulated_steps: int
    seconds: float
    scoring_seconds: float
    by_condition: list[dict[str, Any]] = []  # noqa: RUF012
    target_reached: dict[str, int] | None = None
    versions: dict[str, str]
    run: dict[str, Any] | None = None  # see `_marks`; release 0.1.0 stored none


def _marks(seed: int, genome: Any, history: History) -> dict[str, Any]:
    """What ties a result to its other files, also once a spreadsheet has saved the history."""
    return {
        "seed": seed,
        "genome": hashlib.sha256(json.dumps(genome, sort_keys=True).encode()).hexdigest(),
        "history": float(
            np.nansum(np.abs([history[name] for name in history.columns if name in SCORES]))
        ),
    }


def _with_metrics(figures: dict[str, Any], missing: float | None) -> dict[str, Any]:
    metrics = {
        name: value if value is not None and math.isfinite(value) else missing
        for name, value in figures["metrics"].items()
    }
    conditions = [_with_metrics(each, missing) for each in figures.get("by_condition", ())]
    return figures | {"metrics": metrics} | ({"by_condition": conditions} if conditions else {})


class RunFiles(NamedTuple):
    """A run as the text of its files, which another machine can be sent."""

    champion: str
    history: str | None  # None if the first generation failed
    result: str | None = None  # None if the run failed

    @classmethod
    def of_unfinished(cls, champion: TrainedPolicy, history: History) -> Self:
        return cls(champion.to_text(), history.to_csv() if history else None)

    @classmethod
    def of(cls, run: Run) -> Self:
        figures = {name: getattr(run, name) for name in _Result.model_fields if name not in NOTES}
        result = _with_metrics(figures, None) | {
            "versions": versions(),
            "run": _marks(run.settings.seed, run.champion.genome, run.history),
        }
        return cls(run.champion.to_text(), run.history.to_csv(), files.document("result", result))


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def _has(self, name: str) -> bool:
        return (self.path / name).exists()

    def settings(self) -> dict[str, Any]:
        stored = files.read_document(self.path / SETTINGS_FILE, "settings")
        stored.pop(BEGINNING, None)
        return stored

    @property
    def began_in_0_1(self) -> bool:
        """Such a run keeps the meaning that its options had then."""
        if not (self._has(SETTINGS_FILE) and self.holds_work):
            return False
        return bool(files.read_document(self.path / SETTINGS_FILE, "settings").get(BEGINNING, True))

    @property
    def is_finished(self) -> bool:
        return all(map(self._has, (RESULT_FILE, CHAMPION_FILE, HISTORY_FILE)))

    @property
    def has_failed(self) -> bool:
        return self._has(ERROR_FILE)

    @property
    def holds_work(self) -> bool:
        """Settings alone are none: they may have been too large to begin with."""
        return any(map(self._has, OUTPUTS))

    def check_free_for(self, settings: dict[str, Any]) -> None:
        """Raise InputError unless the folder is free, or holds this run with some budget."""
        if self._has(SETTINGS_FILE):
            difference = difference_of_runs(self.settings(), settings)
            if difference and self.holds_work:
                raise InputError(
                    f"{self.path} already holds another run: {difference}. Choose another folder."
                )
        elif taken := next(filter(self._has, OUTPUTS), None):
            raise InputError(f"{self.path} already holds another {taken}. Choose another folder.")

    def is_set_to(self, settings: dict[str, Any]) -> bool:
        stored = self.settings() if self._has(SETTINGS_FILE) else {}
        return stored == settings or in_full(stored) == settings

    def claim(self, settings: dict[str, Any], code: CodeVersion) -> None:
        """Call this with the lock held."""
        self.check_free_for(settings)
        remove_leftovers(self.path)
        is_new = not self.holds_work
        if is_new or not self.is_set_to(settings):
            for name in (CURVE_FILE, RESULT_FILE):  # those of a smaller budget
                (self.path / name).unlink(missing_ok=True)
            text = files.document("settings", settings | {BEGINNING: self.began_in_0_1})
            files.write_atomically(self.path / SETTINGS_FILE, text)
        if is_new:
            self.save_code(code)

    def code(self) -> CodeVersion | None:
        """None if all parts are built in, or if release 0.1.0 made the folder."""
        if not self._has(CODE_FILE):
            return None
        stored = files.read_document(self.path / CODE_FILE, "code")
        with files.reading(self.path / CODE_FILE, "code"):
            return CodeVersion(**stored)

    def save_code(self, code: CodeVersion) -> None:
        if code.parts:
            files.write_atomically(self.path / CODE_FILE, files.document("code", code.model_dump()))
        else:
            (self.path / CODE_FILE).unlink(missing_ok=True)

    def checkpoint(self) -> bytes | None:
        return (self.path / CHECKPOINT_FILE).read_bytes() if self.checkpoint_state() else None

    def checkpoint_state(self) -> State:
        """Empty if there is none."""
        path = self.path / CHECKPOINT_FILE
        if not path.exists():
            return {}
        content = path.read_bytes()
        try:
            with files.reading(path, "checkpoint"):
                state = files.unpacked(content)
                state["history"] = History(**state["history"])
                self._check_is_own(state.get("settings"))
        except files.DamagedFileError as error:
            raise files.DamagedFileError(f"{error} {DELETE_IT}") from None
        return state

    def _check_is_own(self, settings: dict[str, Any] | None) -> None:
        if settings and (difference := difference_of_runs(settings, in_full(self.settings()))):
            raise InputError(f"it belongs to another run, since {difference}")

    def save_checkpoint(self, content: bytes) -> None:
        files.write_atomically(self.path / CHECKPOINT_FILE, content)

    def drop_checkpoint(self) -> None:
        (self.path / CHECKPOINT_FILE).unlink(missing_ok=True)

    def save_run(self, run: RunFiles) -> None:
        for name, text in zip((CHAMPION_FILE, HISTORY_FILE, RESULT_FILE), run, strict=True):
            if text is not None:
                files.write_atomically(self.path / name, text)
        if run.result is not None:
            (self.path / ERROR_FILE).unlink(missing_ok=True)

    def save_unfinished(self, run: RunFiles) -> None:
        """The best so far of a run that failed, unless an earlier try got further."""
        generations = (run.history or "").count("\n") - 1
        if not self._has(HISTORY_FILE) or len(self.history()) < generations:
            self.save_run(run)

    def result(self) -> dict[str, Any]:
        stored = files.read_document(self.path / RESULT_FILE, "result")
        with files.reading(self.path / RESULT_FILE, "result"):
            return _with_metrics(_Result(**stored).model_dump(), math.nan)

    def history(self) -> History:
        text = files.read_text(self.path / HISTORY_FILE, most_bytes=1 << 30)
        with files.reading(self.path / HISTORY_FILE, "history"):
            return History.from_csv(text)

    def history_so_far(self) -> History:
        """The longest that is stored."""
        saved = self.history() if self._has(HISTORY_FILE) else History()
        return max(saved, self.checkpoint_state().get("history", saved), key=len)

    def check_finished(self) -> None:
        """Raise DamagedFileError unless its files are whole, and all of one run. Runs no part."""
        result, history = self.result(), self.history()
        champion = files.read_document(self.path / CHAMPION_FILE, "policy")
        with files.reading(self.path / CHAMPION_FILE, "policy"):
            found = _marks(champion["seed"], champion.pop("genome"), history)
            del champion["evolvarium"]
            if champion != self.settings():
                self._check_is_own(champion)
        with files.reading(self.path / RESULT_FILE, "result"):
            marks = result["run"] or found
            if (marks["seed"], marks["genome"]) != (found["seed"], found["genome"]):
                raise InputError(f"it is not that of {CHAMPION_FILE}")
            is_alike = math.isclose(marks["history"], found["history"], rel_tol=1e-6)
        with files.reading(self.path / HISTORY_FILE, "history"):
            if not is_alike or any(
                history[-1][key] != result[key] for key in ("evaluations", "steps")
            ):
                raise InputError(f"it is not that of {RESULT_FILE}")

    def load_run(self) -> Run:
        try:
            self.check_finished()
        except files.DamagedFileError as error:
            raise InputError(f"{error} Delete it to have it made again.") from None
        result = {key: value for key, value in self.result().items() if key not in NOTES}
        return Run(load(self.path), self.history(), **result)
