"""Start-up time and peak memory."""

import os
import subprocess
import sys
import tempfile

from sections.tools import row, seconds, table, use_one_core

PEAK = """
import evolvarium, resource, tempfile
with tempfile.TemporaryDirectory() as out:
    evolvarium.train({}, out=out)
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024)
"""


def python(*arguments, **variables):
    command = [sys.executable, *arguments]
    return subprocess.run(
        command, capture_output=True, text=True, check=True, env=os.environ | variables
    ).stdout


def train_one_generation(method="ahhs", task="pendulums", **variables):
    with tempfile.TemporaryDirectory() as out:
        arguments = "train", method, task, "--generations", "1", "--out", out
        python("-m", "evolvarium", *arguments, **variables)


def first_run(method, task):
    with tempfile.TemporaryDirectory() as cache:
        train_one_generation(method, task, NUMBA_CACHE_DIR=cache)


def main():
    use_one_core()
    table("Start-up", "", "seconds", "/ `import gymnasium`")
    peer = None
    for name, work, repeats in (
        ("`import gymnasium`", lambda: python("-c", "import gymnasium"), 8),
        ("`import evolvarium`", lambda: python("-c", "import evolvarium"), 8),
        ("`evolvarium train`, one generation, with its plot", train_one_generation, 8),
        (
            "the same with an empty cache, `ahhs pendulums`",
            lambda: first_run("ahhs", "pendulums"),
            2,
        ),
        ("the same for `modular-age tmaze`", lambda: first_run("modular-age", "tmaze"), 2),
    ):
        spent = seconds(work, repeats)
        peer = peer or spent
        row(name, f"{spent:.3f}", f"{spent / peer:.2f}x")

    table("Peak memory", "run", "generations", "MB")
    for method, task, generations in (
        ("ahhs", "pendulums", 200),
        ("ahhs", "pendulums", 5000),
        ("modular-age", "tmaze", 1000),
    ):
        peak = python("-c", PEAK.format(f"{method!r}, {task!r}, generations={generations}"))
        row(f"`{method} {task}`", f"{generations:,}", peak.strip())


main()
