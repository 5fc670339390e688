"""How long PPO takes to balance one pole from any start, with its defaults and those of 0.1.0."""

import contextlib
import math
import statistics
import time

from sections.tools import row, table, use_one_core

import evolvarium
from evolvarium.methods.reinforcement import Ppo

GOAL, SEEDS = 0.9, range(5)
MOST_STEPS = 2_500_000  # after which a run counts as never


class OverError(Exception):
    pass


def seconds_to_goal(seed, options, patience):
    """Until the champion's held-out score reaches the goal, without the time to score it."""
    started, seconds = time.process_time(), math.inf

    def look(progress):
        nonlocal started, seconds
        spent = time.process_time() - started
        if evolvarium.evaluate(progress.champion, held_out=True).fitness[0] >= GOAL:
            seconds = spent
        if seconds < math.inf or spent > patience or progress.history[-1]["steps"] > MOST_STEPS:
            raise OverError
        started = time.process_time() - spent

    with contextlib.suppress(OverError):
        evolvarium.train("ppo", "pendulums", n_agents=1, seed=seed, on_generation=look, **options)
    return seconds


def main():
    use_one_core()
    defaults = {"present": {}, "those of 0.1.0": Ppo.former_defaults()}
    times = {name: [] for name in defaults}
    for options in defaults.values():
        evolvarium.train("ppo", "pendulums", n_agents=1, steps=1000, **options)
    for seed in SEEDS:
        for name, own in times.items():
            # A run that is slower than most of the others cannot change the median.
            patience = sorted(own + [math.inf] * len(SEEDS))[len(SEEDS) // 2]
            own.append(seconds_to_goal(seed, defaults[name], patience))
    table(f"PPO's time to {GOAL} held out, one cart", "defaults", "seconds", "median", "ratio")
    slower = statistics.median(times["those of 0.1.0"])
    for name, own in times.items():
        each = ", ".join(f"{seconds:.0f}" if seconds < math.inf else "longer" for seconds in own)
        row(name, each, f"{statistics.median(own):.0f}", f"{statistics.median(own) / slower:.2f}x")


main()
