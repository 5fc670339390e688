import itertools
import math
import os

import gymnasium as gym
import numpy as np
import pytest
from support import PENDULUMS, TMAZE, python

from evolvarium.envs.pendulums.scene import hanging_chain
from evolvarium.viewing.canvas import ALARM, PAPER, pygame


def shows_banner(frame):
    return (frame[:48] == ALARM).all(axis=-1).sum() > 1000


@pytest.mark.parametrize(("env_id", "n_agents"), [(PENDULUMS, 1), (PENDULUMS, 64), (TMAZE, 4)])
def test_frames_move_and_are_antialiased(env_id, n_agents):
    env = gym.make(env_id, n_agents=n_agents, render_mode="rgb_array")
    env.reset(seed=0)
    first = env.render()
    for _ in range(10):
        env.step(np.zeros(env.action_space.shape))
    assert (first.shape, first.dtype) == ((528, 960, 3), np.uint8)
    assert (first[60:] != env.render()[60:]).any()
    assert len(np.unique(first[60:].reshape(-1, 3), axis=0)) > 25


def test_an_abort_is_announced():
    env = gym.make(PENDULUMS, render_mode="rgb_array")
    env.reset()
    assert not shows_banner(env.render())
    while not env.step([[-1, 1], [1, -1]])[2]:
        pass
    assert shows_banner(env.render())


def test_the_swap_is_announced_when_it_happens():
    env = gym.make(TMAZE, render_mode="rgb_array")
    env.reset(seed=0)
    for _ in range(env.unwrapped.world.snapshot()["swap_step"] - 1):
        env.step([[0]])
    assert not shows_banner(env.render())
    env.step([[0]])
    assert shows_banner(env.render())


def test_a_chain_keeps_its_length_and_sags_less_as_it_tightens():
    chains = [hanging_chain(span, 0.35) for span in (0.1, 0.2, 0.3, 0.35)]
    for chain in chains:
        assert sum(itertools.starmap(math.dist, itertools.pairwise(chain))) == pytest.approx(
            0.35, rel=0.02
        )
    lowest = [min(y for _, y in chain) for chain in chains]
    assert lowest == sorted(lowest)
    assert lowest[-1] == 0


def test_closing_one_env_or_pygame_itself_leaves_another_drawing():
    closed, shown, drawn = (
        gym.make(PENDULUMS, render_mode=mode) for mode in ("human", "human", "rgb_array")
    )
    for env in (closed, shown, drawn):
        env.reset()
    before = drawn.render()
    for interruption in (
        [closed.close],
        [pygame.quit],
        [pygame.quit, pygame.init],
        [pygame.display.quit, pygame.display.init],
        [pygame.font.quit, pygame.font.init],
    ):
        for call in interruption:
            call()
        shown.step(np.zeros((2, 2)))
        assert np.array_equal(drawn.render(), before)
    shown.close()


@pytest.mark.parametrize("env_id", [PENDULUMS, TMAZE])
def test_drawing_needs_nothing_that_plain_pygame_lacks(env_id, monkeypatch):
    for lacking in ("pygame.Window", "pygame.draw.aacircle", "pygame.FRect"):
        monkeypatch.delattr(lacking, raising=False)
    with gym.make(env_id, render_mode="human") as env:
        env.reset()
        picture = env.unwrapped._viewer._window._renderer.to_surface()
    assert picture.get_at((0, 0))[:3] == PAPER


def test_human_mode_without_a_display_says_so_once():
    code = f"""
import gymnasium as gym, evolvarium
env = gym.make("{PENDULUMS}", render_mode="human")
env.reset(); env.step(env.action_space.sample())
"""
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER", "XDG_RUNTIME_DIR")
    done = python(
        "-c", code, env={key: value for key, value in os.environ.items() if key not in hidden}
    )
    assert (done.returncode, done.stderr.count("no display")) == (0, 1)
