import csv
import errno
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import psutil
import pytest
from support import contents, python

import evolvarium
from evolvarium.training.lock import locked

SMALL = {
    "task": "pendulums",
    "methods": ["ahhs", "random"],
    "n_agents": 1,
    "replicates": 5,
    "generations": 30,
    "episode_steps": 300,
}
LONG = """task = "pendulums"
methods = ["ahhs", "neat"]
replicates = 2
episode_steps = 500
population = 30
[options.ahhs]
generations = 2500
[options.neat]
generations = 40
"""


def table(folder):
    with (folder / "results.csv").open(newline="", encoding="utf-8") as file:
        return [
            {key: value for key, value in row.items() if key != "seconds"}
            for row in csv.DictReader(file)
        ]


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def start(*arguments, env=None):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(
        [sys.executable, "-m", *map(str, arguments)], start_new_session=True, env=env, **quiet
    )


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("résultats ici")
    evolvarium.compare(SMALL, folder, workers=2)
    return folder


@pytest.fixture(scope="module")
def long_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("long") / "long.toml"
    path.write_text(LONG)
    return path


@pytest.fixture(scope="module")
def unbroken(long_file):
    evolvarium.compare(long_file, long_file.parent / "out", workers=2)
    return table(long_file.parent / "out")


def test_each_row_is_the_run_that_train_makes_from_its_seed(finished):
    rows = table(finished)
    assert [(row["method"], row["replicate"]) for row in rows] == [
        (method, str(at)) for method in SMALL["methods"] for at in range(5)
    ]
    run = evolvarium.train(
        "ahhs",
        "pendulums",
        n_agents=1,
        generations=30,
        episode_steps=300,
        seed=int(rows[2]["seed"]),
    )
    for column in ("fitness", "held_out", "evaluations", "steps"):
        assert float(rows[2][column]) == getattr(run, column)
    result = json.loads((finished / rows[2]["folder"] / "result.json").read_text())
    assert result["versions"]["numpy"] == np.__version__


def test_the_report_holds_everything_it_shows(finished):
    page = (finished / "report.html").read_text()
    assert (
        sorted(re.findall(r'(?:src|href)="([^;"]*)', page))
        == ["data:image/gif"] * 2 + ["data:image/svg+xml"] * 4
    )
    median = np.median([float(row["fitness"]) for row in table(finished)[:5]])
    assert f"{median:.3f}" in page
    assert f"{median:.3f}" in (finished / "table.tex").read_text()
    assert [path.read_bytes()[:4] for path in (finished / "figures").iterdir()] == [b"%PDF"] * 4


def test_growing_an_experiment_runs_only_what_is_new(finished, tmp_path):
    shutil.copytree(finished, tmp_path, dirs_exist_ok=True)
    before, seen = contents(tmp_path / "runs"), []
    evolvarium.compare(
        SMALL | {"methods": ["fourier", "ahhs", "random"], "replicates": 6},
        tmp_path,
        on_progress=seen.append,
    )
    assert before.items() <= contents(tmp_path / "runs").items()
    assert (seen[0].finished, seen[-1].finished, len(table(tmp_path))) == (10, 18, 18)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"generations": 31}, "generations is 30 there"),
        ({"seed": 1}, "seed is 0 there"),
        ({"replicates": 2}, "replicate 2"),
        ({"methods": "ahhs"}, "random"),
    ],
)
def test_a_folder_from_other_settings_is_left_alone(finished, change, message):
    before = contents(finished)
    with pytest.raises(evolvarium.InputError, match=message):
        evolvarium.compare(SMALL | change, finished)
    assert contents(finished) == before


def test_two_commands_cannot_share_a_folder(finished):
    with locked(finished), pytest.raises(evolvarium.InputError, match="Another command"):
        evolvarium.compare(SMALL, finished)


