"""What the files of a run's result hold."""

import contextlib
import hashlib
import json
import math
import platform
from functools import cache
from importlib import metadata
from typing import Any, NamedTuple, Self

import numpy as np
from pydantic import ConfigDict

from evolvarium import __version__
from evolvarium.core.options import Options
from evolvarium.training import files
from evolvarium.training.champion import TrainedPolicy
from evolvarium.training.history import History
from evolvarium.training.result import Run

SCORES = ("best_so_far", "best_fitness", "mean_fitness")
NOTES = ("versions", "run")  # in a result, beside a `Run`'s figures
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


class StoredResult(Options):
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
    run: dict[str, Any] | None = None  # see `marks_of`; release 0.1.0 stored none


def marks_of(seed: int, genome: Any, history: History) -> dict[str, Any]:
    """What ties a result to its other files, also once a spreadsheet has saved the history."""
    as_read = json.loads(json.dumps(genome))  # whose keys are text, and so sort otherwise
    return {
        "seed": seed,
        "genome": hashlib.sha256(json.dumps(as_read, sort_keys=True).encode()).hexdigest(),
        "history": float(
            np.nansum(np.abs([history[name] for name in history.columns if name in SCORES]))
        ),
    }


def with_metrics(figures: dict[str, Any], missing: float | None) -> dict[str, Any]:
    metrics = {
        name: value if value is not None and math.isfinite(value) else missing
        for name, value in figures["metrics"].items()
    }
    conditions = [with_metrics(each, missing) for each in figures.get("by_condition", ())]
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
        figures = {
            name: getattr(run, name) for name in StoredResult.model_fields if name not in NOTES
        }
        result = with_metrics(figures, None) | {
            "versions": versions(),
            "run": marks_of(run.settings.seed, run.champion.genome, run.history),
        }
        return cls(run.champion.to_text(), run.history.to_csv(), files.document("result", result))
