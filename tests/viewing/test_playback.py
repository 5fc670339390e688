import numpy as np
import pytest
from PIL import Image

import evolvarium
from evolvarium.viewing import demo, watching
from evolvarium.viewing.playback import Playback
from evolvarium.viewing.window import Window


def watch_with_keys(monkeypatch, policy, keys):
    """The step that each frame showed, with one key pressed after each."""
    shown, pending, frame = [], iter(keys), Playback.frame

    def note_step(self, *texts):
        shown.append(int(self.world.snapshot()["steps"]))
        return frame(self, *texts)

    def show(self, *_):
        self.seconds_per_frame = 0.02
        return [next(pending)]

    monkeypatch.setattr(Playback, "frame", note_step)
    monkeypatch.setattr(Window, "show", show)
    evolvarium.watch(policy)
    return shown


def test_keys_pause_step_speed_up_restart_and_quit(champion, monkeypatch):
    keys = ["x", "space", "x", "right", "space", "up", "down", "r", "q"]
    assert watch_with_keys(monkeypatch, champion, keys) == [1, 3, 3, 3, 4, 6, 10, 12, 3]


def test_watching_plays_the_episode_that_evaluate_scores(champion):
    assert evolvarium.watch(champion, speed=256) == evolvarium.evaluate(champion).fitness[0]


def test_the_tmaze_is_watched_on_pymunk_unless_asked():
    assert Playback("zoo:tmaze-reference", None, 0, {}).task.engine == "pymunk"
    assert (
        Playback("zoo:tmaze-reference", None, 0, {"physics": "compiled"}).task.engine == "compiled"
    )


def test_a_recording_keeps_time(champion, tmp_path):
    evolvarium.record(champion, tmp_path / "carts.gif", seconds=1)
    with Image.open(tmp_path / "carts.gif") as gif:
        assert (gif.n_frames, gif.info["duration"]) == (20, 50)
    with pytest.raises(evolvarium.InputError, match=r"\.gif"):
        evolvarium.record(champion, tmp_path / "champion.json")


def test_a_digit_shoves_that_pendulum():
    world = (playback := Playback("zoo:pendulums-robust", None, 0, {})).world
    before = world.snapshot()["omega"]
    for key in ("2", "9", "x", "12", ""):
        playback.task.disturb(world, key)
    assert abs(world.snapshot()["omega"] - before) == pytest.approx([0, 1.5, 0, 0])


def test_the_robot_follows_rewards_that_a_person_swaps():
    playback = Playback("zoo:tmaze", None, 0, {})

    def side_of_the_last_arrival():
        playback.play(30)
        while not playback.info["rewards"][0]:
            playback.step()
        return np.sign(playback.world.snapshot()["x"][0]), playback.info["rewards"][0]

    assert side_of_the_last_arrival() == (1, 10)
    playback.task.disturb(playback.world, "s")
    assert side_of_the_last_arrival() == (-1, 10)


def test_the_demo_changes_task_and_starts_again_after_a_crash(monkeypatch):
    shown, keys = [], iter(["1"] * 150 + ["tab", "s", "q"])

    def note(self, *_):
        shown.append((self.task.name, self.task.n_agents, int(self.world.snapshot()["seed"])))

    def show(self, *_):
        self.seconds_per_frame = 0.02
        return [next(keys)]

    monkeypatch.setattr(Playback, "frame", note)
    monkeypatch.setattr(Window, "show", show)
    monkeypatch.setattr(watching, "is_visible", lambda: True)
    demo.demo("Pendulums", 2)
    assert [each[:2] for each in dict.fromkeys(shown)] == [("pendulums", 2)] * 2 + [("tmaze", 1)]
