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

    One version made them all, so the first stands for the others. After an edit it is made again
    in full, which costs no more than starting over. Without one only its first generation is, for
    changes that lie outside the code, as in a file of data.
    """
    folder = runs[0]
    then = folder.code()
    if not (folder.holds_work and (then or now.parts or _has_unsigned_checkpoint(folder))):
        return
    history, settings = folder.history_so_far(), Settings.from_json(folder.settings())
    edited = now.edited_since(then) if then else []
    is_comparable = then is None or then.machine == now.machine  # release 0.1.0 noted none
    if edited:
        result = folder.result() if folder.is_finished else None
        seconds = (result or folder.checkpoint_state()).get("seconds", 0)
        if seconds > SECONDS_WORTH_A_WORD:
            warnings.warn(
                f"The {' and the '.join(edited)} changed, so the run in {folder.path} is made "
                f"again to see whether that matters. It takes up to {seconds:,.0f} s.",
                stacklevel=2,
            )
        if not _is_made_again(settings, history, result, simulator):
            raise InputError(_refusal(folder, f"The {' and the '.join(edited)} changed"))
    elif history and is_comparable and _begins_otherwise(settings, history, simulator):
        if not now.parts:
            checkpoint = folder.path / CHECKPOINT_FILE
            raise InputError(f"{checkpoint} belongs to another run. Delete it to start over.")
        parts = " or the ".join(now.parts)
        raise InputError(_refusal(folder, f"The {parts}, or something that it reads, changed"))
    if edited or then is None:
        with contextlib.suppress(OSError):  # a folder that is read-only can still be loaded
            for run in runs:
                run.save_code(now)


def _begins_otherwise(settings: Settings, history: History, simulator: Simulator) -> bool:
    if _is_made_again(settings, history.first(1), None, simulator):
        return False
    # A part that draws unseeded numbers never makes a run twice, so a difference says nothing.
    training = Training(settings, simulator)
    training.advance()
    return _is_made_again(settings, training.history, None, simulator)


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
