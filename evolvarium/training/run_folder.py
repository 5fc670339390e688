"""A run's folder: its settings first, checkpoints while it runs, and its result last."""

import math
from pathlib import Path
from typing import Any

from evolvarium.core.errors import InputError
from evolvarium.core.search import State
from evolvarium.training import files
from evolvarium.training.champion import CHAMPION_FILE, load
from evolvarium.training.code_version import CodeVersion
from evolvarium.training.history import History
from evolvarium.training.result import Run
from evolvarium.training.run_files import NOTES, RunFiles, StoredResult, marks_of, with_metrics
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
DELETE_IT = "Delete it to start the run over."


def remove_leftovers(folder: Path) -> None:
    """Of writes that a kill cut short."""
    for leftover in folder.glob(files.TEMPORARY_FILES):
        leftover.unlink()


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
            return with_metrics(StoredResult(**stored).model_dump(), math.nan)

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
            found = marks_of(champion["seed"], champion.pop("genome"), history)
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
