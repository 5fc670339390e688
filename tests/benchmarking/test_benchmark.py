import json
import runpy

import numpy as np
import pytest
from scipy import stats
from support import ROOT

import evolvarium
from evolvarium.benchmarking.suites import SUITES
from evolvarium.experiments.experiment_file import make_plan

LEADERBOARD = runpy.run_path(ROOT / "benchmarks/leaderboard.py")


def test_the_leaderboard_shows_the_published_runs():
    assert LEADERBOARD["page"]() == LEADERBOARD["PAGE"].read_text("utf-8")


def test_the_published_runs_had_todays_defaults():
    assert json.loads(LEADERBOARD["DEFAULTS"].read_text()) == LEADERBOARD["present_defaults"]()


@pytest.mark.parametrize("suite", SUITES.values(), ids=SUITES)
def test_the_published_runs_are_those_of_the_suite(suite):
    plans = [make_plan(experiment) for _, experiment in LEADERBOARD["experiments"](suite)]
    planned = sorted(run.settings["seed"] for plan in plans for run in plan.runs())
    assert sorted(run["seed"] for run in suite.published()) == planned


def test_a_built_in_method_repeats_its_published_runs_and_is_ranked_and_tested(tmp_path):
    found = evolvarium.benchmark("ahhs", "few-steps", out=tmp_path, replicates=2, workers=1)
    published = SUITES["few-steps"].published()
    by_seed = {run["seed"]: run for run in published}
    assert [run | {"method": "ahhs"} for run in found.runs] == [
        by_seed[run["seed"]] for run in found.runs
    ]

    rows = [row for row in found.rows if row["setting"].startswith("pendulums")]
    medians = [row["fitness"] for row in rows]
    assert [row["rank"] for row in rows] == stats.rankdata(np.negative(medians), "min").tolist()
    own, rival = (
        [run["fitness"] for run in runs if (run["task"], run["method"]) == ("pendulums", name)]
        for runs, name in ((found.runs, "ahhs (yours)"), (published, "classical"))
    )
    row = next(row for row in rows if row["method"] == "classical")
    assert (row["p"], row["fitness"]) == (stats.mannwhitneyu(own, rival).pvalue, np.median(rival))
    assert "upright" in (tmp_path / "benchmark.html").read_text()
    assert r"\textbf{ahhs (yours)}" in (tmp_path / "benchmark.tex").read_text()
    assert len(list(tmp_path.glob("figures/benchmark_*.pdf"))) == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"suite": "papers"}, "Did you mean 'paper'"),
        ({"generations": 5000}, "suite sets generations"),
        ({"pole_length": 1}, "suite sets pole_length"),
        ({"start_from": "zoo:pendulums-ahhs"}, "suite sets start_from"),
        ({"rulez": 3}, "Did you mean 'rules'"),
        ({"rules": [3, 4]}, "rules"),
    ],
)
def test_a_suite_cannot_be_bent(arguments, message, tmp_path):
    with pytest.raises(evolvarium.InputError, match=message):
        evolvarium.benchmark("ahhs", out=tmp_path / "out", **arguments)
    assert not (tmp_path / "out").exists()


def test_a_generation_far_beyond_the_budget_is_not_ranked(tmp_path):
    with pytest.raises(evolvarium.InputError, match="used 1,200,000 steps of the suite's 500,000"):
        evolvarium.benchmark(
            "ahhs", "few-steps", out=tmp_path, replicates=1, population=100, workers=1
        )
    assert not (tmp_path / "benchmark.html").exists()
