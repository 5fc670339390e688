"""A cohort: runs that are so alike that their episodes share each launch on a GPU."""

import itertools
import math
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np

from evolvarium.experiments.plan import PlannedRun
from evolvarium.experiments.segment import (
    Outcome,
    Segment,
    advance_segment,
    outcome_of,
    register_once,
)
from evolvarium.kernels.policy import PolicyBatch
from evolvarium.simulation.gpu.frame import blank_frame, gpu_share
from evolvarium.simulation.gpu.simulator import GpuSimulator
from evolvarium.training.evolutionary import EncodedMethod
from evolvarium.training.settings import Settings

MOST_RUNS, MOST_EPISODES = 64, 40_000  # in a cohort, and in one of its generations


class Cohort(NamedTuple):
    runs: list[PlannedRun]
    frame_bytes: int


class _Kind(NamedTuple):
    task: str
    architecture: object
    frame_bytes: int
    episodes: int


def cohorts(runs: list[PlannedRun]) -> list[Cohort]:
    """Of the runs that suit a GPU."""
    kinds = {key: _kind(run) for key, run in {run.cell.key: run for run in runs}.items()}
    alike: dict[_Kind, list[PlannedRun]] = {}
    for run in sorted(runs, key=lambda run: run.cell.key):
        if kind := kinds[run.cell.key]:
            alike.setdefault(kind, []).append(run)
    found = []
    for kind, members in alike.items():
        most = min(MOST_RUNS, max(MOST_EPISODES // kind.episodes, 1))
        cuts = np.linspace(0, len(members), math.ceil(len(members) / most) + 1).round().astype(int)
        found += [Cohort(members[a:b], kind.frame_bytes) for a, b in itertools.pairwise(cuts)]
    return found


def _kind(run: PlannedRun) -> _Kind | None:
    settings = Settings.from_json(run.settings)
    method, task = settings.method, settings.task
    if not (isinstance(method, EncodedMethod) and task.kernel):
        return None
    encoding = method.decoder(task)
    batch = encoding.decode(encoding.random(1, np.random.default_rng(0)))
    if not isinstance(batch, PolicyBatch):
        return None
    architecture, fits = gpu_share(batch, task)
    if not fits.any():
        return None
    shared = PolicyBatch(architecture, batch.parameters)
    size = max(blank_frame(each, shared).size for each in settings.tasks)
    options = str([each.model_dump_json() for each in settings.tasks])
    return _Kind(options, architecture, size, method.population * len(task.trials))


def run_together(segments: list[Segment]) -> list[Outcome]:
    """Each on a thread of its own."""

    def run(segment: Segment) -> Outcome:
        try:
            return outcome_of(partial(advance_segment, on_gpu=True), segment, gpu)
        finally:
            gpu.leave()

    register_once(segments[0].registered)
    with GpuSimulator(members=len(segments)) as gpu, ThreadPoolExecutor(len(segments)) as threads:
        return list(threads.map(run, segments))
