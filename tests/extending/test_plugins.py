import csv
import json

import pytest
from support import ROOT, python

LAB = """
import evolvarium, lab_tools

class Twitch(evolvarium.Controller):
    "Twitches."
    strength: float = 0.5

    def genes(self, body):
        return {"gain": evolvarium.Genes(len(body.actuators), -1, 1)}

    def act(self, genes, memory, agent):
        for k, gain in enumerate(genes.gain):
            agent.action[k] = lab_tools.soften(self.strength * gain * agent.observation[k])

evolvarium.register("twitch", Twitch)
"""
TOOLS = "import math\n\ndef soften(x):\n    return math.tanh(x)\n"
EXPERIMENT = (
    'task = "swarm"\nmethods = ["twitch"]\nreplicates = 2\ngenerations = 2\nepisode_steps = 9\n'
)
SWARM = ROOT / "examples/own_compiled_task.py"


@pytest.fixture
def command(tmp_path):
    (tmp_path / "my lab").mkdir()
    (tmp_path / "my lab/my-lab.py").write_text(LAB)
    (tmp_path / "my lab/lab_tools.py").write_text(TOOLS)
    (tmp_path / "experiment.toml").write_text(EXPERIMENT)
    return lambda *words: python("-m", "evolvarium", *words, cwd=tmp_path)


def test_commands_and_their_workers_get_a_plugins_parts(command, tmp_path):
    plugins = ["--plugin", "my lab/my-lab.py", f"--plugin={SWARM}"]
    assert "Twitches." in command(*plugins, "list").stdout
    done = command("compare", "experiment.toml", *plugins, "--out", "out", "--workers", 1)
    assert done.returncode == 0, done.stderr
    row = next(csv.DictReader((tmp_path / "out/results.csv").read_text().splitlines()))
    options = ["--generations", 2, "--set", "episode_steps=9", "--seed", row["seed"]]
    trained = command(*plugins, "train", "twitch", "swarm", *options)
    assert "evolvarium --plugin 'my lab/my-lab.py' --plugin" in trained.stdout
    scored = command(*plugins, "evaluate", "runs/twitch-swarm", "--json", "--plain-python")
    assert json.loads(scored.stdout)["held_out"] == pytest.approx(float(row["held_out"]), 1e-5)
    assert "data:image/gif" in (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert "--plugin FILE.py" in command("evaluate", "runs/twitch-swarm").stderr


CLUSTER = """
import shutil, sys, evolvarium, pathlib
from distributed import LocalCluster
from evolvarium.extending.plugins import load_plugin

if __name__ == "__main__":
    local = dict(host="127.0.0.1", dashboard_address=None, n_workers=1, threads_per_worker=1)
    with LocalCluster(**local) as cluster:
        for plugin in ("my lab/my-lab.py", sys.argv[1]):
            load_plugin(pathlib.Path(plugin))
        shutil.rmtree("my lab")
        results = evolvarium.compare("experiment.toml", "out", cluster=cluster.scheduler_address)
    print(len(results.rows), results.failures)
"""


@pytest.mark.usefixtures("command")
def test_a_clusters_workers_need_none_of_a_plugins_files(tmp_path):
    (tmp_path / "main.py").write_text(CLUSTER)
    done = python("main.py", SWARM, cwd=tmp_path)
    assert done.stdout.strip() == "2 {}", done.stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["train", "twitch", "pendulums"], "with --plugin FILE.py"),
        (["--plugin", "nowhere.py", "list"], "there is none at"),
        (["--plugin", "my lab/lab_tools.py", "list"], "registers nothing"),
        (["--plugin", "my lab/my-lab.py", "demo", "twitch"], "evolvarium.Demo"),
    ],
)
def test_what_is_missing_is_said(command, words, message):
    done = command(*words)
    assert (done.returncode, message in done.stderr) == (2, True), done.stderr


def test_a_class_whose_source_is_nowhere_trains_on_workers_and_names_its_line(tmp_path):
    """As in a notebook, or at Python's prompt."""
    source = (
        LAB.replace(", lab_tools", ", math").replace("lab_tools.soften", "math.tanh")
        + """
experiment = dict(task="tmaze", methods="twitch", replicates=1, generations=1, episode_steps=9)
print(len(evolvarium.compare(experiment, "out").rows))
Twitch.genes = lambda self, body: {"gain": evolvarium.Genes(2, -1, 1)}
evolvarium.train("twitch", "tmaze")
"""
    )
    done = python("-", input=source, cwd=tmp_path)
    assert done.stdout.strip() == "1", done.stderr
    assert "RuleError: <stdin>, line 13, in act:" in done.stderr
