"""The scheduler, with stand-ins for the processes that feed a GPU."""

import pytest
from inline_workers import Inline

from evolvarium.experiments.experiment_file import make_plan
from evolvarium.experiments.folder import ExperimentFolder
from evolvarium.experiments.results import Results
from evolvarium.experiments.scheduler import Queue, Scheduler
from evolvarium.experiments.segment import Paused, outcome_of, run_segments
from evolvarium.simulation.rollout import Simulator
from evolvarium.training.run import Training

PLAN = make_plan({"task": "pendulums", "methods": "ahhs", "replicates": 3, "generations": 2})


def one_generation(settings, simulator, checkpoint):
    training = Training(settings, simulator, checkpoint)
    training.advance()
    return Paused(training.checkpoint(), training.progress)


def together(segments):
    return [outcome_of(one_generation, segment, Simulator()) for segment in segments]


def scheduled(path, queues):
    folder = ExperimentFolder(path)
    Scheduler(PLAN, folder, queues).run(None)
    return Results.read(PLAN, folder)


@pytest.mark.parametrize("losses", [0, 1, 2])
def test_a_lost_cohort_is_tried_again_and_its_runs_are_scored_one_by_one(losses, tmp_path):
    gpu, cpu = Inline(losses), Inline()
    queues = [Queue(gpu, together, iter([list(PLAN.runs())])), Queue(cpu, run_segments, iter([]))]
    results = scheduled(tmp_path / "together", queues)
    if losses == 2:
        assert [*results.failures.values()] == ["No GPU. It was tried 2 times."] * 3
        return
    assert (gpu.groups, cpu.groups) == ([3] * (2 + losses), [1] * 3)
    alone = scheduled(
        tmp_path / "alone", [Queue(cpu, run_segments, ([run] for run in PLAN.runs()))]
    )
    assert [row["held_out"] for row in results.rows] == [row["held_out"] for row in alone.rows]
