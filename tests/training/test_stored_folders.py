"""Folders that release 0.1.0 wrote, with what that release made of them."""

import json
import shutil

import pytest
from support import ROOT, outcome

import evolvarium
from evolvarium.controllers.hormones.rule_encoding import RuleOptions
from evolvarium.training.catalogue import METHODS

STORED = ROOT / "tests/data/format-1-folders"
EXPECTED = json.loads((STORED / "expected.json").read_text())


@pytest.mark.parametrize("name", ["classical", "cma-experts"])
def test_a_run_goes_on_from_its_checkpoint(name, tmp_path):
    shutil.copytree(STORED / name, tmp_path / name)
    method, task, options, *expected = EXPECTED[name].values()
    advanced = []
    run = evolvarium.train(
        method, task, out=tmp_path / name, on_generation=advanced.append, **options
    )
    assert (len(advanced), run.held_out, run.history["mean_fitness"].tolist()) == (3, *expected)


def test_a_checkpoint_of_another_run_is_refused(tmp_path):
    shutil.copytree(STORED / "classical", tmp_path, dirs_exist_ok=True)
    method, task, options, *_ = EXPECTED["classical"].values()
    settings = json.loads((tmp_path / "settings.json").read_text())
    (tmp_path / "settings.json").write_text(json.dumps(settings | {"seed": 77}))
    with pytest.raises(evolvarium.InputError, match="belongs to another run"):
        evolvarium.train(method, task, out=tmp_path, **(options | {"seed": 77}))


def test_a_finished_run_takes_a_larger_budget(tmp_path):
    shutil.copytree(next(STORED.glob("experiment/runs/cma-*")), tmp_path, dirs_exist_ok=True)
    old = evolvarium.load(tmp_path).settings
    continued, unbroken = (
        evolvarium.train(old.method, old.task, seed=old.seed, generations=9, out=out)
        for out in (tmp_path, None)
    )
    assert outcome(continued) == outcome(unbroken)


def test_an_experiment_keeps_its_runs_and_grows(tmp_path):
    shutil.copytree(STORED / "experiment", tmp_path / "out")
    experiment, rows = EXPECTED["experiment"].values()
    assert evolvarium.report(tmp_path / "out").rows == rows
    grown = evolvarium.compare(experiment | {"replicates": 2}, tmp_path / "out", workers=1)
    assert (len(grown.rows), grown.rows[::2]) == (4, rows)


def test_an_experiment_goes_on_with_the_defaults_that_it_began_with(tmp_path):
    """Only its plan is stored here, so every run is made anew."""
    shutil.copytree(STORED / "defaults", tmp_path / "old")
    experiment, rows = EXPECTED["defaults"].values()
    for _ in range(2):  # the second time, its files are this release's
        made = evolvarium.compare(experiment, tmp_path / "old", workers=1).rows
        assert [{key: row[key] for key in rows[0]} for row in made] == rows


@pytest.mark.parametrize("method", ["ahhs", METHODS["ahhs"](rules=2)])
def test_a_run_goes_on_with_the_defaults_that_it_began_with(method, tmp_path):
    shutil.copytree(STORED / "ahhs", tmp_path, dirs_exist_ok=True)
    options = {"population": 6, "rules": 2, "generations": 5}
    old, new = (
        evolvarium.train(method, "pendulums", out=out, **options) for out in (tmp_path, None)
    )
    assert old.held_out == EXPECTED["ahhs"]["held_out"] != new.held_out


def test_a_study_adds_experiments_with_the_defaults_that_it_began_with(tmp_path):
    shutil.copytree(STORED / "study", tmp_path, dirs_exist_ok=True)
    found = evolvarium.reproduce(
        "hormones", tmp_path, figures=7, replicates=2, generations=2, population=6, workers=1
    )
    assert [row["ours"] for row in found.verdicts] == EXPECTED["study"]


def test_a_subclass_that_sets_a_default_has_had_it_all_along():
    class Mine(METHODS["ahhs"]):
        max_dose: float = 7.0

    former = Mine.as_in_0_1({})
    assert ("max_dose" in former, former["sensor_scale"]) == (False, 4)


def test_the_options_that_a_users_method_takes_from_an_example_keep_their_defaults():
    """They are in no file, so a stored policy depends on them."""
    options = RuleOptions()
    assert (options.max_dose, options.sensor_scale, options.actuator_scale) == (2, 4, 0.5)
    assert options.hormone_limits.tolist() == [1, 1, 1]
