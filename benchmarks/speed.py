"""Times Evolvarium beside its peers, in one run, and prints Markdown tables.

    python benchmarks/speed.py [--avx2] [SECTION ...]

Each section runs in a process of its own, on one core unless it is about more. Kernels are
compiled before the clock starts. Needs gcc, jax, envpool and the rl extra. The section "gpu"
needs a GPU and the cuda extra, and runs only when it is named.

With --avx2, a processor that has AVX-512 runs the code that one without it would.
"""

import os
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
    "ppo",
    "sizes",
    "footprint",
    "experiments",
)
AVX2 = {
    "NUMBA_CPU_NAME": "haswell",  # the C loop follows it
    "NUMBA_CPU_FEATURES": "+avx2",
    "XLA_FLAGS": "--xla_cpu_max_isa=AVX2",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",  # as numpy 2.4 names them
    "OPENBLAS_CORETYPE": "Haswell",
    "ATEN_CPU_CAPABILITY": "avx2",
}

if __name__ == "__main__":
    if "--avx2" in sys.argv:
        sys.argv.remove("--avx2")
        os.environ.update(AVX2)
        print("\n## Compiled for AVX2", flush=True)
    for section in sys.argv[1:] or SECTIONS:
        if section not in (*SECTIONS, "gpu"):
            sys.exit(f"Unknown section '{section}'. Choose from: {', '.join(SECTIONS)}, gpu.")
        command = [sys.executable, "-m", f"sections.{section}"]
        subprocess.run(command, cwd=Path(__file__).parent, check=True)
