"""Making a stored run again, to see whether today's code may go on with it."""

import contextlib
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from evolvarium.core.errors import InputError
from evolvarium.simulation.rollout import Simulator
from evolvarium.training.code_version import CodeVersion
from evolvarium.training.history import History
from evolvarium.training.run import Training
from evolvarium.training.run_folder import CHECKPOINT_FILE, RunFolder
from evolvarium.training.settings import Settings

SECONDS_WORTH_A_WORD = 10


def check_same_behaviour(runs: Sequence[RunFolder], now: CodeVersion, simulator: Simulator) -> None:
    """Raise InputError if a user's part would no longer make these runs, and else note its version.

    One version made them all. After an edit each is made again in full, which costs no more than
    starting over. Without one only the first's first generation is, for changes that lie outside
    the code, as in a file of data.
    """
    folder = runs[0]
    then = folder.code()
    if not (folder.holds_work and (then or now.parts or _has_unsigned_checkpoint(folder))):
        return
    if edited := now.edited_since(then) if then else []:
        _check_made_again(runs, f"The {' and the '.join(edited)} changed", simulator)
    elif then is None or then.machine == now.machine:  # release 0.1.0 noted none
        _check_beginning(folder, now, simulator)
    if edited or then is None:
        with contextlib.suppress(OSError):  # a folder that is read-only can still be loaded
            for run in runs:
                run.save_code(now)


def _check_made_again(runs: Sequence[RunFolder], cause: str, simulator: Simulator) -> None:
    results = [run.result() if run.is_finished else None for run in runs]
    stored = (result or run.checkpoint_state() for run, result in zip(runs, results, strict=True))
    if (seconds := sum(each.get("seconds", 0) for each in stored)) > SECONDS_WORTH_A_WORD:
        warnings.warn(
            f"{cause}, so what is stored is made again to see whether that matters. It takes up "
            f"to {seconds:,.0f} s.",
            stacklevel=3,
        )
    for run, result in zip(runs, results, strict=True):
        settings = Settings.from_json(run.settings())
        if not _is_made_again(settings, run.history_so_far(), result, simulator):
            raise InputError(_refusal(run, cause))


def _check_beginning(folder: RunFolder, now: CodeVersion, simulator: Simulator) -> None:
    settings = Settings.from_json(folder.settings())
    if _is_made_again(settings, folder.history_so_far().first(1), None, simulator):
        return
    # A part that draws unseeded numbers never makes a run twice, so a difference says nothing.
    training = Training(settings, simulator)
    training.advance()
    if not _is_made_again(settings, training.history, None, simulator):
        return
    if not now.parts:
        checkpoint = folder.path / CHECKPOINT_FILE
        raise InputError(f"{checkpoint} belongs to another run. Delete it to start over.")
    parts = " or the ".join(now.parts)
    raise InputError(_refusal(folder, f"The {parts}, or something that it reads, changed"))


def _has_unsigned_checkpoint(folder: RunFolder) -> bool:
    state = {} if folder.is_finished else folder.checkpoint_state()
    return bool(state) and "settings" not in state


def _refusal(folder: RunFolder, cause: str) -> str:
    return (
        f"{cause} since the run in {folder.path} was made, and now gives other results. "
        "Choose another folder, or undo the change to go on in this one."
    )


def _is_made_again(
    settings: Settings, history: History, result: dict[str, Any] | None, simulator: Simulator
) -> bool:
    training = Training(settings, simulator)
    for row in history:
        training.advance()
        if not _agree(row, training.history[-1]):
            return False
    if result is None:
        return True
    run = training.finish()
    scores = {"fitness": run.fitness, "held_out": run.held_out}
    return _agree(result, scores) and _agree(result["metrics"], run.metrics)


def _agree(stored: dict[str, Any], found: dict[str, float]) -> bool:
    """A metric that was added or dropped changes no result."""
    shared = stored.keys() & found.keys()
    return all(
        stored[key] == found[key] or np.isnan([stored[key], found[key]]).all() for key in shared
    )
