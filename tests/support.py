"""Helpers that several test files use."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent
PENDULUMS, TMAZE = "evolvarium/CoupledPendulums-v0", "evolvarium/TMaze-v0"


def python(*arguments, **options):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300, **options)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def outcome(run):
    return (
        run.history,
        run.champion.genome,
        run.fitness,
        run.held_out,
        run.steps,
        run.simulated_steps,
    )


def play(env, policy, **reset):
    """The last info of one episode."""
    observation, info = env.reset(**reset)
    policy.reset()
    ended = False
    while not ended:
        observation, _, terminated, truncated, info = env.step(policy.act(observation))
        ended = terminated or truncated
    return info
