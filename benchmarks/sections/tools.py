"""What the sections share."""

import dataclasses
import gc
import itertools
import os
import time
import timeit

import numpy as np

import evolvarium
from evolvarium.simulation.rollout import Simulator
from evolvarium.training.run import Training
from evolvarium.training.settings import Settings

TURN_SECONDS = 0.1


def use_one_core():
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])


def seconds(work, repeats=5):
    """The shortest of several timings, after one to warm up."""
    timings = []
    for _ in range(repeats + 1):
        started = time.perf_counter()
        work()
        timings.append(time.perf_counter() - started)
    return min(timings[1:])


def warm_runs(method, task, seeds=1, **options):
    brief = {"steps": 1, "generations": None} if "steps" in options else {"generations": 2}
    evolvarium.train(method, task, **options | brief | {"episode_steps": 5})
    gc.collect()  # or a short run may pay for what the last one left
    return [evolvarium.train(method, task, seed=seed, **options) for seed in range(seeds)]


def training_rate(runs):
    """Simulated agent-steps a second of whole runs, less the T-maze's final scoring on pymunk."""
    task = runs[0].settings.task
    spent = sum(run.seconds - (run.engine == "pymunk") * run.scoring_seconds for run in runs)
    return sum(run.simulated_steps for run in runs) * task.n_agents / spent


def resolved(method, task, **options):
    return Settings.resolve(method, task, **options)


def rates_in_turns(method, task, variants, seeds=3, between=lambda: None):
    """`training_rate` for each dict of options, which may name another method.

    Runs take turns, since a core's clock drifts.
    """
    variants = [{"method": method, "task": task} | options for options in variants]
    finished = [[] for _ in variants]
    for options in variants:
        warm_runs(seeds=0, **options)
    for seed in range(seeds):
        runs = [Training(resolved(seed=seed, **options), Simulator()) for options in variants]
        spent = [0.0] * len(runs)
        while unfinished := [at for at, run in enumerate(runs) if run.progress < 1]:
            at = min(unfinished, key=lambda at: runs[at].progress)
            started = time.perf_counter()
            runs[at].advance_for(TURN_SECONDS)
            spent[at] += time.perf_counter() - started
            between()
        for at, run in enumerate(map(Training.finish, runs)):
            finished[at].append(dataclasses.replace(run, seconds=spent[at] + run.scoring_seconds))
    return np.array([training_rate(own) for own in finished])


def beside_training(trials, method, task, seeds=3, **options):
    """The runs' rate, and each trial's seconds. After each turn of the runs, one is timed."""
    timings = [[] for _ in trials]
    turns = itertools.cycle(zip(trials, timings, strict=True))

    def time_next_trial():
        trial, spent = next(turns)
        spent.append(timeit.timeit(trial, number=1))

    (rate,) = rates_in_turns(method, task, [options], seeds, time_next_trial)
    return rate, timings


def table(title, *columns):
    print(f"\n### {title}\n")
    row(*columns)
    print("|---" * len(columns) + "|")


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def millions(rate):
    return f"{rate / 1e6:.3g}"
