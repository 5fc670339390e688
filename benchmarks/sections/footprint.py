"""Start-up time and peak memory."""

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


def python(*arguments):
    return subprocess.run(
        [sys.executable, *arguments], capture_output=True, text=True, check=True
    ).stdout


def train_one_generation():
    with tempfile.TemporaryDirectory() as out:
        python("-m", "evolvarium", "train", "ahhs", "pendulums", "--generations", "1", "--out", out)


def main():
    use_one_core()
    table("Start-up", "", "seconds", "/ `import gymnasium`")
    peer = None
    for name, work in (
        ("`import gymnasium`", lambda: python("-c", "import gymnasium")),
        ("`import evolvarium`", lambda: python("-c", "import evolvarium")),
        ("`evolvarium train`, one generation, with its plot", train_one_generation),
    ):
        spent = seconds(work, 8)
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
