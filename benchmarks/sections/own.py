"""Users' own controllers and tasks, beside hand-laid lanes, JAX and the built-in ones."""

import os
import runpy
import subprocess
import sys
import tempfile
from functools import partial

import numpy as np
from own_controllers import Ctrnn
from peers import ctrnn_jax
from peers.ctrnn_by_hand import CtrnnByHand
from sections.tools import millions, row, seconds, table, training_rate, use_one_core, warm_runs

import evolvarium
from evolvarium.envs.catalogue import make_task
from evolvarium.kernels.policy import PolicyBatch

POPULATION, CARTS = 96, 2
FIRST_RUN = """
import time, evolvarium, own_controllers
from evolvarium.training.settings import Settings
started = time.perf_counter()
evolvarium.train({!r}, {!r}, generations=1, episode_steps=1, **{})
print(time.perf_counter() - started)
"""


def calm_population(neurons):
    """The two motor neurons are twins, so that no cart moves and every episode runs to its end."""
    encoding = Ctrnn(neurons=neurons).decoder(make_task("pendulums"))
    genomes = encoding.random(POPULATION, np.random.default_rng(0))
    for genes in encoding.by_name(genomes).values():
        genes[:, 1] = genes[:, 0]
    return encoding.decode(genomes)


def steps_of(batch):
    return evolvarium.evaluate(batch, "pendulums", n_agents=CARTS).steps.sum() * CARTS


def beside_the_peers():
    columns = "neurons", "`Controller`", "lanes by hand", "/ by hand", "JAX", "/ JAX"
    table("A CTRNN with 2 carts, in million cart-steps a second", *columns)
    for neurons in (8, 24):
        batch = calm_population(neurons)
        by_hand = PolicyBatch(CtrnnByHand(batch.architecture.body, neurons), batch.parameters)
        weights = np.random.default_rng(0).normal(size=(POPULATION, neurons, 12 + neurons))
        weights[..., 1] = 0.3
        loops = (
            partial(steps_of, batch),
            partial(steps_of, by_hand),
            lambda weights=weights: int(ctrnn_jax.evaluate(np.float32(weights), CARTS)[1].sum()),
        )
        turns = [[loop() / seconds(loop, 2) for loop in loops] for _ in range(5)]
        ours, hand, jax = np.median(turns, axis=0)
        row(
            neurons,
            *map(millions, (ours, hand)),
            f"{ours / hand:.2f}x",
            millions(jax),
            f"{ours / jax:.1f}x",
        )


def whole_runs():
    for example in ("own_controller.py", "own_compiled_task.py"):
        runpy.run_path(f"../examples/{example}")
    tasks = "pendulums", "tmaze", "swarm"
    columns = "method", "2 carts", "1 robot", "swarm of 8", "swarm / carts"
    table("Whole runs, in million simulated agent-steps a second", *columns)
    for method in ("ahhs", "my-ctrnn", "gru", "plastic", "machine"):
        rates = [
            training_rate(warm_runs(method, task, search="genetic", generations=100))
            for task in tasks
        ]
        row(f"`{method}`", *map(millions, rates), f"{rates[2] / rates[0]:.2f}x")


def first_run(method, task, **options):
    with tempfile.TemporaryDirectory() as cache:
        command = [sys.executable, "-c", FIRST_RUN.format(method, task, options)]
        return float(subprocess.check_output(command, env=os.environ | {"NUMBA_CACHE_DIR": cache}))


def compiling():
    columns = "task", "`ahhs`", "`cma-mlp`", "CTRNN of 8", "CTRNN of 24", "/ the quicker built-in"
    table("A first run with an empty cache, in seconds", *columns)
    for task in ("pendulums", "tmaze"):
        built_in = [first_run(method, task) for method in ("ahhs", "cma-mlp")]
        own = [first_run("my-ctrnn", task, neurons=neurons) for neurons in (8, 24)]
        row(task, *(f"{each:.1f}" for each in built_in + own), f"{max(own) / min(built_in):.2f}x")


use_one_core()
beside_the_peers()
whole_runs()
compiling()
