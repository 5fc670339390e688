"""Folders that release 0.1.0 wrote, with what that release made of them."""

import json
import shutil

import pytest
from support import ROOT, outcome

import evolvarium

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
