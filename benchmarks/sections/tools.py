"""What the sections share."""

import gc
import os
import time

import evolvarium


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


def table(title, *columns):
    print(f"\n### {title}\n")
    row(*columns)
    print("|---" * len(columns) + "|")


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def millions(rate):
    return f"{rate / 1e6:.3g}"
