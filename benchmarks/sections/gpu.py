"""The GPU beside one CPU core, and beside the JAX loop on the same GPU."""

import os
import tempfile
import time
from functools import cache, partial

import numpy as np
from numba import cuda
from sections.pendulums import evolved_controllers, in_the_peers_layout, jax_loop
from sections.tools import row, seconds, table

import evolvarium
from evolvarium.core.seeds import Purpose
from evolvarium.envs.episode import STEPS
from evolvarium.kernels.policy import PolicyBatch
from evolvarium.simulation.gpu import launch
from evolvarium.simulation.gpu.frame import gpu_share
from evolvarium.simulation.rollout import worker_count

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
CASES = [  # method, task, agents, episodes, and whether only mutants that never abort are kept
    ("ahhs", "pendulums", 5, 3_000, True),
    ("ahhs", "pendulums", 5, 30_000, True),
    ("ahhs", "pendulums", 5, 30_000, False),
    ("cma-mlp", "pendulums", 5, 30_000, False),
    ("ahhs", "tmaze", 1, 40_000, False),
    ("modular-age", "tmaze", 1, 40_000, False),
]


@cache
def trained(method, task, agents):
    return evolvarium.train(method, task, n_agents=agents, generations=100, workers=None)


def survivors(batch, task):
    """Repeated to the same number; each copy has its own place in memory."""
    lasting = evolvarium.evaluate(batch, task, device="cuda").steps == task.episode_steps
    rows = np.resize(np.flatnonzero(lasting), len(batch))
    return PolicyBatch(batch.architecture, batch.parameters.take(rows, 0))


def kernel_rate(batch, task):
    """With the parameters already on the GPU."""
    architecture, fits = gpu_share(batch, task)
    parameters = batch.parameters[fits]
    batch = PolicyBatch(architecture, parameters[architecture.running_order(parameters)])
    request = launch.Request(batch, task.episodes_for(Purpose.TRAINING))
    on_device = list(map(cuda.to_device, launch.launch_arguments(task, [request])))

    def play():
        launch.start_threads(task, batch, on_device)
        cuda.synchronize()

    spent = seconds(play)
    return on_device[-1].copy_to_host()[..., STEPS].sum() * task.n_agents / spent


def jax_rate(batch, carts):
    import jax

    loop = partial(jax_loop, *jax.device_put(in_the_peers_layout(batch.parameters)), carts)
    return loop() / seconds(loop, 3)


def episodes():
    columns = (
        "episodes",
        "of full length",
        "one core",
        "`evaluate`",
        "kernel alone",
        "JAX loop",
        "the CPU's bits",
    )
    table("On the GPU, in billion agent-steps a second", "controllers", *columns)
    for method, task, agents, count, lasting in CASES:
        run = trained(method, task, agents)
        task = run.settings.task
        batch = evolved_controllers(run, count // len(task.trials))
        batch = survivors(batch, task) if lasting else batch
        on_cpu = partial(evolvarium.evaluate, batch[:1000], task)
        on_gpu = partial(evolvarium.evaluate, batch, task, device="cuda")
        played = on_gpu().steps.mean() / task.episode_steps / len(task.trials)
        rates = [work().steps.sum() * agents / seconds(work, 3) for work in (on_cpu, on_gpu)]
        rates.append(kernel_rate(batch, task))
        has_peer = (method, task.name) == ("ahhs", "pendulums")
        same = np.array_equal(on_cpu().episode_fitness, on_gpu().episode_fitness[:1000])
        row(
            f"`{method} {task.name}`, n_agents = {agents}",
            f"{count:,}",
            f"{played:.0%}",
            *(f"{rate / 1e9:.3g}" for rate in rates),
            f"{jax_rate(batch, agents) / 1e9:.3g}" if has_peer else "",
            "yes" if same else "no",
        )


def whole_experiment():
    experiment = {"task": "pendulums", "methods": ["ahhs"], "n_agents": range(1, 6)}
    title = f"150 AHHS runs at the paper's budget, with {worker_count(None)} cores"
    table(title, "device", "seconds, with compiling and the report")
    for device in ("cuda", "cpu"):
        with tempfile.TemporaryDirectory() as folder:
            started = time.perf_counter()
            evolvarium.compare(experiment | {"replicates": 30}, folder, device=device)
            row(device, f"{time.perf_counter() - started:.1f}")


if __name__ == "__main__":
    print(f"\nGPU: {cuda.get_current_device().name}")
    episodes()
    whole_experiment()
