import copy

import gymnasium as gym
import numpy as np
import pytest
from support import PENDULUMS, TMAZE

import evolvarium
from evolvarium import Actuator, Body, Sensor


class Waiting(evolvarium.Task):
    episode_steps: int = 5
    body = Body((Sensor("nothing"),), (Actuator("nothing"),))

    def world(self):
        return Room(self)


class Room(evolvarium.PythonWorld):
    def begin(self, seed, start):
        return [[0]]

    def advance(self, action):
        return [[0]], [1], False


def first_truncation(env, most):
    """Its step, or None, and the fitness then."""
    env.reset(seed=0)
    action = np.zeros(env.action_space.shape, np.float32)
    for step in range(1, most + 1):
        *_, truncated, info = env.step(action)
        if np.any(truncated):
            return step, np.mean(info["fitness"])
    return None, np.mean(info["fitness"])


@pytest.mark.parametrize("make", [gym.make, gym.make_vec])
@pytest.mark.parametrize(
    ("keywords", "limit"),
    [
        ({}, 4000),
        ({"max_episode_steps": 100}, 100),
        ({"max_episode_steps": 4100}, 4100),
        ({"max_episode_steps": -1}, None),
        ({"episode_steps": 4100}, 4100),
        ({"episode_steps": 100, "max_episode_steps": 50}, 50),
        ({"episode_steps": 100, "max_episode_steps": -1}, 100),
    ],
)
def test_the_limit_holds_and_is_in_the_spec(make, keywords, limit):
    env = make(PENDULUMS, **keywords)
    steps, fitness = first_truncation(env, 4200)
    assert (steps, env.spec.max_episode_steps) == (limit, limit)
    assert fitness == pytest.approx(0.1, abs=0.06)  # the poles swing about the bottom
    if limit:
        assert first_truncation(make(env.spec), 4200)[0] == limit


@pytest.mark.parametrize("mode", [None, "sync"])
@pytest.mark.parametrize(("given", "limit"), [(None, 5), (9, 9), (-1, None), (10**9, None)])
def test_a_task_in_plain_python_has_the_limit_too(mode, given, limit):
    env = gym.make_vec(PENDULUMS, 2, mode, task=Waiting(), max_episode_steps=given)
    assert first_truncation(env, 20) == (limit, limit or 20)


def test_a_copy_of_a_maze_without_a_limit_has_none():
    env = gym.make(TMAZE, max_episode_steps=-1)
    assert first_truncation(env, 3010)[0] is None
    np.testing.assert_equal(copy.deepcopy(env).step([[0]]), env.step([[0]]))


def test_a_default_env_has_no_wrapper_to_slow_it():
    env = gym.make(PENDULUMS)
    assert env is env.unwrapped


@pytest.mark.parametrize("make", [gym.make, gym.make_vec])
@pytest.mark.parametrize("limit", [0, -2, 2.5, "long"])
def test_a_bad_limit_is_refused(make, limit):
    with pytest.raises(evolvarium.InputError, match="max_episode_steps"):
        make(PENDULUMS, max_episode_steps=limit)
