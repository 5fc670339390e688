"""Folders, and users' parts that change or hold state."""

import shutil
import sys
import types

import gymnasium as gym
import numpy as np
import pytest
from support import contents, outcome

import evolvarium
from evolvarium.core.seeds import derived
from evolvarium.experiments import segment
from evolvarium.simulation.rollout import Simulator
from evolvarium.training.evolutionary import EPISODE_STREAM
from evolvarium.training.run import Training

LAB = """
import numpy as np
import evolvarium
from evolvarium import Actuator, Body, Sensor

GAIN = 2.0

def squash(total):
    return np.tanh(total)

class Linear:
    def __init__(self, weights):
        self.weights = weights * float(DATA.read_text())
    def reset(self):
        pass
    def act(self, observation):
        return squash(GAIN * observation @ self.weights[:, None])

class Weights(evolvarium.VectorEncoding):
    def __init__(self, body):
        super().__init__(body, -np.ones(2), np.ones(2))
    def decode(self, genomes):
        return [Linear(genome[:2]) for genome in genomes]

class Climber(evolvarium.Search):
    remembered = ("best", "age")
    best, age = None, 0
    def propose(self):
        if self.best is None:
            return self.encoding.random(self.population, self.rng)
        return self.mutants(self.best, self.population) / (1 if self.age < 99 else 2)
    def learn(self, genomes, fitness):
        self.best, self.age = genomes[[fitness.argmax()]], self.age + 1

class Line(evolvarium.PythonWorld):
    def begin(self, seed, start):
        self.x = seed % 7 / 7
        return [[self.x, 1]]
    def advance(self, action):
        self.x += 0.1 * float(action[0, 0])
        return [[self.x, 1]], [-abs(self.x)], False

class Homing(evolvarium.Task):
    episode_steps: int = 3
    validation_sets = test_sets = 2
    body = Body((Sensor("x"), Sensor("one")), (Actuator("a"),))
    def world(self):
        return Line(self)

evolvarium.register("lab-weights", Weights)
evolvarium.register("lab-climber", Climber)
evolvarium.register("lab-homing", Homing)
"""
OPTIONS = {"search": "lab-climber", "population": 4, "generations": 5}
EXPERIMENT = {"task": "lab-homing", "methods": "lab-weights", "replicates": 2, **OPTIONS}


@pytest.fixture
def edit(tmp_path):
    def load(old="", new=""):
        assert old in LAB
        module = types.ModuleType("lab_in_a_notebook")
        module.DATA = tmp_path / "data.txt"
        exec(LAB.replace(old, new), vars(module))
        return module

    (tmp_path / "data.txt").write_text("1")
    load()
    yield load
    sys.modules.pop("lab_in_a_notebook", None)


def in_segments(settings, checkpoint=None):
    made = segment.advance_segment(settings, Simulator(), checkpoint)
    return in_segments(settings, made.checkpoint) if isinstance(made, segment.Paused) else made


def train(out, **more):
    return evolvarium.train("lab-weights", "lab-homing", out=out, **(OPTIONS | more))


@pytest.mark.parametrize(
    ("old", "new", "part"),
    [
        ("GAIN = 2.0", "GAIN = 3.0", "method 'lab-weights'"),
        ("np.tanh(total)", "np.sin(total)", "method 'lab-weights'"),
        ("np.ones(2), np.ones(2)", "np.ones(9), np.ones(9)", "method 'lab-weights'"),
        ("self.age < 99", "self.age < 4", "search 'lab-climber'"),
        ("0.1 * float", "0.2 * float", "task 'lab-homing'"),
        (
            "validation_sets = test_sets = 2",
            "validation_sets, test_sets = 2, 3",
            "task 'lab-homing'",
        ),
    ],
)
def test_a_part_that_behaves_differently_is_named(old, new, part, edit, tmp_path):
    first, before = train(tmp_path / "run"), contents(tmp_path)
    edit(old, new)
    for generations in (5, 9):
        with pytest.raises(evolvarium.InputError, match=f"The {part} changed.*another folder"):
            train(tmp_path / "run", generations=generations)
    assert contents(tmp_path) == before
    edit()
    assert train(tmp_path / "run").seconds == first.seconds


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("GAIN = 2.0", "# A comment.\n\nGAIN = 2.0"),
        ("total", "summed"),
        (
            "    def reset(self):\n        pass",
            "    def reset(self):\n        'Nothing to forget.'",
        ),
        ("GAIN = 2.0", "GAIN = 2"),
    ],
)
def test_an_edit_that_changes_no_behaviour_goes_on(old, new, edit, tmp_path):
    first = train(tmp_path / "run")
    edit(old, new)
    assert train(tmp_path / "run").seconds == first.seconds
    assert outcome(train(tmp_path / "run", generations=8)) == outcome(train(None, generations=8))


@pytest.mark.parametrize("is_from_0_1", [False, True])
def test_a_change_outside_the_code_is_found_too(is_from_0_1, edit, tmp_path):
    train(tmp_path / "run")
    if is_from_0_1:
        (tmp_path / "run/code.json").unlink()
    (tmp_path / "data.txt").write_text("-1")
    with pytest.raises(evolvarium.InputError, match="something that it reads"):
        train(tmp_path / "run")


