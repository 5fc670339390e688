"""Without a GPU, these compile the kernels to PTX and run tiny cases in numba's CUDA simulator."""

import os
import re
import sys
from importlib.util import find_spec
from types import SimpleNamespace

import numpy as np
import pytest
from support import ROOT, python

import evolvarium
from evolvarium.core.seeds import Purpose
from evolvarium.extending.plugins import load_plugin
from evolvarium.kernels.policy import PolicyBatch
from evolvarium.training.settings import Settings

needs_extra = pytest.mark.skipif(not find_spec("numba_cuda"), reason="needs the cuda extra")
OWN_PARTS = (
    "examples/own_controller.py",
    "examples/own_compiled_task.py",
    "benchmarks/own_controllers.py",
)
CASES = [
    ("ahhs", "pendulums"),
    ("ahhs", "tmaze"),
    ("ahhs-noise", "pendulums"),
    ("cma-mlp", "pendulums"),
    ("cma-mlp", "tmaze"),
    ("classical", "pendulums"),
    ("cma-experts", "pendulums"),
    ("ctrnn", "tmaze"),
    ("modular-age", "tmaze"),
    ("plastic", "swarm"),
    ("machine", "pendulums"),
]


def has_gpu():
    from numba import cuda

    return find_spec("numba_cuda") and cuda.is_available()


def population(method, task, count, **options):
    for file in OWN_PARTS:
        load_plugin(ROOT / file)
    n_agents = 1 if method == "modular-age" else 2
    options |= {"hormones": 3} if method == "ahhs-noise" else {}
    settings = Settings.resolve(method, task, n_agents=n_agents, **options)
    encoding = settings.method.decoder(settings.task)
    return encoding.decode(encoding.random(count, np.random.default_rng(0))), settings.task


@needs_extra
@pytest.mark.parametrize(("method", "task"), CASES)
def test_kernels_compile_to_ptx_with_the_cpus_rounding(method, task, monkeypatch):
    from numba import cuda
    from numba.cuda import dispatcher
    from numba.cuda.typing.typeof import typeof

    from evolvarium.simulation.gpu import launch

    monkeypatch.setattr(
        dispatcher, "get_current_device", lambda: SimpleNamespace(compute_capability=(9, 0))
    )
    batch, task = population(method, task, 2)
    batch = PolicyBatch(batch.architecture.for_gpu(batch.parameters)[0], batch.parameters)
    arguments = launch.launch_arguments(
        task, [launch.Request(batch, task.episodes_for(Purpose.TEST))]
    )
    function = launch.episode_per_thread(
        task.kernel, batch.architecture.kernel, launch.blank_frame(task, batch)
    )
    with launch.unfused_arithmetic():
        ptx, _ = cuda.compile_ptx(function, tuple(map(typeof, arguments)), cc=(9, 0))
    assert re.search(r"mul\.rn\.f(32|64)", ptx)
    assert not re.search(r"\b(fma|mul|add|sub)\.f(32|64)|fma\.rn|\.approx|\.ftz", ptx)


SIMULATED = """
import evolvarium, numpy as np, sys
from evolvarium.experiments.cohort import cohorts, run_together
from evolvarium.experiments.experiment_file import make_plan
from evolvarium.experiments.segment import Segment, registered_for
from evolvarium.simulation.gpu import simulator
from test_gpu import CASES, population

for method, task in CASES:
    batch, task = population(method, task, 2, episode_steps=60)
    cpu, gpu = (evolvarium.evaluate(batch, task, device=device) for device in ("cpu", "cuda"))
    np.testing.assert_allclose(gpu.episode_fitness, cpu.episode_fitness, atol=1e-6)
    np.testing.assert_equal((gpu.steps, gpu.metrics), (cpu.steps, cpu.metrics))

experiment = dict(task="pendulums", methods=["ahhs", "neat"], replicates=3)
experiment |= dict(generations=2, population=4, episode_steps=10)
cpu, gpu = (
    [row | {"seconds": 0} for row in evolvarium.compare(experiment, device, device=device).rows]
    for device in ("cpu", "cuda")
)

launch, sizes = simulator.launch, []
simulator.launch = lambda task, requests: sizes.append(len(requests)) or launch(task, requests)
plan = make_plan(experiment)
(cohort,) = cohorts(list(plan.runs()))
run_together([Segment(run.settings, None, registered_for([run.settings])) for run in cohort.runs])
print(sizes, len(gpu), cpu == gpu)
"""


@needs_extra
def test_the_simulator_agrees_with_the_cpu_and_replicates_share_each_launch(tmp_path, request):
    paths = os.pathsep.join(map(str, (request.path.parent, *sys.path)))
    done = python(
        "-c",
        SIMULATED,
        cwd=tmp_path,
        env=os.environ | {"NUMBA_ENABLE_CUDASIM": "1", "PYTHONPATH": paths},
    )
    assert done.stdout.strip() == "[3, 3] 6 True", done.stderr


@needs_extra
@pytest.mark.parametrize(("method", "task"), CASES)
def test_a_real_gpu_gives_the_cpus_bits(method, task):
    if not has_gpu():
        pytest.skip("needs a GPU")
    batch, task = population(method, task, 200)
    cpu, gpu = (evolvarium.evaluate(batch, task, device=device) for device in ("cpu", "cuda"))
    assert np.array_equal(gpu.episode_fitness, cpu.episode_fitness)


@needs_extra
@pytest.mark.parametrize(
    ("method", "task"), [("ahhs-noise", "pendulums"), ("modular-age", "tmaze")]
)
def test_an_experiment_on_a_real_gpu_ends_as_on_the_cpu(method, task, tmp_path):
    if not has_gpu():
        pytest.skip("needs a GPU")
    experiment = {"task": task, "methods": [method], "replicates": 3, "generations": 15}
    cpu, gpu = (
        evolvarium.compare(experiment, tmp_path / device, device=device).rows
        for device in ("cpu", "cuda")
    )
    assert [row | {"seconds": 0} for row in gpu] == [row | {"seconds": 0} for row in cpu]
    assert len(gpu) == 3


def test_what_is_missing_is_said_plainly(tmp_path):
    command = [
        "-m",
        "evolvarium",
        "train",
        "ahhs",
        "pendulums",
        "--device",
        "cuda",
        "--out",
        tmp_path / "run",
    ]
    (line,) = python(*command, env=os.environ | {"CUDA_VISIBLE_DEVICES": ""}).stderr.splitlines()
    assert ("NVIDIA GPU" if find_spec("numba_cuda") else 'pip install ".[cuda]"') in line
    assert not (tmp_path / "run").exists()
