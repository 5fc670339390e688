"""`train`: from a method and a task to a champion."""

import contextlib
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from evolvarium.core.errors import InputError
from evolvarium.core.notebook import NotebookBar
from evolvarium.core.options import refuse_idle
from evolvarium.core.task import Task
from evolvarium.simulation.conditions import Condition
from evolvarium.simulation.gpu import open_simulator
from evolvarium.simulation.rollout import Simulator
from evolvarium.training.champion import CHAMPION_FILE, Location, TrainedPolicy
from evolvarium.training.code_version import CodeVersion
from evolvarium.training.evolutionary import EvolutionaryMethod
from evolvarium.training.lock import locked
from evolvarium.training.method import Method
from evolvarium.training.replay import check_same_behaviour
from evolvarium.training.request import requested
from evolvarium.training.result import Run, RunSoFar
from evolvarium.training.run import Training, checkpoint_at_champion
from evolvarium.training.run_files import RunFiles
from evolvarium.training.run_folder import RunFolder
from evolvarium.training.settings import Settings

Observer = Callable[[RunSoFar], None]

CHECKPOINT_SECONDS = 1.0
CHECKPOINT_SHARE = 0.02  # of a run's time, at most


def train(
    method: str | Method,
    task: str | Task,
    *,
    seed: int = 0,
    conditions: Sequence[Condition] | None = None,
    start_from: TrainedPolicy | Location | None = None,
    workers: int | None = 1,
    device: str = "cpu",
    out: Location | None = None,
    on_generation: Observer | None = None,
    **options: Any,
) -> Run:
    """Train a policy.

    Args:
        method: a registered name, such as "ahhs", or a method.
        task: a registered name, a Gymnasium id, or a task.
        seed: the same seed gives the same run.
        conditions: tables of task options. The policy is trained and scored on their mean.
        start_from: a policy of this method, or its file, for any task with the same body.
        workers: cores to use, or None for all. It never changes a result.
        device: "cpu" or "cuda".
        out: a folder that keeps the run. The same call resumes it, or returns it if it is
            finished, and a larger budget continues it.
        on_generation: called with a `RunSoFar` after each generation.
        **options: the task's (`n_agents`), the method's (`population`), the budget
            (`generations`, `evaluations` or `steps`), and a `target` score at which to stop.

    Returns:
        The finished run.

    Raises:
        InputError: an option is wrong or would have no effect, or `out` holds another run. Any
            error that ends a run has the best policy so far as its `champion`.
    """
    given = {key: value for key, value in options.items() if value is not None}
    is_old = out is not None and RunFolder(Path(out).expanduser()).began_in_0_1
    settings, idle = requested(method, task, seed, given, conditions, start_from, is_old)
    refuse_idle(idle)
    return train_with(settings, workers, device, out, on_generation)


def train_with(
    settings: Settings,
    workers: int | None,
    device: str,
    out: Location | None,
    on_generation: Observer | None,
) -> Run:
    with open_simulator(device, workers) as simulator, _explaining_lack_of_memory():
        if out is None:
            return _carry_out(Training(settings, simulator), on_generation, None)
        folder, wanted = RunFolder(Path(out).expanduser()), settings.to_json()
        folder.check_free_for(wanted)
        code = CodeVersion.of(settings)
        check_same_behaviour([folder], code, simulator)
        if folder.is_finished and folder.is_set_to(wanted):  # without the lock: it may be read-only
            return folder.load_run()
        with locked(folder.path):
            _make_room(folder, settings, code, simulator)
            folder.claim(wanted, code)
            training = Training(settings, simulator, folder.checkpoint())
            return _carry_out(training, on_generation, folder)


def _make_room(
    folder: RunFolder, settings: Settings, code: CodeVersion, simulator: Simulator
) -> None:
    """For a budget other than the one that the folder's run had."""
    folder.check_free_for(settings.to_json())
    if folder.is_set_to(settings.to_json()) or not (history := folder.history_so_far()):
        return
    if any(settings.progress_at(row) >= 1 for row in history[:-1]):
        last = history[-1]
        raise InputError(
            f"{folder.path} already holds a longer run, of {len(history):,} generations, "
            f"{last['evaluations']:,} evaluations and {last['steps']:,} steps, whose best is "
            f"{last['best_so_far']:.4g}. Ask for more, or choose another folder."
        )
    # Evolution without a checkpoint is made again from its seed, so that it ends as if unbroken.
    if folder.is_finished and not isinstance(settings.method, EvolutionaryMethod):
        state = folder.checkpoint_state()
        if state.get("trainer") is None and Training(settings, simulator).can_start_from_a_policy:
            folder.save_checkpoint(checkpoint_at_champion(folder.load_run()))
            folder.save_code(code.replace(machine=None))


@contextlib.contextmanager
def _explaining_lack_of_memory() -> Iterator[None]:
    try:
        yield
    except MemoryError as error:
        raise InputError(
            f"These settings need more memory than there is: {str(error).rstrip('.')}. "
            "Make the population or the genome smaller."
        ) from None


def _carry_out(training: Training, on_generation: Observer | None, folder: RunFolder | None) -> Run:
    due = time.monotonic() + CHECKPOINT_SECONDS
    bar = NotebookBar(f"{training.settings.method.name} on {training.settings.task.name}")
    with _keeping_the_champion(training, folder):
        while training.progress < 1:
            training.advance()
            # The last one stays, for a larger budget to go on from.
            if folder and ((started := time.monotonic()) >= due or training.progress >= 1):
                if content := training.checkpoint():
                    folder.save_checkpoint(content)
                now = time.monotonic()
                due = now + max(CHECKPOINT_SECONDS, (now - started) / CHECKPOINT_SHARE)
            if bar.is_due(training.progress):
                bar.show(training.progress, training.so_far().status)
            if on_generation:
                on_generation(training.so_far())
        run = training.finish()
    if folder:
        folder.save_run(RunFiles.of(run))
    return run


@contextlib.contextmanager
def _keeping_the_champion(training: Training, folder: RunFolder | None) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        with contextlib.suppress(Exception):  # there may be none yet, or no room for it
            champion = vars(error)["champion"] = training.champion()
            if folder:
                folder.save_unfinished(RunFiles.of_unfinished(champion, training.history))
            place = folder.path / CHAMPION_FILE if folder else "this error's `champion`"
            error.add_note(f"The best policy so far is in {place}.")
        raise
