"""Times Evolvarium beside its peers, in one run, and prints Markdown tables.

    python benchmarks/speed.py [SECTION ...]

Each section runs in a process of its own, on one core unless it is about more. Kernels are
compiled before the clock starts. Needs gcc, jax, envpool and the rl extra. The section "gpu"
needs a GPU and the cuda extra, and runs only when it is named.
"""

import subprocess
import sys
from pathlib import Path

SECTIONS = (
    "pendulums",
    "tmaze",
    "own",
    "interfaces",
    "plain",
    "harness",
    "methods",
    "sizes",
    "footprint",
    "experiments",
)

if __name__ == "__main__":
    for section in sys.argv[1:] or SECTIONS:
        if section not in (*SECTIONS, "gpu"):
            sys.exit(f"Unknown section '{section}'. Choose from: {', '.join(SECTIONS)}, gpu.")
        command = [sys.executable, "-m", f"sections.{section}"]
        subprocess.run(command, cwd=Path(__file__).parent, check=True)
