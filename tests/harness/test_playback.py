import pytest
from PIL import Image

import evolvarium
from evolvarium.core.window import Window
from evolvarium.harness.playback import Playback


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
