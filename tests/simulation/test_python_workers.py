import os
import threading
import time

import gymnasium as gym
import numpy as np
import psutil
import pytest

import evolvarium
from evolvarium.core.seeds import Purpose
from evolvarium.envs.catalogue import make_task
from evolvarium.simulation import python_workers
from evolvarium.simulation.rollout import Simulator


@pytest.fixture(autouse=True)
def _eager(monkeypatch):
    monkeypatch.setattr(python_workers, "STARTING_SECONDS", 0)
    monkeypatch.setattr(python_workers, "SHARING_SECONDS", 0)


def policy_class():
    """Made in a function, so that it travels by value as a script's classes do."""

    class Leaning:
        played = 0

        def __init__(self, gain, fails=lambda: False):
            self.gain, self.fails = gain, fails

        def reset(self):
            type(self).played += 1
            if self.fails():
                raise KeyError(self.gain)

        def act(self, observation):
            return np.cos(self.gain * observation[:, :1]) * np.linspace(1, -1, self.width)

    return Leaning


def until(is_done, work):
    due = time.monotonic() + 60
    while not is_done():
        assert time.monotonic() < due
        work()
        time.sleep(0.01)


def test_helpers_change_no_bit_and_no_error():
    kind, children = policy_class(), set(psutil.Process().children())
    gym.register(
        "Scaled-v0",
        lambda: gym.wrappers.NormalizeObservation(gym.make("Pendulum-v1")),  # it never forgets
        max_episode_steps=5,
    )
    foreign, own = make_task("Scaled-v0"), make_task("pendulums", start="random", episode_steps=5)

    def outcomes(simulator, task, count, **options):
        kind.played, kind.width = 0, len(task.body.actuators)
        policies = [kind(gain + 1, **options) for gain in range(count)]
        return simulator.run(policies, task, task.episodes_for(Purpose.TEST, sets=7)).tolist()

    with Simulator(2) as shared:
        until(lambda: 0 < kind.played < 63, lambda: outcomes(shared, foreign, 9))
        for task, count in (foreign, 9), (own, 1), (own, 4):
            assert outcomes(Simulator(), task, count) == outcomes(shared, task, count)
            assert kind.played < 7 * count
        here = os.getpid()
        picky = outcomes(shared, own, 4, fails=lambda: os.getpid() != here)
        assert (kind.played, picky) == (28, outcomes(Simulator(), own, 4))
        with pytest.raises(KeyError):
            outcomes(shared, own, 4, fails=lambda: True)
    del gym.registry["Scaled-v0"]
    left = set(psutil.Process().children()) - children
    assert all("resource_tracker" in " ".join(child.cmdline()) for child in left)


@pytest.mark.parametrize("obstacle", ["lock", "process"])
def test_what_a_helper_cannot_repeat_is_played_here(obstacle):
    kind, task = policy_class(), make_task("pendulums", start="random", episode_steps=5)

    class Local(kind):
        width = 2

        def act(self, observation):
            return super().act(observation) * (os.getpid() == self.here)

    policy, episodes = Local(1), task.episodes_for(Purpose.TEST, sets=4)
    policy.here, policy.lock = os.getpid(), threading.Lock() if obstacle == "lock" else None
    expected = Simulator().run([policy], task, episodes).tolist()
    with Simulator(2) as shared:

        def compare():
            assert shared.run([policy], task, episodes).tolist() == expected

        until(lambda: not shared._python._wanted, compare)


def test_scoring_leaves_a_policy_where_it_was():
    champion = evolvarium.train("ahhs", "CartPole-v1", generations=1, population=4).champion
    assert champion.state() == {}
