import re
import shlex

import pytest
from support import ROOT
from typer.testing import CliRunner

import evolvarium
from evolvarium.cli import app
from evolvarium.training import train as training
from evolvarium.training.catalogue import BUILT_IN, METHODS
from evolvarium.training.champion import zoo_names

PAGE = (ROOT / "docs/zoo.md").read_text(encoding="utf-8")
LISTED = {
    name: cells.split(" | ")
    for name, cells in re.findall(r"^\| `(zoo:\S+)` \| (.*) \|$", PAGE, re.M)
}
WITHOUT_A_COMMAND = "zoo:tmaze-reference", "zoo:pendulums-learned"
TRAINED = [name for name in zoo_names() if name not in WITHOUT_A_COMMAND]


def score(name, **options):
    return evolvarium.evaluate(name, **options).fitness[0]


def test_every_method_has_an_entry_on_each_task_and_every_entry_is_listed():
    assert sorted(LISTED) == TRAINED
    for task in ("pendulums", "tmaze"):
        for method in (name for name in BUILT_IN if METHODS[name].can_train()):
            if (task, method) != ("tmaze", "classical"):
                settings = evolvarium.load(f"zoo:{task}-{method}").settings
                assert (settings.task.name, settings.method.name) == (task, method)


@pytest.mark.parametrize("name", TRAINED)
def test_an_entry_scores_what_the_manual_says(name):
    first, second = map(float, LISTED[name][:2])
    if "pendulums" in name:
        assert score(name, start="paper", episodes=1) == pytest.approx(first, abs=5e-4)
        assert score(name, held_out=True) == pytest.approx(second, abs=5e-4)
    else:
        # The same trials on the compiled engine, since pymunk takes seconds for each entry.
        compiled = evolvarium.analysis.transfer(name, sizes=[1])[1]
        assert compiled == pytest.approx(first, rel=0.03)


@pytest.mark.parametrize("name", TRAINED)
def test_an_entrys_command_asks_for_its_very_run(name, monkeypatch, tmp_path):
    def stop(settings, *_):
        raise RuntimeError(settings)

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(training, "train_with", stop)
    command = CliRunner().invoke(app, ["list", name]).stdout.strip()
    assert LISTED[name][-1] == f"`{command.removeprefix('evolvarium train ')}`"
    (asked,) = CliRunner().invoke(app, shlex.split(command)[1:]).exception.args
    assert asked == evolvarium.load(name).settings


@pytest.mark.parametrize("name", ["zoo:pendulums-1", "zoo:pendulums-ahhs"])
def test_training_again_gives_the_same_genome(name):
    entry = evolvarium.load(name)
    assert training.train_with(entry.settings, 1, "cpu", None, None).champion.genome == entry.genome


@pytest.mark.parametrize(
    ("carts", "from_the_papers_start", "held_out"),
    [(1, 0.97, 0.85), (2, 0.97, 0.85), (3, 0.95, 0.7), (4, 0.92, 0.7), (5, 0.9, 0.7)],
)
def test_the_pendulums_are_solved(carts, from_the_papers_start, held_out):
    assert (
        score(f"zoo:pendulums-{carts}", task="pendulums", n_agents=carts) >= from_the_papers_start
    )
    assert score("zoo:pendulums-robust", held_out=True, n_agents=carts) >= held_out


@pytest.mark.parametrize("carts", range(1, 6))
def test_the_learned_controller_balances_as_the_manual_says(carts):
    scores = evolvarium.evaluate("zoo:pendulums-learned", held_out=True, n_agents=carts)
    for title, value in ("Held-out score", scores.fitness), ("Upright", scores.metrics["upright"]):
        row = re.search(rf"^\| {title} \| (.*) \|$", PAGE, re.M)[1].split(" | ")
        assert value[0] == pytest.approx(float(row[carts - 1]), abs=5e-4)
    assert scores.fitness[0] >= 0.85


def test_the_tmaze_is_solved_on_pymunk_without_scraping_walls():
    scores = evolvarium.evaluate("zoo:tmaze", "tmaze", held_out=True)
    assert scores.engine == "pymunk"
    assert scores.fitness[0] >= 560
    assert scores.metrics["adaptivity"][0] >= 0.95
    assert scores.metrics["wall_contacts"][0] < 0.01 * 3000
