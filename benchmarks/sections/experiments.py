"""What `compare` adds to its runs, and how it scales with workers and with size."""

import json
import subprocess
import sys
import tempfile

from sections.tools import row, table

MEASURE = """
import evolvarium, json, resource, sys, time
started, ended = time.perf_counter(), []
results = evolvarium.compare(
    json.loads(sys.argv[1]), sys.argv[2], workers=int(sys.argv[3]),
    on_progress=lambda done: done.finished == done.total and ended.append(time.perf_counter()),
)
now, peak = time.perf_counter(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
print(now - started, now - ended[0], sum(row["seconds"] for row in results.rows), peak)
"""
USUAL = {"task": "pendulums", "methods": ["ahhs"], "n_agents": [1, 2, 3, 4, 5], "replicates": 30}
SHORT = {"task": "pendulums", "methods": ["ahhs", "fourier"], "generations": 5, "population": 20}


def measure(experiment, workers):
    """Seconds in all, for the report and inside runs; and the coordinator's peak megabytes."""
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-c", MEASURE, json.dumps(experiment), out, str(workers)]
        return map(float, subprocess.run(command, capture_output=True, check=True).stdout.split())


def main():
    measure(SHORT | {"replicates": 1}, 1)
    table(
        "150 AHHS runs at the paper's budget, 1 to 5 carts",
        "workers",
        "seconds",
        "of them, the report",
        "speed-up",
        "added to the runs' own time",
    )
    alone = None
    for workers in (1, 2):
        total, report, inside, _ = measure(USUAL, workers)
        alone = alone or total
        row(
            workers,
            f"{total:.1f}",
            f"{report:.1f}",
            f"{alone / total:.2f}x",
            f"{total * workers / inside - 1:.1%}",
        )

    table("Short runs on two workers", "runs", "ms a run, report included", "coordinator's MB")
    for runs in (300, 3000):
        total, _, _, peak = measure(SHORT | {"replicates": runs // 2}, 2)
        row(f"{runs:,}", f"{1000 * total / runs:.1f}", f"{peak:.0f}")


main()
