import base64
import contextlib
import io
import itertools
import sys
import threading
import time
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

import evolvarium
from evolvarium.methods.ctrnn import Ctrnn
from evolvarium.viewing import demo, watching
from evolvarium.viewing.canvas import Canvas, pygame
from evolvarium.viewing.playback import Playback
from evolvarium.viewing.waiting import behind_notice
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


@pytest.mark.parametrize(
    ("start", "end", "expected"),
    [
        ((300, 120), (300, 120), [1.5, 0]),  # a click left of the upright pole
        ((330, 120), (333, 120), [-1.5, 0]),  # right of it, with a shaky hand
        ((330, 120), (400, 130), [1.5, 0]),  # a drag to the right
        ((420, 450), (420, 450), [0, 1.5]),  # right of the hanging pole, which so turns clockwise
        ((396, 450), (480, 450), [0, -1.5]),
        ((312, 600), (312, 120), [0, 0]),  # from the gauges
    ],
)
def test_the_mouse_shoves_the_nearest_pole(start, end, expected):
    playback = Playback("zoo:pendulums-2", None, 0, {})
    playback.world.reset(0, np.array([0, np.pi]))  # the pivots are at x = 312 and 396
    playback.frame("")
    playback.drag(start, end)
    assert playback.world.snapshot()["omega"].tolist() == expected


def test_a_stroke_comes_in_the_frames_pixels_whatever_the_windows_size():
    frame = np.zeros((100, 200, 3), np.uint8)
    with contextlib.closing(Window("test")) as window:
        window.show(frame, 0)
        window._window.size = 600, 200  # twice as large, and 100 pixels from each side
        for kind, place in ((pygame.MOUSEBUTTONDOWN, (100, 20)), (pygame.MOUSEBUTTONUP, (300, 50))):
            for button in (pygame.BUTTON_RIGHT, pygame.BUTTON_LEFT):
                pygame.event.post(pygame.event.Event(kind, button=button, pos=place))
        window.show(frame, 0)
        assert window.strokes == [((0, 10), (100, 25))]
        window.show(frame, 0)
        assert window.strokes == []


def test_the_controller_is_named_and_carts_are_numbered_as_their_keys(monkeypatch):
    written = []
    monkeypatch.setattr(Canvas, "text", lambda _, words, *__, **___: written.append(words))
    Playback("zoo:pendulums-ahhs", None, 0, {}).frame("")
    assert {"ahhs", "1", "2", "1: H0 left", "2: H0 left"} <= set(written)
    assert Playback(Ctrnn().policy("pendulums"), "pendulums", 0, {}).name == "ctrnn"


def demo_with_keys(monkeypatch, keys, *arguments):
    """What each episode showed, and the windows that were used."""
    shown, windows, pending = [], set(), iter(keys)

    def note(self, *_):
        seed = int(self.world.snapshot()["seed"])
        shown.append((self.name, self.task.name, self.task.n_agents, seed))

    def show(self, frame, _):
        windows.add(self)
        self.seconds_per_frame = 0.02
        return [next(pending)] if frame is None else time.sleep(0.05) or []

    monkeypatch.setattr(Playback, "frame", note)
    monkeypatch.setattr(Window, "show", show)
    monkeypatch.setattr(watching, "is_visible", lambda: True)
    demo.demo(*arguments)
    return [each[:3] for each, _ in itertools.groupby(shown)], windows


def test_the_demo_changes_task_in_one_window_and_starts_again_after_a_crash(monkeypatch):
    shown, windows = demo_with_keys(monkeypatch, ["1"] * 150 + ["tab", "s", "q"], "Pendulums", 2)
    assert shown == [("neighbour-mlp", "pendulums", 2)] * 2 + [("age", "tmaze", 1)]
    assert len(windows) == 1


def test_keys_step_through_the_zoo(monkeypatch):
    shown, _ = demo_with_keys(monkeypatch, ["n", "page down", "p", "p", "q"])
    names = ["neighbour-mlp", "ahhs", "ahhs-noise", "ahhs", "neighbour-mlp"]
    assert shown == list(zip(names, ["pendulums"] * 5, [3, 2, 2, 2, 3], strict=True))


def test_a_window_answers_while_something_is_prepared(monkeypatch):
    frames, keys, closed = [], iter([[], [], ["q"]]), threading.Event()
    monkeypatch.setattr(Window, "show", lambda _, frame, __: frames.append(frame) or next(keys))
    monkeypatch.setattr(Window, "close", lambda self: closed.set() or setattr(self, "dismissed", 1))
    assert behind_notice(Window("test"), "this", lambda: closed.wait(10))
    assert len(frames) == 3
    assert not np.array_equal(frames[0], frames[1])


def test_in_a_notebook_the_episode_is_an_animation_in_the_cell(champion, monkeypatch):
    outputs = []
    ipython = SimpleNamespace(
        get_ipython=lambda: SimpleNamespace(kernel=True),
        display=SimpleNamespace(display=lambda output, raw: outputs.append(output)),
    )
    with pytest.raises(evolvarium.InputError, match="in a notebook"):
        evolvarium.watch(champion, seconds=1)
    with pytest.raises(evolvarium.InputError, match="needs a notebook"):
        evolvarium.watch(champion, inline=True)
    monkeypatch.setitem(sys.modules, "IPython", ipython)
    monkeypatch.setattr(watching, "Window", None)
    assert evolvarium.watch(champion, seconds=0.2) == evolvarium.evaluate(champion).fitness[0]
    (output,) = outputs
    with Image.open(io.BytesIO(base64.b64decode(output["text/html"].split(",")[1][:-2]))) as gif:
        assert gif.n_frames == 4
