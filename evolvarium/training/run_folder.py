"""A run's folder: its settings first, checkpoints while it runs, and its result last."""

import contextlib
import dataclasses
import platform
from collections.abc import Iterator
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple, Self

import filelock

from evolvarium import __version__
from evolvarium.core.errors import InputError, brief
from evolvarium.training import files
from evolvarium.training.champion import CHAMPION_FILE, load
from evolvarium.training.history import History
from evolvarium.training.run import Run
from evolvarium.training.settings import in_full

SETTINGS_FILE = "settings.json"
CHECKPOINT_FILE = "checkpoint.npz"
HISTORY_FILE = "history.csv"
RESULT_FILE = "result.json"
CURVE_FILE = "learning-curve.png"
ERROR_FILE = "error.txt"
EXPERIMENT_FILE = "experiment.json"
OUTPUTS = (CHAMPION_FILE, CHECKPOINT_FILE, HISTORY_FILE, RESULT_FILE, CURVE_FILE, EXPERIMENT_FILE)
FIGURES = [
    field.name for field in dataclasses.fields(Run) if field.name not in ("champion", "history")
]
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


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other commands out. The system lifts the lock when the process dies."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, not a folder.")
    folder.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(folder / ".lock")
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise InputError(f"Another command is working in {folder}. Wait for it to end.") from None
    try:
        yield
    finally:
        lock.release()


def remove_leftovers(folder: Path) -> None:
    """Of writes that a kill cut short."""
    for leftover in folder.glob(files.TEMPORARY_FILES):
        leftover.unlink()


def first_difference(stored: dict[str, Any], wanted: dict[str, Any]) -> str | None:
    for key in stored | wanted:
        there, here = stored.get(key), wanted.get(key)
        if there != here:
            if isinstance(there, dict) and isinstance(here, dict):
                return first_difference(there, here)
            return f"{key} is {brief(there)} there, and {brief(here)} here"
    return None


class RunFiles(NamedTuple):
    """A finished run as the text of its files, which another machine can be sent."""

    champion: str
    history: str
    result: str

    @classmethod
    def of(cls, run: Run) -> Self:
        result = {name: getattr(run, name) for name in FIGURES} | {"versions": versions()}
        return cls(run.champion.to_text(), run.history.to_csv(), files.document("result", result))


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def check_free_for(self, settings: dict[str, Any]) -> None:
        """Raise InputError unless the folder is free, or holds this very run."""
        if (self.path / SETTINGS_FILE).exists():
            stored = files.read_document(self.path / SETTINGS_FILE, "settings")
            if difference := first_difference(in_full(stored), settings):
                raise InputError(
                    f"{self.path} already holds another run: {difference}. Choose another folder."
                )
        elif taken := [name for name in OUTPUTS if (self.path / name).exists()]:
            raise InputError(
                f"{self.path} already holds another {taken[0]}. Choose another folder."
            )

    def claim(self, settings: dict[str, Any]) -> None:
        """Call this with the lock held."""
        self.check_free_for(settings)
        remove_leftovers(self.path)
        if not (self.path / SETTINGS_FILE).exists():
            files.write_atomically(self.path / SETTINGS_FILE, files.document("settings", settings))

    def checkpoint(self) -> bytes | None:
        path = self.path / CHECKPOINT_FILE
        if not path.exists():
            return None
        content = path.read_bytes()
        try:
            with files.reading(path, "checkpoint"):
                files.unpacked(content)
        except InputError as error:
            raise InputError(f"{error} Delete it to start the run over.") from None
        return content

    def save_checkpoint(self, content: bytes) -> None:
        files.write_atomically(self.path / CHECKPOINT_FILE, content)

    @property
    def is_finished(self) -> bool:
        return all(
            (self.path / name).exists() for name in (RESULT_FILE, CHAMPION_FILE, HISTORY_FILE)
        )

    @property
    def holds_work(self) -> bool:
        """Whether the run was begun, and has not failed."""
        return (self.path / SETTINGS_FILE).exists() and not (self.path / ERROR_FILE).exists()

    def save_run(self, run: RunFiles) -> None:
        for name, text in zip((CHAMPION_FILE, HISTORY_FILE, RESULT_FILE), run, strict=True):
            files.write_atomically(self.path / name, text)
        for name in (CHECKPOINT_FILE, ERROR_FILE):
            (self.path / name).unlink(missing_ok=True)

    def result(self) -> dict[str, Any]:
        stored = files.read_document(self.path / RESULT_FILE, "result")
        with files.reading(self.path / RESULT_FILE, "result"):
            return {name: stored[name] for name in (*FIGURES, "versions")}

    def history(self) -> History:
        text = files.read_text(self.path / HISTORY_FILE, most_bytes=1 << 30)
        with files.reading(self.path / HISTORY_FILE, "history"):
            return History.from_csv(text)

    def load_run(self) -> Run:
        result = self.result()
        return Run(load(self.path), self.history(), **{name: result[name] for name in FIGURES})
