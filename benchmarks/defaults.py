"""Chooses methods' defaults, with the same effort for each. docs/methods.md says how.

python benchmarks/defaults.py [METHOD ...]
"""

import statistics
import sys
from pathlib import Path

import evolvarium
from evolvarium.benchmarking.ranges import with_value
from evolvarium.training.catalogue import METHODS

TUNED = ("ahhs", "direct-table", "fourier", "neat", "cma-mlp", "cma-experts", "ctrnn")
TRIALS, RUNS, EVALUATIONS = 80, 3, 20_000
SEEDS = range(2**62, 2**62 + RUNS)  # no tuning, experiment or benchmark has these
OTHER_TEAMS = (1, 5)
# A controller that cannot act scores 0 in the T-maze, and about 20 on CartPole.
OTHER_TASKS = {
    "tmaze": {"walls": "block", "steps": 1_200_000_000, "target": 250},
    "CartPole-v1": {"steps": 1_000_000, "target": 475},
}
ABLE_TO_ACT = 100
NOISE = 0.02  # of a mean fitness


def finalists(method):
    """The present defaults and the best trials, each with its confirmed score with 2 carts."""
    tuning = evolvarium.tune(
        method,
        "pendulums",
        out=Path("runs/defaults", method),
        trials=TRIALS,
        runs=RUNS,
        evaluations=EVALUATIONS,
    )
    yield {}, tuning.default_score
    for row in (row for row in tuning.rows if "confirmed" in row):
        options = {}
        for name in list(row)[list(row).index("confirmed") + 1 :]:
            options = with_value(options, METHODS[method](), name, row[name])
        yield options, row["confirmed"]


def runs(method, task, options):
    return [evolvarium.train(method, task, seed=seed, workers=None, **options) for seed in SEEDS]


def mean_fitness(method, carts, options):
    options = options | {"n_agents": carts, "evaluations": EVALUATIONS}
    return statistics.mean(run.fitness for run in runs(method, "pendulums", options))


def merit(method, options, with_two):
    """The mean over team sizes, or 0 if these options leave the method unable to act."""
    one, five = (mean_fitness(method, carts, options) for carts in OTHER_TEAMS)
    elsewhere = {
        task: statistics.median(run.held_out for run in runs(method, task, options | budget))
        for task, budget in OTHER_TASKS.items()
    }
    print(f"{method} {options}: {one:.3f} {with_two:.3f} {five:.3f} {elsewhere}", flush=True)
    return (one + with_two + five) / 3 if min(elsewhere.values()) >= ABLE_TO_ACT else 0


def choose(method):
    """The first that no other clearly beats: the present defaults, or the trials in order."""
    present, *trials = finalists(method)
    ranked = [present, *sorted(trials, key=lambda each: -each[1])]
    merits = [merit(method, *each) for each in ranked]
    good = (each for each, own in zip(ranked, merits, strict=True) if own > max(merits) - NOISE)
    return next(good)[0]


if __name__ == "__main__":
    for each in sys.argv[1:] or TUNED:
        print(f"{each}: {choose(each)}", flush=True)
