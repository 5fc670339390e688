import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium import spaces
from stable_baselines3 import A2C, DQN, PPO, SAC, TD3
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.vec_env import VecFrameStack, VecNormalize
from support import PENDULUMS
from torch import nn

import evolvarium
from evolvarium import InputError, SB3Policy, from_sb3

SEEDED = {"seed": 0}
OFF_POLICY = SEEDED | {"buffer_size": 50}


class Panel(gym.Env):
    observation_space = spaces.Dict(
        dial=spaces.Box(0, 50, (2,)), lamp=spaces.Discrete(3), pair=spaces.MultiDiscrete([2, 3])
    )

    def __init__(self, moved, colours=None):
        self.action_space = moved

    def reset(self, *, seed=None, options=None):
        self.observation_space.seed(seed)
        return self.observation_space.sample(), {}

    def step(self, action):
        return self.observation_space.sample(), float(np.sum(action)), False, False, {}


@pytest.fixture(scope="module", autouse=True)
def _panels():
    moved = {
        "Knobs-v0": spaces.MultiDiscrete([2, 2]),
        "Switches-v0": spaces.MultiBinary(4),
        "Sliders-v0": spaces.Box(np.float32([0, -5, 1, -1]), np.float32([3, 1, 2, 1])),
    }
    for env_id, space in moved.items():
        gym.register(
            env_id, Panel, max_episode_steps=9, kwargs={"moved": space, "colours": object()}
        )
    yield
    for env_id in moved:
        del gym.registry[env_id]


def shaken(model):
    with torch.no_grad():
        for parameter in model.policy.parameters():
            parameter += 0.1 * torch.randn_like(parameter)
    return model


def assert_acts_as(model, policy, env_id):
    """Step by step in the env itself, and then through `evaluate`."""
    env, total, normaliser = gym.make(env_id), 0.0, model.get_vec_normalize_env()
    observation, _ = env.reset(seed=3)
    for _ in range(8):
        seen = normaliser.normalize_obs(observation) if normaliser else observation
        expected = model.predict(seen, deterministic=True)[0]
        assert policy.act(observation) == pytest.approx(expected, abs=1e-4)
        observation, reward, *_ = env.step(expected.item() if not expected.ndim else expected)
        total += reward
    scores = evolvarium.evaluate([policy, SB3Policy(model)], env_id, seed=3, episode_steps=8)
    assert scores.fitness == pytest.approx([total] * 2, abs=1e-3)


@pytest.mark.parametrize(
    ("algorithm", "env_id", "options"),
    [
        (PPO, "CartPole-v1", SEEDED),
        (PPO, "Pendulum-v1", SEEDED),
        (SAC, "Pendulum-v1", OFF_POLICY),
        (TD3, "Pendulum-v1", OFF_POLICY),
        (DQN, "Acrobot-v1", OFF_POLICY),
        (A2C, "CliffWalking-v1", SEEDED),
    ],
)
def test_a_model_of_a_plain_id_acts_as_it_did(algorithm, env_id, options):
    model = shaken(algorithm("MlpPolicy", env_id, **options))
    assert_acts_as(model, from_sb3(model), env_id)


@pytest.mark.parametrize("env_id", ["Knobs-v0", "Switches-v0", "Sliders-v0"])
def test_so_does_one_with_a_partly_normalised_dict(env_id):
    env = VecNormalize(make_vec_env(lambda: gym.make(env_id)), norm_obs_keys=["dial"])
    model = shaken(A2C("MultiInputPolicy", env, **SEEDED).learn(20))
    policy = from_sb3(model)
    assert policy.settings.task.env_options == {}
    assert_acts_as(model, policy, env_id)


def with_trunk(forward, *modules):
    class Trunk(nn.Module):
        latent_dim_pi = latent_dim_vf = 3

        def __init__(self):
            super().__init__()
            self.policy_net = nn.Sequential(*modules)

        def forward_actor(self, seen):
            return forward(self.policy_net, seen)

    class Own(ActorCriticPolicy):
        def _build_mlp_extractor(self):
            self.mlp_extractor = Trunk()

    return PPO(Own, "Pendulum-v1", seed=0)