def test_an_id_that_is_registered_anew_is_another_task(tmp_path):
    def train_with_gravity(gravity):
        gym.registry.pop("Heavy-v0", None)
        gym.register(
            "Heavy-v0",
            gym.spec("Pendulum-v1").entry_point,
            max_episode_steps=3,
            kwargs={"g": gravity},
        )
        return evolvarium.train("cma-mlp", "Heavy-v0", generations=1, population=6, out=tmp_path)

    assert train_with_gravity(10).seconds == train_with_gravity(10).seconds
    with pytest.raises(evolvarium.InputError, match="task 'Heavy-v0' changed"):
        train_with_gravity(20)


def test_a_part_that_never_repeats_itself_is_not_taken_for_edited(edit, tmp_path):
    edit("GAIN * observation", "np.random.rand() * observation")
    assert train(tmp_path / "run").seconds == train(tmp_path / "run").seconds


def test_an_experiment_never_pools_two_versions(edit, tmp_path):
    rows = evolvarium.compare(EXPERIMENT, tmp_path / "out", workers=1).rows
    before = contents(tmp_path)
    edit("GAIN = 2.0", "GAIN = 3.0")
    with pytest.raises(evolvarium.InputError, match="method 'lab-weights' changed"):
        evolvarium.compare(EXPERIMENT | {"replicates": 3}, tmp_path / "out", workers=1)
    assert contents(tmp_path) == before
    settings = evolvarium.load(tmp_path / "out" / rows[1]["folder"]).settings
    only_in_the_second = derived(settings.seed, EPISODE_STREAM) + 2
    edit("seed % 7 / 7", f"seed % 7 / 7 + (seed == {only_in_the_second})")
    with pytest.raises(evolvarium.InputError, match="task 'lab-homing' changed"):
        evolvarium.compare(EXPERIMENT, tmp_path / "out", workers=1)
    edit("total", "summed")
    assert evolvarium.compare(EXPERIMENT, tmp_path / "out", workers=1).rows == rows


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('("best", "age")', '("age",)', "Climber.best would be lost.*List it"),
        ("self.age + 1", "self.age + 1\n        self.seen = {self.age}", "Climber.seen"),
        ("age = None, 0\n", "age = None, np.float32(0)\n", "Climber.age.*Save it as"),
        (
            "        return [Linear",
            "        self.mutation_step /= 2\n        return [Linear",
            "must not change",
        ),
        (
            "-np.ones(2), np.ones(2))",
            "-np.ones(2), np.ones(2))\n        np.random.seed(0)\n"
            "    def mutate(self, genomes, rng):\n        return genomes * np.random.rand()",
            "global generator",
        ),
    ],
)
def test_state_that_a_checkpoint_would_lose_changes_no_result(
    old, new, message, edit, tmp_path, monkeypatch
):
    edit(old, new)
    unbroken = train(None)
    monkeypatch.setattr(segment, "SEGMENT_SECONDS", 0)
    monkeypatch.setattr(segment, "RESTORING_SHARE", 1e9)
    with pytest.warns(UserWarning, match=message):
        made = in_segments(unbroken.settings)
    assert made.history == unbroken.history.to_csv()
    with pytest.warns(UserWarning, match=message):
        continued = [train(tmp_path / "run", generations=count) for count in (2, 5)][-1]
    assert outcome(continued) == outcome(unbroken)


def test_a_sound_search_is_checkpointed(edit):
    training = Training(train(None).settings, Simulator())
    training.advance()
    assert training.checkpoint()


def test_genomes_of_another_width_never_reach_a_kernel(edit):
    edit("self.mutants(self.best,", "self.mutants(self.best[:, :1],")
    with pytest.raises(evolvarium.InputError, match=r"2 genes.*shape \(4, 1\)"):
        train(None)


@pytest.mark.parametrize("seed", [(1 << 62) + 1, (2 << 62) + 1], ids=["validation", "test"])
def test_an_error_never_costs_the_champion(seed, edit, tmp_path):
    edit("seed % 7 / 7", f"np.nan if seed == {seed} else 0.5")
    with pytest.raises(evolvarium.NotFiniteError) as caught:
        train(tmp_path / "run")
    assert caught.value.champion.genome == evolvarium.load(tmp_path / "run").genome
    made = segment.advance_segment(caught.value.champion.settings, Simulator(), None)
    assert made.so_far.champion == caught.value.champion.to_text()


def test_a_genome_with_numbers_for_keys_is_read_back(edit, tmp_path):
    as_table = (
        "    def dump(self, genome):\n        return {9: genome[0], 10: genome[1]}\n"
        "    def parse(self, stored):\n        return np.array([[*stored.values()]])\n"
    )
    edit("    def decode(", f"{as_table}    def decode(")
    assert train(tmp_path / "run").seconds == train(tmp_path / "run").seconds


def test_a_metric_that_is_nan_is_stored(edit, tmp_path):
    metric = "    def metrics(self, counts):\n        return {'ratio': np.full(99, np.nan)}\n"
    edit("    def world(self):", f"{metric}    def world(self):")
    assert all(np.isnan(train(tmp_path / "run").metrics["ratio"]) for _ in range(2))


@pytest.mark.parametrize("name", ["checkpoint.npz", "champion.json", "history.csv", "result.json"])
def test_a_file_from_another_run_is_refused(name, tmp_path):
    options = {"population": 6, "generations": 3, "episode_steps": 5}
    for seed in (0, 1):
        evolvarium.train("ahhs", "pendulums", seed=seed, out=tmp_path / str(seed), **options)
    shutil.copy(tmp_path / "1" / name, tmp_path / "0")
    options["generations"] += name == "checkpoint.npz"
    with pytest.raises(evolvarium.InputError, match=f"{name} is not a usable.*Delete it"):
        evolvarium.train("ahhs", "pendulums", out=tmp_path / "0", **options)
