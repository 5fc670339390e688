"""Folders that release 0.1.0 wrote, with what that release made of them."""

import json
import shutil

import pytest
from support import ROOT

import evolvarium

STORED = ROOT / "tests/data/format-1-folders"
EXPECTED = json.loads((STORED / "expected.json").read_text())


@pytest.mark.parametrize("name", ["classical", "cma-experts"])
def test_a_run_goes_on_from_its_checkpoint(name, tmp_path):
    shutil.copytree(STORED / name, tmp_path / name)
    method, task, options, *outcome = EXPECTED[name].values()
    advanced = []
    run = evolvarium.train(
        method, task, out=tmp_path / name, on_generation=advanced.append, **options
    )
    assert (len(advanced), run.held_out, run.history["mean_fitness"].tolist()) == (3, *outcome)


def test_an_experiment_keeps_its_runs_and_grows(tmp_path):
    shutil.copytree(STORED / "experiment", tmp_path / "out")
    experiment, rows = EXPECTED["experiment"].values()
    assert evolvarium.report(tmp_path / "out").rows == rows
    grown = evolvarium.compare(experiment | {"replicates": 2}, tmp_path / "out", workers=1)
    assert (len(grown.rows), grown.rows[::2]) == (4, rows)