@pytest.mark.parametrize("kept", [0, 1])
def test_a_report_can_be_made_of_an_unfinished_folder(finished, tmp_path, kept):
    shutil.copytree(finished, tmp_path, dirs_exist_ok=True)
    for result in sorted(tmp_path.glob("runs/*/result.json"))[kept:]:
        result.unlink()
    with pytest.warns(UserWarning, match="had more runs"):
        assert len(evolvarium.report(tmp_path).rows) == len(table(tmp_path)) == kept
    assert "unfinished" in (tmp_path / "report.html").read_text()


def test_a_report_without_the_run_folders_leaves_the_results_alone(finished, tmp_path):
    shutil.copytree(finished, tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("runs"))
    before = contents(tmp_path)
    with pytest.raises(evolvarium.InputError, match="lacks the folders of 10 runs"):
        evolvarium.report(tmp_path)
    assert contents(tmp_path) == before


def test_damaged_runs_are_set_aside_and_made_again(finished, tmp_path):
    shutil.copytree(finished, tmp_path, dirs_exist_ok=True)
    names = ("result.json", "champion.json", "settings.json", "history.csv")
    for run, name in zip(sorted(tmp_path.glob("runs/*")), names, strict=False):
        lines = (run / name).read_text().splitlines(keepends=True)
        (run / name).write_text("".join(lines[:-2]))
    with pytest.warns(UserWarning, match="had more runs"):
        assert len(evolvarium.report(tmp_path).failures) == 4
    with pytest.warns(UserWarning, match="made again"):
        evolvarium.compare(SMALL, tmp_path, workers=1)
    assert table(tmp_path) == table(finished)
    assert len(list(tmp_path.glob("set-aside/*/champion.json"))) == 4
    assert (tmp_path / "set-aside/1-results.csv").read_text() == (
        finished / "results.csv"
    ).read_text()


