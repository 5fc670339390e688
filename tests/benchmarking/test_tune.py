import csv
import math
import tomllib

import numpy as np
import pytest
from inline_workers import Inline
from support import contents

import evolvarium
from evolvarium import Actuator, Body, Sensor
from evolvarium.benchmarking import tuning
from evolvarium.benchmarking.ranges import ranges_for
from evolvarium.benchmarking.study import Study
from evolvarium.cli.arguments import options_from
from evolvarium.cli.benchmarking import _range
from evolvarium.experiments.experiment_file import make_plan
from evolvarium.training.catalogue import BUILT_IN, METHODS
from evolvarium.training.settings import Settings


class Aim(evolvarium.PythonWorld):
    def begin(self, seed, start):
        return [[0]]

    def advance(self, action):
        return [[0]], [-abs(float(action[0, 0]) - 0.3)], True


class Target(evolvarium.Task):
    body = Body((Sensor("x"),), (Actuator("a"),))
    validation_sets = test_sets = 1

    def world(self):
        return Aim(self)


class Steady:
    def __init__(self, action):
        self.action = action

    def reset(self):
        pass

    def act(self, observation):
        return [[self.action]]


class Dial(evolvarium.EncodedMethod):
    """Its best `level` is 0.3, with `doubled` off."""

    tunable = {"level": (0.01, 1.0), "doubled": [False, True]}  # noqa: RUF012

    level: float = 0.9
    doubled: bool = False
    notches: int = 1

    def decoder(self, task):
        if self.notches == 3:
            raise RuntimeError("three notches")
        encoding = type("Dialled", (evolvarium.VectorEncoding,), {"decode": self.decode})
        return encoding(task.body, [0], [1])

    def decode(self, genomes):
        return [Steady(self.level + 0.8 * self.doubled) for _ in genomes]


evolvarium.register("target", Target)
evolvarium.register("dial", Dial)
SMALL = {"generations": 1, "population": 2, "runs": 2, "trials": 40}


@pytest.fixture
def inline(monkeypatch):
    workers = Inline()
    monkeypatch.setattr(tuning, "LocalWorkers", lambda _: workers)
    return workers


def test_it_finds_a_known_optimum_and_leaves_options_that_can_be_used(
    inline, tmp_path, monkeypatch
):
    seen = []
    monkeypatch.setattr(Aim, "begin", lambda _, seed, start: seen.append(seed) or [[0]])
    found = evolvarium.tune("dial", "target", out=tmp_path, **SMALL)
    assert {seed >> 62 for seed in seen} == {0, 1}  # never a test episode
    assert found.best_options == {
        "population": 2,
        "doubled": False,
        "level": pytest.approx(0.3, abs=0.03),
    }
    assert (found.default_score, found.at_edge) == (pytest.approx(-0.6), [])
    assert (
        evolvarium.train("dial", "target", generations=1, **found.best_options).fitness
        == found.best_score
    )
    experiment = {"task": "target", "methods": "dial"} | tomllib.loads(
        (tmp_path / "best.toml").read_text()
    )
    assert (
        found.best_options.items()
        <= make_plan(experiment).cells[0].settings["method_options"].items()
    )
    rows = list(csv.DictReader((tmp_path / "trials.csv").read_text().splitlines()))
    assert {(row["state"], row["runs"]) for row in rows} == {("complete", "2"), ("pruned", "1")}
    assert min(segment.settings["seed"] for segment in inline.segments) >= 1 << 63


def test_it_resumes_and_grows_to_the_same_trials_with_any_number_of_workers(tmp_path, monkeypatch):
    whole = evolvarium.tune("dial", "target", out=tmp_path / "whole", workers=2, **SMALL)
    workers = Inline()
    monkeypatch.setattr(tuning, "LocalWorkers", lambda _: workers)

    def interrupt(progress):
        if progress.finished:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        evolvarium.tune("dial", "target", out=tmp_path, on_progress=interrupt, **SMALL)
    evolvarium.tune("dial", "target", out=tmp_path, **(SMALL | {"trials": 20}))
    assert evolvarium.tune("dial", "target", out=tmp_path, **SMALL).rows == whole.rows
    made = len(workers.groups)
    assert evolvarium.tune("dial", "target", out=tmp_path, **SMALL).rows == whole.rows
    assert len(workers.groups) == made


