"""A worker's job: one segment of a run, from a checkpoint to the next or to the result.

Segments carry all that they need and touch no file, so they run the same on any machine, a lost
worker costs only seconds, and the coordinator is the only writer.
"""

import time
import traceback
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any, NamedTuple

import cloudpickle

from evolvarium import __version__
from evolvarium.core.errors import InputError
from evolvarium.extending.plugins import Registered
from evolvarium.simulation.gpu.errors import DeviceError
from evolvarium.simulation.rollout import Simulator
from evolvarium.training.run import Training
from evolvarium.training.run_files import RunFiles
from evolvarium.training.settings import Settings

SEGMENT_SECONDS, GPU_SEGMENT_SECONDS = 3.0, 10.0
RESTORING_SHARE = 0.02  # of a segment's time, at most


class Segment(NamedTuple):
    settings: dict[str, Any]
    checkpoint: bytes | None
    registered: bytes  # the coordinator's `Registered`, pickled in memory
    version: str = __version__


class Paused(NamedTuple):
    checkpoint: bytes
    progress: float


class Failed(NamedTuple):
    reason: str
    details: str = ""
    so_far: RunFiles | None = None


Outcome = RunFiles | Paused | Failed | float  # a float is a run that was made only for its score
Work = Callable[[list[Segment]], list[Outcome]]


def run_segments(segments: list[Segment]) -> list[Outcome]:
    """On the CPU, one after another."""
    with Simulator() as simulator:
        return [outcome_of(advance_segment, segment, simulator) for segment in segments]


def outcome_of(
    advance: Callable[[Settings, Simulator, bytes | None], Outcome],
    segment: Segment,
    simulator: Simulator,
) -> Outcome:
    try:
        if segment.version != __version__:
            raise InputError(f"This worker has Evolvarium {__version__}, not {segment.version}.")
        register_once(segment.registered)
        return advance(Settings.from_json(segment.settings), simulator, segment.checkpoint)
    except DeviceError:  # no fault of this run's
        raise
    except (Exception, SystemExit) as error:  # a user's part can raise anything
        return _failure(error)


def _failure(error: BaseException, so_far: RunFiles | None = None) -> Failed:
    reason = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
    return Failed(reason, traceback.format_exc(), so_far)


def advance_segment(
    settings: Settings, simulator: Simulator, checkpoint: bytes | None, on_gpu: bool = False
) -> Outcome:
    """A run that has no checkpoint goes on to its end. On a GPU, others are left to be scored."""
    started = time.thread_time()
    training = Training(settings, simulator, checkpoint)
    restoring = time.thread_time() - started if checkpoint else 0
    seconds = GPU_SEGMENT_SECONDS if on_gpu else max(SEGMENT_SECONDS, restoring / RESTORING_SHARE)
    try:
        while training.progress < 1:
            training.advance_for(seconds)
            if (on_gpu or training.progress < 1) and (content := training.checkpoint()):
                return Paused(content, training.progress)
        return RunFiles.of(training.finish())
    except Exception as error:
        if isinstance(error, DeviceError) or training.best is None:
            raise
        return _failure(error, RunFiles.of_unfinished(training.champion(), training.history))


def registered_for(settings: Iterable[dict[str, Any]]) -> bytes:
    names = {
        str(name)
        for own in settings
        for name in (own["task"], own["method"], own["method_options"].get("search"))
    }
    return cloudpickle.dumps(Registered.now(sorted(names)))


@lru_cache(maxsize=1)  # a cluster's worker may go back to an earlier version of a part
def register_once(registered: bytes) -> None:
    cloudpickle.loads(registered).repeat()
