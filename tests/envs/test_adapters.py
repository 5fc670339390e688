import copy
import json
import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from pettingzoo.test import parallel_api_test, parallel_seed_test
from support import PENDULUMS, TMAZE, python

import evolvarium

CASES = pytest.mark.parametrize(
    ("env_id", "options"),
    [
        (PENDULUMS, {"n_agents": 1}),
        (PENDULUMS, {"n_agents": 5, "start": "random"}),
        (PENDULUMS, {"n_agents": 2, "sensor_noise": 0.02, "shove_rate": 2}),
        (TMAZE, {"n_agents": 1, "episode_steps": 120}),
        (TMAZE, {"n_agents": 4, "episode_steps": 120}),
        (TMAZE, {"n_agents": 3, "episode_steps": 120, "physics": "compiled"}),
    ],
)


def gentle(space, steps):
    return np.random.default_rng(0).uniform(-0.4, 0.4, (steps, *space.shape)).astype(np.float32)


@CASES
def test_gymnasiums_checker(env_id, options):
    env = gym.make(env_id, **options)
    check_env(env.unwrapped)
    env.reset()
    assert list(map(type, env.step(env.action_space.sample()))) == [
        np.ndarray,
        float,
        bool,
        bool,
        dict,
    ]


@CASES
@pytest.mark.filterwarnings("ignore:Unknown reset option")
def test_pettingzoos_checkers(env_id, options):
    parallel_api_test(evolvarium.parallel_env(env_id, **options), num_cycles=200)
    parallel_seed_test(lambda: evolvarium.parallel_env(env_id, **options))


@CASES
def test_the_vector_env_matches_separate_envs_across_autoresets(env_id, options):
    native, separate = (
        gym.make_vec(env_id, 35, mode, max_episode_steps=70, **options) for mode in (None, "sync")
    )

    def assert_same(ours, theirs):
        np.testing.assert_equal(ours, theirs)

    assert (native.observation_space, native.action_space) == (
        separate.observation_space,
        separate.action_space,
    )
    assert_same(native.reset(seed=5), separate.reset(seed=5))
    endings = 0
    for step, action in enumerate(gentle(native.action_space, 160)):
        ours = native.step(action)
        assert_same(ours, separate.step(action))
        endings += (ours[2] | ours[3]).sum()
        if step == 100:
            mask = np.arange(35) % 3 == 0
            assert_same(*(env.reset(options={"reset_mask": mask})[0] for env in (native, separate)))
    assert endings >= 35
    assert_same(native.reset()[0], separate.reset()[0])


