import os

import numpy as np
import pytest
from support import ROOT, python

import evolvarium
from evolvarium.envs.pendulums.task import Pendulums
from evolvarium.envs.tmaze.task import TMaze


@pytest.mark.parametrize(
    "example", sorted((ROOT / "examples").glob("*.py")), ids=lambda path: path.stem
)
def test_examples_run(example, tmp_path):
    done = python(example, cwd=tmp_path)
    assert (done.returncode, bool(done.stdout)) == (0, True), done.stderr


def test_an_entry_point_offers_a_part(tmp_path):
    (tmp_path / "lab.py").write_text(
        "class Rest:\n    'Does nothing.'\n    def reset(self): pass\n"
        "    def act(self, observation): return [[-1, -1]] * len(observation)\n"
    )
    info = tmp_path / "lab-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: lab\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[evolvarium.methods]\nrest = lab:Rest\n")
    where = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(tmp_path)}}
    assert "Does nothing." in python("-m", "evolvarium", "list", **where).stdout
    python(
        "-m",
        "evolvarium",
        "train",
        "rest",
        "pendulums",
        "--set",
        "episode_steps=9",
        "--out",
        "run",
        **where,
    )
    assert "rest" in python("-m", "evolvarium", "evaluate", "run", **where).stdout
    with pytest.raises(evolvarium.InputError, match="Unknown method 'rest'"):
        evolvarium.load(tmp_path / "run")


def test_a_subclass_is_never_stored_under_its_parents_name():
    class LongChains(Pendulums):
        chain_length: float = 1.0

    with pytest.raises(evolvarium.InputError, match="register"):
        evolvarium.train("ahhs", LongChains(), generations=1)
    evolvarium.register("long-chains", LongChains)
    assert (
        evolvarium.train("ahhs", LongChains(), generations=1).settings.to_json()["task"]
        == "long-chains"
    )
    assert Pendulums.name == "pendulums"


@pytest.mark.parametrize(
    ("name", "part", "message"),
    [
        ("pendulums", TMaze, "built-in"),
        ("mine", evolvarium.Controller, "lacks act and genes"),
        ("a/b", Pendulums, "letters"),
        ("thing", dict, "must be a class"),
    ],
)
def test_bad_registrations_are_refused(name, part, message):
    with pytest.raises(evolvarium.InputError, match=message):
        evolvarium.register(name, part)


def policy_class(act):
    def reset(self):
        pass

    return type("Faulty", (), {"reset": reset, "act": act, "calls": 0})


def counting(self, observation):
    self.calls += 1
    return np.full((len(observation), 2), 1 / self.calls)


class Sound(evolvarium.Encoding):
    def random(self, count, rng):
        return rng.random((count, 2))

    def mutate(self, genomes, rng):
        return genomes * rng.random()

    def decode(self, genomes):
        return [
            policy_class(lambda _, seen, genome=genome: seen[:, :2] * genome)()
            for genome in genomes
        ]


class InPlace(Sound):
    def mutate(self, genomes, rng):
        genomes *= 0.5
        return genomes


class Unseeded(Sound):
    def random(self, count, rng):
        return np.random.default_rng().random((count, 2))


class Lossy(Sound):
    def dump(self, genome):
        return genome.round(1).tolist()


class Forgetful(evolvarium.Search):
    best = None

    def propose(self):
        return self.encoding.random(self.population, self.rng) if self.best is None else self.best

    def learn(self, genomes, fitness):
        self.best = genomes


class Tiring:
    """It tires only in a long episode, and `reset` does not rest it."""

    is_tired = False

    def reset(self):
        self.steps = 0

    def act(self, observation):
        self.steps += 1
        self.is_tired |= self.steps > 500
        return observation[:, :2] * self.is_tired


class Worn(evolvarium.Task):
    """The end of an episode leaves a mark on the next."""

    body = evolvarium.Body((evolvarium.Sensor("x"),), (evolvarium.Actuator("a"),))

    def world(self):
        def advance(world, action):
            world.mark = world.mark or world.steps > 900
            return [[0]], [world.mark], False

        members = {"begin": lambda *_: [[0]], "advance": advance, "mark": False}
        return type("Marked", (evolvarium.PythonWorld,), members)(self)


class TwoFaced(Pendulums):
    def world(self):
        return Pendulums(pole_length=1, episode_steps=self.episode_steps).world()


def task_class(begin, rewards=(0.0,)):
    class Faulty(evolvarium.Task):
        @property
        def body(self):
            return evolvarium.Body((evolvarium.Sensor("x"),), (evolvarium.Actuator("a"),))

        def world(self):
            members = {"begin": lambda *_: begin(), "advance": lambda *_: ([[0]], rewards, False)}
            return type("Flat", (evolvarium.PythonWorld,), members)(self)

    return Faulty


@pytest.mark.parametrize(
    ("part", "message"),
    [
        (policy_class(lambda _, seen: seen[:, 0]), "shape"),
        (policy_class(lambda _, seen: seen[:, :2] + 1), r"outside \[-1, 1\]"),
        (policy_class(lambda _, seen: seen[3]), "raised IndexError"),
        (policy_class(lambda _, seen: seen[::-1, :2]), "not its neighbour"),
        (policy_class(counting), "after reset"),
        (InPlace, "changed the genomes"),
        (Unseeded, "only from the generator"),
        (Lossy, "after dump"),
        (Forgetful, "remembered"),
        (evolvarium.Method, "abstract"),
        (task_class(lambda: [[2]]), "bounds"),
        (task_class(lambda: [0]), "shape"),
        (task_class(lambda: [[0]], (0, 0)), "one reward for each agent"),
        (task_class(lambda: np.random.default_rng().random((1, 1))), "two different episodes"),
        (Tiring, "leaks"),
        (Worn, "leaks"),
        (TwoFaced, "kernel and its world"),
        (dict, "lacks reset"),
    ],
)
def test_the_checker_names_the_fault(part, message):
    with pytest.raises(evolvarium.InputError, match=message):
        evolvarium.check(part)


@pytest.mark.parametrize("part", [Sound, Pendulums, TMaze, TMaze(n_agents=3, physics="compiled")])
def test_the_checker_passes_sound_parts(part):
    assert evolvarium.check(part) is None