def test_a_winner_at_the_edge_of_its_range_is_named_and_failing_trials_stop_no_others(
    inline, tmp_path
):
    ranges = {"level": (0.4, 0.8), "doubled": None, "notches": [1, 3]}
    with pytest.warns(UserWarning, match=r"best level.*edge of its range, 0\.4 to 0\.8"):
        found = evolvarium.tune("dial", "target", out=tmp_path, ranges=ranges, **SMALL)
    assert found.at_edge == ["level"]
    assert "RuntimeError: three notches" in {row["state"] for row in found.rows}


def test_a_folder_of_other_settings_or_other_code_is_left_alone(inline, tmp_path, monkeypatch):
    options = SMALL | {"trials": 6, "ranges": {"level": None}}
    evolvarium.tune("dial", "target", out=tmp_path, **options)
    before = contents(tmp_path)
    with pytest.raises(evolvarium.InputError, match="another tuning: runs is 2 there"):
        evolvarium.tune("dial", "target", out=tmp_path, **(options | {"runs": 3}))
    with pytest.raises(evolvarium.InputError, match="longer tuning, of 6 trials"):
        evolvarium.tune("dial", "target", out=tmp_path, **(options | {"trials": 1}))
    for act in (  # each changes the score of only one choice
        lambda self, observation: [[self.action if self.action < 1 else 0]],
        lambda self, observation: [[self.action if self.action > 1 else 0]],
    ):
        monkeypatch.setattr(Steady, "act", act)
        with pytest.raises(evolvarium.InputError, match="method 'dial' changed"):
            evolvarium.tune("dial", "target", out=tmp_path, **options)
    assert contents(tmp_path) == before
    monkeypatch.setattr(Steady, "act", lambda self, observation: [[1 * self.action]])
    assert evolvarium.tune("dial", "target", out=tmp_path, **options).best_score == pytest.approx(
        -0.6
    )


@pytest.mark.parametrize(
    ("typed", "extremes"),
    [
        ("rules=1e1..3e1", [10, 30]),
        ("search=[genetic, 'cma-es']", ["genetic", "cma-es"]),
        ("elites=[1,2]", [1, 2]),
    ],
)
def test_ranges_are_read_as_people_type_them(typed, extremes):
    ((name, text),) = options_from([typed]).items()
    method = Settings.resolve("ahhs", "pendulums").method
    assert repr(ranges_for(method, {}, {name: _range(text)})[name].extremes) == repr(extremes)
    assert ranges_for(method, {}, {"rules": np.arange(4, 6)})["rules"].extremes == [4, 5]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ranges": {"levl": (0, 1)}}, "Did you mean 'level'"),
        ({"ranges": {"level": (1, 0)}}, r"\(low, high\)"),
        ({"ranges": {"level": (0, math.inf)}}, r"\(low, high\)"),
        ({"ranges": {"elites": (-5, 5)}}, "elites = -5"),
        ({"ranges": {"tournament_size": (2, 5)}}, "no effect"),
        ({"ranges": {"elites": (2, 5), "search": ["cma-es", "random"]}}, "no effect"),
        ({"ranges": {"level": (0, 1)}, "level": 1}, "both a value and a range"),
        ({"ranges": {"population": (2, 9)}}, "evaluations or steps"),
        ({"level": 1, "doubled": True}, "nothing to tune"),
        ({"trials": 0}, "trials"),
    ],
)
def test_mistakes_are_named_before_any_work(options, message, tmp_path):
    with pytest.raises(evolvarium.InputError, match=message):
        evolvarium.tune("dial", "target", out=tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("name", [name for name in BUILT_IN if METHODS[name].can_train()])
def test_every_built_in_method_declares_ranges_that_it_accepts(name):
    base = Settings.resolve(name, "pendulums")
    ranges = ranges_for(base.method, {}, {})
    assert Study(base, {}, ranges).options({key: ranges[key].extremes[0] for key in ranges})
