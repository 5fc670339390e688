"""How long PPO takes to balance one pole from any start, with its defaults and those of 0.1.0."""

import contextlib
import math
import statistics
import time

from sections.tools import row, table, use_one_core

import evolvarium
from evolvarium.methods.reinforcement import Ppo

GOAL, SEEDS = 0.9, range(5)
PATIENCE = 4  # times the present median, after which a run with the old defaults is given up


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
        if seconds < math.inf or spent > patience:
            raise OverError
        started = time.process_time() - spent

    with contextlib.suppress(OverError):
        evolvarium.train("ppo", "pendulums", n_agents=1, seed=seed, on_generation=look, **options)
    return seconds


def shown(seconds):
    return f"{seconds:.0f}" if seconds < math.inf else "longer"


def main():
    use_one_core()
    evolvarium.train("ppo", "pendulums", n_agents=1, steps=1000)
    table(f"PPO's seconds to {GOAL} held out, one cart", "defaults", "by seed", "median", "ratio")
    present = [seconds_to_goal(seed, {}, math.inf) for seed in SEEDS]
    usual = statistics.median(present)
    row("present", ", ".join(map(shown, present)), shown(usual), "1.0x")
    former = [seconds_to_goal(seed, Ppo.former_defaults(), PATIENCE * usual) for seed in SEEDS]
    median = statistics.median(former)
    ratio = f"{median / usual:.1f}x" if median < math.inf else f"over {PATIENCE}x"
    row("those of 0.1.0", ", ".join(map(shown, former)), shown(median), ratio)


main()
