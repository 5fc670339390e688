import re

import numpy as np
import pytest
from support import python

import evolvarium

ALWAYS = {"traces", "correlations", "ablations"}
CARTS = {"start-angles", "transfer", "periods"}
HORMONES = {"diagram", "mappings", "generations", "bifurcation", "mutations"}


def drawn(page):
    figures = {path.stem for path in page.parent.glob("analysis-figures/*.pdf")}
    assert len(re.findall("<img", page.read_text(encoding="utf-8"))) == len(figures)
    return figures - ALWAYS


def test_the_command_explains_a_hormone_controller_and_replaces_its_own_page(champion, tmp_path):
    champion.save(tmp_path / "mine.json")
    done = python(
        "-m", "evolvarium", "analyze", "mine.json", "--set", "episode_steps=240", cwd=tmp_path
    )
    page = tmp_path / "runs/analysis-mine/analysis.html"
    assert drawn(page) == CARTS | HORMONES | {"vector-field"}, done.stderr
    evolvarium.analyze("zoo:tmaze", page.parent, episode_steps=240)
    assert drawn(page) == {"network", "periods", "transfer", "mutations"}


@pytest.mark.parametrize(
    ("method", "task", "expected"),
    [
        ("neat", "pendulums", {"network", "mutations", "start-angles", "transfer"}),
        ("direct-table", "CartPole-v1", HORMONES),
    ],
)
def test_a_page_holds_what_applies(method, task, expected, tmp_path):
    run = evolvarium.train(method, task, generations=3, population=10, episode_steps=50)
    page = evolvarium.analyze(run.champion, tmp_path)
    assert drawn(page) == expected
    assert "shorter than a window" in page.read_text(encoding="utf-8")


def test_a_plain_policy_is_explained_and_its_names_stay_text(tmp_path):
    methods = {
        "reset": lambda self: None,
        "act": lambda self, seen: seen[:, 8:],
        "state": lambda self: {r"$\bad$": evolvarium.Gauge(np.ones((2, 1)), [r"$\worse$"], 0, 1)},
    }
    policy = type("<b>mine</b>", (), methods)()
    page = evolvarium.analyze(policy, tmp_path, "pendulums", episode_steps=5)
    assert drawn(page) == {"start-angles", "transfer"}
    assert "<b>mine" not in page.read_text(encoding="utf-8")


def test_a_policy_for_another_task_writes_nothing(champion, tmp_path):
    with pytest.raises(evolvarium.InputError, match="another body"):
        evolvarium.analyze(champion, tmp_path / "out", "tmaze")
    assert not (tmp_path / "out").exists()
