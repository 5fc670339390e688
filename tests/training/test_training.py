import errno
import os
import socket
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
from support import contents, outcome

import evolvarium
from evolvarium.simulation.evaluator import Evaluator
from evolvarium.simulation.rollout import Simulator
from evolvarium.training import train as training
from evolvarium.training.lock import locked

SHORT = {"generations": 12, "population": 20, "episode_steps": 200}


def test_evolution_beats_random_search_and_reports_its_best():
    run, floor = (
        evolvarium.train(method, "pendulums", n_agents=1) for method in ("ahhs", "random")
    )
    assert run.fitness == run.history["best_fitness"].max() > floor.fitness
    assert (np.diff(run.history["best_fitness"]) >= 0).all()
    assert (len(run.history), run.evaluations) == (200, 20_000)


def test_another_seed_gives_another_run():
    first, second = (evolvarium.train("ahhs", "pendulums", seed=seed, **SHORT) for seed in (0, 1))
    assert first.history != second.history


@pytest.mark.parametrize(
    ("unit", "limit"), [("generations", 3), ("evaluations", 450), ("steps", 1e6)]
)
def test_a_run_ends_with_the_generation_that_reaches_its_budget(unit, limit):
    history = evolvarium.train("ahhs", "pendulums", **{unit: limit}).history
    used = history["generation"] + 1 if unit == "generations" else history[unit]
    assert used[-2] < limit <= used[-1]


@pytest.mark.parametrize(("method", "task"), [("ahhs", "pendulums"), ("modular-age", "tmaze")])
def test_reusing_results_saves_work_and_changes_nothing(method, task, monkeypatch):
    reusing = evolvarium.train(method, task, steps=1e5, population=20, episode_steps=200)
    monkeypatch.setattr(
        Evaluator,
        "_run_unknown",
        lambda self, batch, rounds, _: self._counted(Simulator().run(batch, *rounds[0])),
    )
    plain = evolvarium.train(method, task, steps=1e5, population=20, episode_steps=200)
    assert outcome(reusing)[:-1] == outcome(plain)[:-1]
    assert reusing.simulated_steps < plain.simulated_steps == plain.steps


def test_noisy_phases_cost_three_evaluations_and_the_champion_is_judged_without_noise():
    run = evolvarium.train(
        "ahhs-noise", "pendulums", generations=165, population=10, episode_steps=100
    )
    noisy = np.flatnonzero(np.diff(run.history["evaluations"], prepend=0) == 30)
    assert noisy.tolist() == [*range(31), *range(60, 101), *range(140, 161)]
    gentle = {"max_dose": 2, "sensor_scale": 4, "actuator_scale": 0.5}  # so that noise matters
    run = evolvarium.train("ahhs-noise", "pendulums", generations=20, population=10, **gentle)
    assert run.fitness == run.history[-1]["best_so_far"] != run.history["best_fitness"].max()


def test_with_random_starts_fitness_is_still_that_of_the_papers_start():
    run = evolvarium.train("ahhs", "pendulums", start="random", episodes=3, **SHORT)
    assert (
        run.fitness == evolvarium.evaluate(run.champion, "pendulums", episode_steps=200).fitness[0]
    )


@pytest.mark.parametrize(
    ("method", "task"),
    [
        ("ahhs", "pendulums"),
        ("ahhs-noise", "pendulums"),
        ("neat", "pendulums"),
        ("cma-mlp", "pendulums"),
        ("modular-age", "tmaze"),
    ],
)
def test_an_interrupted_run_resumes_to_the_same_end(method, task, tmp_path, monkeypatch):
    monkeypatch.setattr(training, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(training, "CHECKPOINT_SHARE", 1e9)
    seen = []

    def interrupt(progress):
        seen.append(len(progress.history))
        if seen == [1, 2, 3, 4, 5]:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        evolvarium.train(method, task, out=tmp_path, on_generation=interrupt, **SHORT)
    resumed, reloaded = (
        evolvarium.train(method, task, out=tmp_path, on_generation=interrupt, **SHORT)
        for _ in range(2)
    )
    assert seen == list(range(1, 13))
    assert outcome(resumed) == outcome(reloaded) == outcome(evolvarium.train(method, task, **SHORT))


@pytest.mark.parametrize("failing_write", range(4))
def test_a_full_disk_at_any_write_loses_nothing(failing_write, tmp_path, monkeypatch):
    writes = iter(range(100))

    def fsync(_):
        if next(writes) >= failing_write:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fsync)
        with pytest.raises(OSError, match="No space"):
            evolvarium.train("ahhs", "pendulums", out=tmp_path, **SHORT)
    assert not list(tmp_path.glob("*tmp"))
    resumed = evolvarium.train("ahhs", "pendulums", out=tmp_path, **SHORT)
    assert outcome(resumed) == outcome(evolvarium.train("ahhs", "pendulums", **SHORT))


