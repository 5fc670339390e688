"""`train`: from a method and a task to a champion."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from evolvarium.core.task import Task
from evolvarium.simulation.gpu import open_simulator
from evolvarium.training.champion import Location
from evolvarium.training.method import Method
from evolvarium.training.run import Run, Training
from evolvarium.training.run_folder import RunFiles, RunFolder, locked
from evolvarium.training.settings import Settings

Observer = Callable[[Training], None]

CHECKPOINT_SECONDS = 1.0
CHECKPOINT_SHARE = 0.02  # of a run's time, at most


def train(
    method: str | Method,
    task: str | Task,
    *,
    seed: int = 0,
    workers: int | None = 1,
    device: str = "cpu",
    out: Location | None = None,
    on_generation: Observer | None = None,
    **options: Any,
) -> Run:
    """Train a policy.

    `options` are the task's (`n_agents`), the method's (`population`) and the budget
    (`generations`, `evaluations` or `steps`). `workers=None` uses all cores. With `out`, the run
    is kept in that folder, and the same call resumes it, or returns it if it is finished.
    """
    given = {key: value for key, value in options.items() if value is not None}
    settings = Settings.resolve(method, task, seed, **given)
    return train_with(settings, workers, device, out, on_generation)


def train_with(
    settings: Settings,
    workers: int | None,
    device: str,
    out: Location | None,
    on_generation: Observer | None,
) -> Run:
    with open_simulator(device, workers) as simulator:
        if out is None:
            return _carry_out(Training(settings, simulator), on_generation, None)
        folder = RunFolder(Path(out).expanduser())
        folder.check_free_for(settings.to_json())
        with locked(folder.path):
            folder.claim(settings.to_json())
            if folder.is_finished:
                return folder.load_run()
            run = _carry_out(
                Training(settings, simulator, folder.checkpoint()), on_generation, folder
            )
            folder.save_run(RunFiles.of(run))
            return run


def _carry_out(training: Training, on_generation: Observer | None, folder: RunFolder | None) -> Run:
    due = time.monotonic() + CHECKPOINT_SECONDS
    while training.progress < 1:
        training.advance()
        if folder and (started := time.monotonic()) >= due and (content := training.checkpoint()):
            folder.save_checkpoint(content)
            now = time.monotonic()
            due = now + max(CHECKPOINT_SECONDS, (now - started) / CHECKPOINT_SHARE)
        if on_generation:
            on_generation(training)
    return training.finish()