def test_a_trunk_that_ends_in_a_linear_layer_gains_no_activation():
    layers = nn.Linear(3, 5), nn.ReLU(), nn.Dropout(), nn.Linear(5, 3, bias=False)
    model = shaken(with_trunk(lambda net, seen: net(seen), *layers))
    assert_acts_as(model, from_sb3(model), "Pendulum-v1")


@pytest.mark.parametrize(
    ("forward", "activation"),
    [
        (lambda net, seen: net(seen) + seen, nn.Tanh),
        (lambda net, seen: net(seen) * 1.05, nn.Tanh),
        (lambda net, seen: net(seen), nn.GELU),
    ],
)
def test_other_networks_are_pointed_to_the_plain_wrapper(forward, activation):
    with pytest.raises(InputError, match="SB3Policy"):
        from_sb3(with_trunk(forward, nn.Linear(3, 3), activation()))


@pytest.mark.parametrize(("algorithm", "options"), [(A2C, SEEDED), (SAC, OFF_POLICY)])
def test_a_saved_model_keeps_its_task_and_asks_for_its_normaliser(tmp_path, algorithm, options):
    given = {"n_agents": 1, "motor": "acceleration", "pole_length": 1.0}
    env = evolvarium.sb3_env("pendulums", 2, **given)

    def reloaded(model):
        model.learn(20).save(tmp_path / "model")
        return algorithm.load(tmp_path / "model")

    plain = algorithm("MlpPolicy", env, **options)
    assert from_sb3(reloaded(plain), "pendulums").to_text() == from_sb3(plain).to_text()
    assert from_sb3(plain).settings.task == env.task
    assert from_sb3(plain, n_agents=3).settings.task == env.task.replace(n_agents=3)

    normalised = algorithm("MlpPolicy", VecNormalize(env), **options)
    loaded = reloaded(normalised)
    normalised.get_env().save(tmp_path / "normaliser.pkl")
    for convert in from_sb3, SB3Policy:
        with pytest.raises(InputError, match=r"VecNormalize\.load"):
            convert(loaded)
    normaliser = VecNormalize.load(tmp_path / "normaliser.pkl", env)
    assert from_sb3(loaded, normaliser=normaliser).to_text() == from_sb3(normalised).to_text()
    assert from_sb3(loaded, normaliser=False).genome != from_sb3(normalised).genome


def test_the_options_of_gym_make_are_recorded():
    env = gym.make("Pendulum-v1", max_episode_steps=7, g=2.0, render_mode="rgb_array")
    task = from_sb3(PPO("MlpPolicy", env, **SEEDED), "Pendulum-v1").settings.task
    assert (task.env_options, task.episode_steps) == ({"g": 2.0}, 7)
    env = gym.make(PENDULUMS, n_agents=1, pole_length=1.0)
    assert from_sb3(PPO("MlpPolicy", env, **SEEDED)).settings.task == env.unwrapped.task


def test_a_model_that_met_another_env_than_the_task_is_refused():
    doubled = gym.wrappers.TransformObservation(
        gym.make("Pendulum-v1"), lambda seen: 2 * seen, None
    )
    wider = gym.wrappers.RescaleAction(gym.make("Pendulum-v1"), np.float32(-5), np.float32(5))
    stacked = VecFrameStack(make_vec_env("Pendulum-v1"), 2)
    for env, message in (
        (doubled, "ObservationWrapper"),
        (wider, "acts in"),
        (stacked, "FrameStack"),
    ):
        with pytest.raises(InputError, match=message):
            from_sb3(PPO("MlpPolicy", env, **SEEDED))


def test_no_pickle_is_opened(tmp_path):
    path = tmp_path / "model.zip"
    path.write_bytes(b"PK")
    for attempt in evolvarium.load, evolvarium.evaluate, from_sb3, SB3Policy:
        with pytest.raises(InputError, match=r"PPO\.load"):
            attempt(path)
    with pytest.raises(InputError, match=r"VecNormalize\.load"):
        from_sb3(PPO("MlpPolicy", "Pendulum-v1", **SEEDED), normaliser=path)