def test_a_table_that_a_spreadsheet_holds_is_explained(finished, tmp_path, monkeypatch):
    def replace(path, target, usual=Path.replace):
        if target.name == "results.csv":
            raise PermissionError(errno.EACCES, "Access is denied")
        return usual(path, target)

    shutil.copytree(finished, tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.html"))
    monkeypatch.setattr(Path, "replace", replace)
    with pytest.raises(PermissionError, match=r"Close the program.*results\.csv"):
        evolvarium.report(tmp_path)
    assert (tmp_path / "report.html").exists()


def test_several_tasks_with_conditions_targets_and_starts_give_one_report(tmp_path):
    conditions = [{"n_agents": 1}, {"n_agents": 3}]
    options = {
        "pendulums": {"conditions": conditions, "target": 0.001},
        "CartPole-v1": {"episodes": 2},
    }
    short = {"replicates": 2, "generations": 2, "population": 6, "episode_steps": 40}
    experiment = {"task": list(options), "methods": "ahhs", "options": options, **short}
    first, _, other, _ = evolvarium.compare(experiment, tmp_path, workers=1).rows
    run = evolvarium.train(
        "ahhs",
        "pendulums",
        seed=first["seed"],
        generations=2,
        population=6,
        episode_steps=40,
        **options["pendulums"],
    )
    assert first["held_out (n_agents = 3)"] == run.by_condition[1]["held_out"]
    assert (first["generations_to_target"], other["task"], "upright" in other) == (
        1,
        "CartPole-v1",
        False,
    )
    page = (tmp_path / "report.html").read_text()
    assert ("2 of 2 runs reached" in page, "n_agents = 3" in page, "first against" in page) == (
        True,
        True,
        False,
    )


def test_a_cluster_without_workers_says_so(tmp_path):
    from distributed import LocalCluster

    def give_up(_):
        raise KeyboardInterrupt

    with (
        LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as cluster,
        pytest.warns(UserWarning, match="has no workers.*dask worker"),
        pytest.raises(KeyboardInterrupt),
    ):
        evolvarium.compare(SMALL, tmp_path, cluster=cluster.scheduler_address, on_progress=give_up)


def test_labels_stay_text(finished, tmp_path):
    shutil.copytree(finished, tmp_path, dirs_exist_ok=True)
    label = r'=1+1,"<script>x</script>" $\frac{ & 50%'
    evolvarium.compare(
        SMALL | {"title": "<b>é</b>", "options": {"ahhs": {"label": label}}}, tmp_path
    )
    tags, texts, parser = set(), [], HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.add(tag), texts.append
    parser.feed((tmp_path / "report.html").read_text(encoding="utf-8"))
    assert "script" not in tags
    assert {label, "<b>é</b>"} <= set(texts)
    assert table(tmp_path)[0]["label"] == f"'{label}"
    assert r"{$\$$}{$\backslash$}frac{$\{$} \& 50\%" in (tmp_path / "table.tex").read_text()


def test_failing_runs_are_reported_and_stop_no_others(tmp_path):
    class Raising:
        def reset(self):
            raise RuntimeError("out of ideas")

        def act(self, observation):
            return observation

    class Crashing(Raising):
        def reset(self):
            os._exit(1)

    evolvarium.register("raising", Raising)
    evolvarium.register("crashing", Crashing)
    results = evolvarium.compare(
        SMALL | {"methods": ["raising", "crashing", "ahhs"], "replicates": 1}, tmp_path, workers=2
    )
    assert [row["method"] for row in results.rows] == ["ahhs"]
    raised, crashed = results.failures.values()
    assert (raised, "died" in crashed) == ("RuntimeError: out of ideas", True)
    assert "out of ideas" in (tmp_path / "report.html").read_text()


def test_after_ctrl_c_and_kill_9_the_same_command_ends_like_an_unbroken_one(
    long_file, unbroken, hurried, tmp_path
):
    command = ["evolvarium", "compare", long_file, "--out", tmp_path, "--workers", 2]
    with start(*command, env=hurried) as process:
        wait_until(lambda: list(tmp_path.glob("runs/*/checkpoint.npz")))
        os.killpg(process.pid, signal.SIGINT)
        errors = process.communicate()[1]
    assert (process.returncode, "resumes" in errors, "Traceback" in errors) == (130, True, False)
    done = len(list(tmp_path.glob("runs/*/result.json")))
    with start(*command, env=hurried) as process:
        wait_until(lambda: len(list(tmp_path.glob("runs/*/result.json"))) > done)
        workers = psutil.Process(process.pid).children()
        process.kill()
        wait_until(
            lambda: not any(each.is_running() and each.status() != "zombie" for each in workers)
        )
    assert python("-m", *command).returncode == 0
    assert table(tmp_path) == unbroken


def test_a_cluster_that_loses_a_worker_gives_the_same_results(
    long_file, unbroken, hurried, tmp_path
):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    address, local = (
        f"tcp://127.0.0.1:{port}",
        ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"],
    )

    def launch(name, *arguments):
        home = tmp_path / f"home-{len(cluster)}"
        home.mkdir()
        command = [sys.executable, "-m", f"distributed.cli.dask_{name}", *arguments, *local]
        cluster.append(subprocess.Popen(command, cwd=home, env=hurried, stderr=subprocess.DEVNULL))

    def kill_a_worker_in_mid_run(progress):
        if progress.under_way > 0 and cluster[1].poll() is None:
            cluster[1].kill()

    # A part that the experiment does not use, and that its workers could not import.
    evolvarium.register("unused", type("Unused", (), {"reset": python, "act": python}))
    cluster = []
    try:
        launch("scheduler", "--port", str(port))
        for _ in range(2):
            launch("worker", address, "--no-nanny", "--nthreads", "2", "--local-directory", ".")
        from distributed import Client

        with Client(address, timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
        evolvarium.compare(
            long_file, tmp_path / "out", cluster=address, on_progress=kill_a_worker_in_mid_run
        )
        assert cluster[1].wait(10) == -signal.SIGKILL
    finally:
        for process in cluster:
            process.kill()
            process.wait()
    assert table(tmp_path / "out") == unbroken
    assert not list(tmp_path.glob("home-*/**/*.json"))