def test_a_folder_that_holds_something_else_is_left_alone(tmp_path):
    evolvarium.train("ahhs", "pendulums", out=tmp_path / "run", **SHORT)
    (tmp_path / "history.csv").write_text("mine")
    before = contents(tmp_path)
    for out, message in (
        ("run", "rules is 30 there, and 5 here"),
        (".", "history.csv"),
        ("history.csv", "is a file"),
    ):
        with pytest.raises(evolvarium.InputError, match=message):
            evolvarium.train("ahhs", "pendulums", out=tmp_path / out, rules=5, **SHORT)
    assert contents(tmp_path) == before


def test_a_folder_from_before_an_option_existed_is_the_same_run(tmp_path):
    run = evolvarium.train("ahhs", "pendulums", out=tmp_path, **SHORT)
    settings = tmp_path / "settings.json"
    settings.write_text(settings.read_text().replace('"elites": 3, ', ""))
    assert "elites" not in settings.read_text()
    assert evolvarium.train("ahhs", "pendulums", out=tmp_path, **SHORT).seconds == run.seconds
    with pytest.raises(evolvarium.InputError, match="elites is 3 there"):
        evolvarium.train("ahhs", "pendulums", out=tmp_path, elites=1, **SHORT)


def test_two_commands_cannot_share_a_folder(tmp_path):
    with locked(tmp_path), pytest.raises(evolvarium.InputError, match="Another command"):
        evolvarium.train("ahhs", "pendulums", out=tmp_path, **SHORT)


@pytest.mark.parametrize(
    ("holder", "message"),
    [
        ("4194305 {here}", "Process 4194305 has died"),
        ("7 elsewhere", "on elsewhere.*If it has died"),
    ],
)
def test_a_lock_that_outlives_its_process_is_explained(holder, message, tmp_path):
    with locked(tmp_path):
        (tmp_path / ".lock-holder").write_text(holder.format(here=socket.gethostname()))
        with pytest.raises(evolvarium.InputError, match=rf"{message}.*delete .*\.lock"):
            evolvarium.train("ahhs", "pendulums", out=tmp_path, **SHORT)
        (tmp_path / ".lock").unlink()
        assert len(evolvarium.train("ahhs", "pendulums", out=tmp_path, **SHORT).history) == 12


def test_settings_too_large_for_memory_are_refused_and_leave_the_folder_free(tmp_path, monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=8e9))
    with pytest.raises(evolvarium.InputError, match=r"need 62 GB.*smaller"):
        evolvarium.train("ahhs", "pendulums", out=tmp_path, population=100_000, rules=2000)
    assert len(evolvarium.train("ahhs", "pendulums", out=tmp_path, **SHORT).history) == 12


def test_a_damaged_checkpoint_is_named(tmp_path):
    evolvarium.train("ahhs", "pendulums", out=tmp_path, **SHORT)
    (tmp_path / "result.json").unlink()
    (tmp_path / "checkpoint.npz").write_bytes(b"PK\x03\x04 cut off")
    with pytest.raises(evolvarium.InputError, match="Delete it"):
        evolvarium.train("ahhs", "pendulums", out=tmp_path, **SHORT)


@pytest.mark.parametrize(
    ("method", "task", "options", "message"),
    [
        ("ahs", "pendulums", {}, "Did you mean 'ahhs'"),
        ("ahhs", "pendulum", {}, "Did you mean 'pendulums'"),
        ("ahhs", "pendulums", {"rulez": 3}, "Did you mean 'rules'"),
        ("ahhs", "pendulums", {"n_agents": 0}, "n_agents"),
        ("ahhs", "pendulums", {"generations": 0}, "generations"),
        ("ahhs", "pendulums", {"generations": 2.5}, "generations"),
        ("ahhs", "pendulums", {"population": 10**9}, "100000"),
        ("ahhs", "pendulums", {"seed": -1}, "seed"),
        ("ahhs", "pendulums", {"search": "luck"}, "Unknown search"),
        ("hand-set", "tmaze", {}, "cannot train"),
    ],
)
def test_bad_settings_are_named_before_anything_is_written(
    method, task, options, message, tmp_path
):
    with pytest.raises(evolvarium.InputError, match=message):
        evolvarium.train(method, task, out=tmp_path / "run", **options)
    assert not (tmp_path / "run").exists()
