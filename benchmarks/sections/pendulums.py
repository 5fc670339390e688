"""AHHS on the pendulums, beside the C and JAX loops on the same evolved controllers."""

import ctypes
import os
import subprocess
import tempfile
from functools import partial

import numpy as np
from sections.tools import beside_training, millions, row, table, use_one_core

import evolvarium
from evolvarium.controllers.hormones.tables import OFFSET, SLOPE, by_hormone


def c_loop():
    with tempfile.TemporaryDirectory() as folder:
        processor = os.environ.get("NUMBA_CPU_NAME", "native")  # the one that kernels are made for
        flags = ["-O3", f"-march={processor}", "-ffast-math", "-shared", "-fPIC"]
        subprocess.run(
            ["gcc", *flags, "peers/pendulums.c", "-lm", "-o", f"{folder}/peer.so"], check=True
        )
        function = ctypes.CDLL(f"{folder}/peer.so").evaluate
    array = np.ctypeslib.ndpointer(flags="C")
    function.argtypes, function.restype = (
        [array, array, ctypes.c_int, ctypes.c_int, array],
        ctypes.c_long,
    )
    return lambda tables, genes, carts: function(
        tables, genes, len(tables), carts, np.empty(len(tables))
    )


def jax_loop(tables, genes, carts):
    from peers.pendulums_jax import evaluate

    return int(evaluate(tables, genes, carts)[1].sum())


def evolved_controllers(run, count=100):
    """Mutants of a champion, as in a late generation."""
    encoding = run.settings.method.decoder(run.settings.task)
    return encoding.decode(
        encoding.mutate(
            encoding.parse(run.champion.genome).repeat(count, 0), np.random.default_rng(0)
        )
    )


def in_the_peers_layout(parameters):
    sensing, reaction = by_hormone(parameters)
    sensing = sensing[:, :, :, 0].transpose(0, 2, 1, 3).reshape(-1, 10, 128)
    reaction = reaction[:, 0]
    reaction = reaction[..., OFFSET] + np.linspace(0, 1, 128) * reaction[..., SLOPE]
    tables = np.concatenate(
        [sensing, reaction, parameters["actuating"][:, :, 0]], 1, dtype=np.float32
    )
    genes = np.hstack(
        [parameters[gene] for gene in ("production", "decay", "diffusion")], dtype=float
    )
    return np.ascontiguousarray(tables), genes


def rates(loops, carts):
    """Of each loop, `evaluate` and `train`. All take turns, since a shared core's speed drifts."""
    batch = evolved_controllers(evolvarium.train("ahhs", "pendulums", n_agents=carts))
    trials = [partial(loop, *in_the_peers_layout(batch.parameters), carts) for loop in loops]
    trials.append(
        lambda: evolvarium.evaluate(batch, "pendulums", n_agents=carts).steps.sum() * carts
    )
    steps = [trial() for trial in trials]
    train, timings = beside_training(trials, "ahhs", "pendulums", seeds=4, n_agents=carts)
    return *(count / np.mean(spent) for count, spent in zip(steps, timings, strict=True)), train


def main():
    use_one_core()
    loops = c_loop(), jax_loop
    table(
        "AHHS, in million cart-steps a second",
        "carts",
        "C",
        "JAX",
        "`evaluate`",
        "/ C",
        "/ JAX",
        "`train`",
        "/ C",
    )
    for carts in (1, 2, 5):
        c, jax, ours, train = rates(loops, carts)
        row(
            carts,
            *map(millions, (c, jax, ours)),
            f"{ours / c:.1f}x",
            f"{ours / jax:.1f}x",
            millions(train),
            f"{train / c:.1f}x",
        )


if __name__ == "__main__":
    main()
