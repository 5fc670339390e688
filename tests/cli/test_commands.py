import json
import os
import subprocess
import sys
import time

import pytest
from PIL import Image
from support import contents, python

import evolvarium


def cli(*arguments, **options):
    return python("-m", "evolvarium", *arguments, **options)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mes essais é")
    done = cli(
        "train",
        "AHHS",
        "pendulums",
        "--agents",
        2,
        "--generations",
        "2e1",
        "--set",
        "rules=20",
        "--out",
        "run",
        cwd=folder,
    )
    assert "held-out" in done.stdout, done.stderr
    (folder / "cut.json").write_text((folder / "run/champion.json").read_text()[:900])
    return folder


def test_train_then_evaluate_and_record(folder, tmp_path):
    run = evolvarium.train("ahhs", "pendulums", generations=20, rules=20)
    printed = json.loads(cli("evaluate", folder / "run", "--json").stdout)
    assert (printed["fitness"], printed["held_out"]) == (run.fitness, run.held_out)
    printed = json.loads(cli("evaluate", folder / "run", "--json", "--agents", 5).stdout)
    assert printed["fitness"] == evolvarium.evaluate(run.champion, n_agents=5).fitness[0]
    cli("watch", folder / "run", "--record", tmp_path / "run.gif", "--seconds", 0.5)
    for path, kind in ((folder / "run/learning-curve.png", "PNG"), (tmp_path / "run.gif", "GIF")):
        with Image.open(path) as image:
            assert image.format == kind


def test_a_gymnasium_id_trains_into_a_default_folder(tmp_path):
    cli("train", "ahhs", "CartPole-v1", "--generations", 1, "--population", 5, cwd=tmp_path)
    assert evolvarium.load(tmp_path / "runs/ahhs-CartPole-v1").settings.task.name == "CartPole-v1"


def test_list_names_everything_and_shows_options():
    assert {"pendulums", "tmaze", "ahhs", "recurrent-ppo", "zoo:tmaze-reference"} <= set(
        cli("list").stdout.split()
    )
    assert "speed | acceleration" in cli("list", "pendulums").stdout


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train ahs pendulums --out new", "Did you mean 'ahhs'"),
        ("train ahhs pendulums --agents 0 --out new", "n_agents = 0"),
        ("train ahhs pendulums --set rulez=3 --out new", "Did you mean 'rules'"),
        ("train ahhs pendulums --set rules --out new", "KEY=VALUE"),
        ("train ahhs pendulums --out run", "already holds another run"),
        ("train ahhs pendulums --out cut.json/new", "Not a directory"),
        ("evaluate cut.json", "cut off"),
        ("evaluate [red]nothing", "[red]nothing"),
        ("watch run", "no display"),
        ("compare cut.json --out new", "not a usable experiment"),
        ("report run", "holds no experiment"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(folder, command, message):
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER", "XDG_RUNTIME_DIR")
    before = contents(folder)
    done = cli(
        *command.split(),
        cwd=folder,
        env={key: value for key, value in os.environ.items() if key not in hidden},
    )
    (line,) = [line for line in done.stderr.splitlines() if not line.startswith("Compiling")]
    assert (done.returncode > 0, message in line) == (True, True), line
    assert contents(folder) == before


def test_train_resumes_after_kill_9(hurried, tmp_path):
    options = {"generations": 2000, "population": 20, "episode_steps": 300}
    command = [
        "train",
        "ahhs",
        "pendulums",
        "--out",
        tmp_path,
        *(f"--set={key}={value}" for key, value in options.items()),
    ]
    with subprocess.Popen(
        [sys.executable, "-m", "evolvarium", *command], env=hurried, stderr=subprocess.DEVNULL
    ) as process:
        while not (tmp_path / "checkpoint.npz").exists():
            assert process.poll() is None
            time.sleep(0.01)
        process.kill()
    assert not (tmp_path / "result.json").exists()
    cli(*command)
    assert (tmp_path / "history.csv").read_text() == evolvarium.train(
        "ahhs", "pendulums", **options
    ).history.to_csv()