@CASES
@pytest.mark.parametrize("adapter", ["gym", "vector", "pettingzoo"])
def test_copies_in_mid_episode_go_on_alike(env_id, options, adapter):
    options = options | {"render_mode": "rgb_array"}
    if adapter == "pettingzoo":
        env = evolvarium.parallel_env(env_id, **options)
        action = {agent: np.zeros(env.action_space(agent).shape) for agent in env.possible_agents}
    else:
        env = (
            gym.make(env_id, **options) if adapter == "gym" else gym.make_vec(env_id, 2, **options)
        )
        action = np.zeros(env.action_space.shape)
    env.reset(seed=1)
    for _ in range(50):
        env.step(action)
    env.render()
    copies = [copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
    for _ in range(60):
        expected = env.step(action)
        for other in copies:
            np.testing.assert_equal(other.step(action), expected)


@pytest.mark.parametrize("env_id", [PENDULUMS, TMAZE])
def test_spawned_workers_need_no_import(env_id):
    code = f"""
import gymnasium as gym, numpy as np
for mode, how in (("async", {{"context": "spawn"}}), ("sync", {{}})):
    envs = gym.make_vec("evolvarium:{env_id}", 2, mode, how)
    envs.reset(seed=3)
    print(envs.step(np.zeros(envs.action_space.shape, np.float32))[0].tolist())
    envs.close()
"""
    spawned, local = python("-c", code).stdout.splitlines()
    assert spawned == local


def test_each_step_returns_fresh_arrays():
    env = gym.make(PENDULUMS)
    env.reset()
    first = env.step([[1, -1], [1, -1]])
    kept = copy.deepcopy(first)
    env.step([[1, -1], [1, -1]])
    assert data_equivalence(first, kept, exact=True)


@CASES
@pytest.mark.parametrize("vector", [False, True])
def test_a_bad_action_is_refused_and_changes_nothing(env_id, options, vector):
    env, twin = (
        gym.make_vec(env_id, 2, **options) if vector else gym.make(env_id, **options)
        for _ in range(2)
    )
    good = np.zeros(env.action_space.shape)
    with pytest.raises(gym.error.ResetNeeded, match="reset"):
        env.step(good)
    env.reset(seed=0), twin.reset(seed=0)
    last_is_nan = good.copy()
    last_is_nan.flat[-1] = np.nan
    for bad, message in ((last_is_nan, "NaN"), (np.zeros(7), "shape"), ("left", "numbers")):
        with pytest.raises(evolvarium.InputError, match=message):
            env.step(bad)
    np.testing.assert_equal(env.step(good), twin.step(good))


@pytest.mark.parametrize("env_id", [PENDULUMS, TMAZE])
def test_a_step_after_the_end_is_refused(env_id):
    env = gym.make(env_id, episode_steps=1)
    env.reset()
    assert env.step(env.action_space.sample())[3]
    with pytest.raises(evolvarium.InputError, match="has ended"):
        env.step(env.action_space.sample())


@pytest.mark.parametrize(
    ("env_id", "options", "message"),
    [
        (PENDULUMS, {"n_agents": 0}, "n_agents = 0"),
        (PENDULUMS, {"n_agents": 65}, "64"),
        (PENDULUMS, {"n_agents": True}, "whole number"),
        (PENDULUMS, {"n_agent": 2}, "Did you mean 'n_agents'"),
        (PENDULUMS, {"motor": "fast"}, "'speed' or 'acceleration'"),
        (PENDULUMS, {"chain_length": float("nan")}, "chain_length"),
        (TMAZE, {"n_agents": 5}, "4"),
    ],
)
def test_bad_options_are_named(env_id, options, message):
    with pytest.raises(evolvarium.InputError, match=message):
        gym.make(env_id, **options)


def test_a_misspelt_reset_option_is_named():
    with pytest.raises(evolvarium.InputError, match="Did you mean 'high_side'"):
        gym.make(TMAZE).reset(options={"highside": "left"})
    with pytest.raises(evolvarium.InputError, match="left, right"):
        gym.make(TMAZE).reset(options={"high_side": "up"})


def test_pettingzoo_pays_each_agent_its_own_reward_and_wants_every_action():
    env = evolvarium.parallel_env("pendulums")
    env.reset()
    with pytest.raises(evolvarium.InputError, match="agent_1"):
        env.step({"agent_0": [0, 0]})
    rewards = env.step(dict.fromkeys(env.agents, (0, 0)))[1]
    assert rewards == pytest.approx({"agent_0": 0.2, "agent_1": 0.1}, abs=1e-3)


def test_an_unknown_keyword_is_refused_in_the_words_that_torchrl_looks_for():
    with pytest.raises(TypeError, match="unexpected keyword argument 'frameskip'"):
        gym.make(PENDULUMS, frameskip=1)


def test_a_pettingzoo_info_lists_only_numbers_and_still_names_the_violation():
    env = evolvarium.parallel_env("pendulums")
    first = env.reset()[1]["agent_0"]
    while env.agents:
        last = env.step({"agent_0": [1, -1], "agent_1": [-1, 1]})[4]["agent_1"]
    assert (first["violation"], json.dumps(first)) == (None, '{"fitness": 0.0}')
    for info in (last, last.copy(), copy.deepcopy(last), pickle.loads(pickle.dumps(last))):
        assert (info["violation"], info.get("violation")) == ("collision", "collision")
        assert (list(info), "violation" in info, info.get("other", 3)) == (["fitness"], True, 3)
