"""Helpers that several test files use."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent
PENDULUMS, TMAZE = "evolvarium/CoupledPendulums-v0", "evolvarium/TMaze-v0"


def python(*arguments, **options):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300, **options)


def with_frequent_checkpoints(folder):
    """An environment for new Pythons, in which even a short run can be stopped midway."""
    folder.mkdir()
    (folder / "sitecustomize.py").write_text(
        "from evolvarium.experiments import segment\n"
        "from evolvarium.training import train\n"
        "segment.SEGMENT_SECONDS = train.CHECKPOINT_SECONDS = 0.1\n"
    )
    return os.environ | {"PYTHONPATH": str(folder)}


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
