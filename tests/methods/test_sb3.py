import random

import gymnasium as gym
import numpy as np
import pytest
import torch
from sb3_contrib import RecurrentPPO
from stable_baselines3 import A2C, PPO, SAC
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import VecNormalize
from support import PENDULUMS, TMAZE, play, python

import evolvarium

SMALL = {"n_steps": 16, "batch_size": 32}


@pytest.mark.parametrize(
    ("algorithm", "kind", "options"),
    [
        (PPO, "MlpPolicy", SMALL),
        (
            PPO,
            "MlpPolicy",
            SMALL | {"use_sde": True, "policy_kwargs": {"net_arch": [], "squash_output": True}},
        ),
        (A2C, "MlpPolicy", {"policy_kwargs": {"activation_fn": torch.nn.ReLU}}),
        (SAC, "MlpPolicy", {"buffer_size": 1000, "policy_kwargs": {"net_arch": [16, 8]}}),
        (RecurrentPPO, "MlpLstmPolicy", SMALL | {"policy_kwargs": {"lstm_hidden_size": 12}}),
    ],
)
@pytest.mark.parametrize("normalised", [False, True])
def test_plain_weights_act_like_predict(algorithm, kind, options, normalised):
    env = evolvarium.sb3_env("pendulums", 2, n_agents=2)
    env = VecNormalize(env, clip_obs=3) if normalised else env
    model = algorithm(kind, env, seed=0, **options).learn(128)
    with torch.no_grad():
        for parameter in model.policy.parameters():
            parameter += 0.15 * torch.randn_like(parameter)
    policies, memory = [evolvarium.from_sb3(model, "pendulums"), evolvarium.SB3Policy(model)], None
    for observation in np.random.default_rng(0).random((20, 3, 10), np.float32):
        seen = env.normalize_obs(observation) if normalised else observation
        expected, memory = model.predict(seen, memory, deterministic=True)
        for policy in policies:
            assert policy.act(observation) == pytest.approx(expected, abs=2e-5)


@pytest.mark.parametrize("task", ["pendulums", "tmaze"])
@pytest.mark.parametrize("reward", ["team", "own"])
def test_slots_follow_the_gymnasium_env_through_endings(task, reward):
    slots = evolvarium.sb3_env(task, 2, n_agents=3, episode_steps=60, reward=reward, seed=4)
    env = gym.make(evolvarium.ENV_IDS[task], n_agents=3, episode_steps=60)
    observations, (expected, _), endings = slots.reset(), env.reset(seed=5), 0
    for actions in np.random.default_rng(0).uniform(-0.5, 0.5, (200, 6, *slots.action_space.shape)):
        assert np.array_equal(observations[3:], expected)
        observations, rewards, dones, infos = slots.step(actions)
        expected, team, terminated, truncated, info = env.step(actions[3:])
        assert rewards[3:] == pytest.approx([team] * 3 if reward == "team" else info["rewards"])
        assert dones[3:].tolist() == [terminated or truncated] * 3
        assert [each["TimeLimit.truncated"] for each in infos[3:]] == [
            truncated and not terminated
        ] * 3
        if terminated or truncated:
            assert np.array_equal([each["terminal_observation"] for each in infos[3:]], expected)
            expected, endings = env.reset()[0], endings + 1
    assert endings >= 3


@pytest.mark.parametrize("env_id", [PENDULUMS, TMAZE])
@pytest.mark.filterwarnings("ignore:Evaluation environment is not wrapped")
def test_ppo_works_on_gym_make_as_it_is(env_id):
    env = gym.make(env_id, n_agents=2, episode_steps=40)
    model = PPO("MlpPolicy", env, n_steps=64, seed=0).learn(128)
    assert evaluate_policy(model, env, n_eval_episodes=1)[0] >= 0
    policy = evolvarium.SB3Policy(model)
    assert (
        evolvarium.evaluate(policy, env.unwrapped.task).episode_fitness[0, 0]
        == play(env, policy, seed=0)["fitness"]
    )
    with pytest.raises(evolvarium.InputError, match="SB3Policy"):
        evolvarium.from_sb3(model, env.unwrapped.task)


def test_steps_are_world_steps_and_global_generators_are_left_alone():
    def states():
        return (
            random.getstate(),
            np.random.get_state()[1].tolist(),
            torch.get_rng_state().tolist(),
            torch.get_num_threads(),
        )

    before = states()
    run = evolvarium.train(
        "ppo", "pendulums", n_agents=4, steps=4096, slots=16, rollout_steps=32, round_steps=1024
    )
    assert (run.steps, len(run.history), states()) == (4096, 4, before)


def test_without_the_extra_policies_replay_and_training_says_what_to_install(tmp_path):
    run = evolvarium.train("recurrent-ppo", "pendulums", steps=256, out=tmp_path)
    code = """
import sys
sys.modules.update(dict.fromkeys(["torch", "stable_baselines3", "sb3_contrib"]))
import evolvarium
print(evolvarium.evaluate(sys.argv[1]).fitness[0])
evolvarium.train("ppo", "pendulums")
"""
    done = python("-c", code, tmp_path)
    assert float(done.stdout) == run.fitness
    assert 'pip install ".[rl]"' in done.stderr.splitlines()[-1]
