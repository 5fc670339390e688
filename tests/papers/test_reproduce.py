import csv

import numpy as np
import pytest
from support import ROOT, contents, python

import evolvarium
from evolvarium.experiments.experiment_file import make_plan
from evolvarium.papers import hormones, modular

TINY = {"replicates": 2, "generations": 2, "population": 8, "episode_steps": 130}


def rows(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))


@pytest.mark.parametrize(("name", "study"), [("hormones", hormones), ("modular", modular)])
def test_a_study_makes_every_figure_and_every_published_claim(name, study, tmp_path):
    found = evolvarium.reproduce(name, tmp_path, workers=1, **TINY)
    drawn = {path.stem.rpartition("-")[0] for path in tmp_path.glob(f"{name}-figures/*.pdf")}
    assert drawn == study.PARTS.keys() - {"speed"}
    assert "replicates = 2" in found.scale
    assert rows(tmp_path / f"{name}-verdicts.csv") == found.verdicts
    published = rows(ROOT / f"benchmarks/results/{name}-verdicts.csv")
    claims = [row["claim"] for row in published if "generation 200" not in row["claim"]]
    assert [row["claim"] for row in found.verdicts] == claims
    named = {each for row in found.verdicts for each in row["departures"].split(", ")}
    assert named == study.DEPARTURES.keys()


@pytest.mark.parametrize(("name", "study"), [("hormones", hormones), ("modular", modular)])
def test_the_published_runs_and_verdicts_are_those_of_the_whole_study(name, study):
    planned = [run for keys in study.EXPERIMENTS.values() for run in make_plan(keys).runs()]
    published = rows(ROOT / f"benchmarks/results/{name}-runs.csv")
    assert sorted(int(row["seed"]) for row in published) == sorted(
        run.settings["seed"] for run in planned
    )
    page = (ROOT / f"docs/{name}-paper.md").read_text(encoding="utf-8")
    for row in rows(ROOT / f"benchmarks/results/{name}-verdicts.csv"):
        (line,) = (line for line in page.splitlines() if f"| {row['claim']} |" in line)
        assert all(part in line for part in (*row["ours"].split("; "), row["verdict"]))


def test_one_figure_runs_only_what_it_needs_and_quick_proves_nothing(tmp_path):
    command = ["-m", "evolvarium", "reproduce", "Hormones", "--figure", "Fig. 7", "--quick"]
    done = python(*command, "--generations", 2, "--out", tmp_path)
    assert "proves nothing" in done.stdout, done.stderr
    assert "proves nothing" in (tmp_path / "hormones-7.html").read_text(encoding="utf-8")
    assert {path.name for path in (tmp_path / "experiments").iterdir()} == {"ahhs", "ahhs-noise"}
    helps, _ = verdicts = rows(tmp_path / "hormones-7-verdicts.csv")
    assert {row["verdict"] for row in verdicts} == {"inconclusive"}
    noisy = rows(tmp_path / "experiments/ahhs-noise/results.csv")
    median = np.median([float(row["fitness"]) for row in noisy if row["n_agents"] == "5"])
    assert helps["ours"].startswith(f"5 carts: {median:.3f} against")

    before = contents(tmp_path)
    with pytest.raises(evolvarium.InputError, match="generations is 2 there"):
        evolvarium.reproduce("hormones", tmp_path, figures=7)
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("study", "options", "message"),
    [
        ("hormone", {}, "Did you mean 'hormones'"),
        ("modular", {"figures": [6]}, "Unknown figure '6'"),
        ("modular", {"replicate": 2}, "Did you mean 'replicates'"),
        ("hormones", {"n_agents": 2}, "sets n_agents itself"),
        ("hormones", {"generations": [1, 2]}, "one value"),
    ],
)
def test_mistakes_are_refused_before_any_work(study, options, message, tmp_path):
    with pytest.raises(evolvarium.InputError, match=message):
        evolvarium.reproduce(study, tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()
