"""One set of promises, over the whole registry."""

import pickle

import gymnasium as gym
import numpy as np
import pytest
from PIL import Image
from support import play

import evolvarium
from evolvarium.training.catalogue import BUILT_IN, METHODS

TRAINABLE = [name for name in BUILT_IN if METHODS[name].can_train()]
CASES = [
    (method, task)
    for task in ("pendulums", "tmaze")
    for method in TRAINABLE
    if (method, task) != ("classical", "tmaze")
]


def small(method):
    if "population" in METHODS[method].model_fields:
        return {"generations": 4, "population": 20}
    return {"steps": 600, "round_steps": 200, "slots": 4} | (
        {"learning_starts": 100} if method == "sac" else {}
    )


@pytest.mark.parametrize(("method", "task"), CASES)
def test_a_method_is_interchangeable(method, task, tmp_path):
    options = small(method) | {"episode_steps": 150, "n_agents": 2, "seed": 1}
    run = evolvarium.train(method, task, out=tmp_path, **options)
    again = evolvarium.train(method, task, workers=3, **options)
    assert (again.history, again.champion.genome, again.held_out) == (
        run.history,
        run.champion.genome,
        run.held_out,
    )
    assert 0 < run.simulated_steps <= run.steps == run.history[-1]["steps"]

    policy = evolvarium.load(tmp_path)
    assert evolvarium.evaluate(policy, held_out=True).fitness[0] == run.held_out
    evolvarium.check(policy, task)
    assert_same_through_every_interface(policy, policy.settings.task.replace(n_agents=3))

    evolvarium.record(policy, tmp_path / "episode.gif", seconds=0.2, n_agents=1)
    with Image.open(tmp_path / "episode.gif") as gif:
        assert gif.n_frames > 1


def assert_same_through_every_interface(policy, task):
    env_id, options = evolvarium.ENV_IDS[task.name], task.model_dump()
    reset = {"seed": 0, "options": task.trials[0]}
    scores = evolvarium.evaluate([policy] * 40, task, workers=2)
    expected = scores.episode_fitness[0, 0]
    assert (scores.episode_fitness == scores.episode_fitness[0]).all()
    assert play(gym.make(env_id, **options), policy, **reset)["fitness"] == expected

    envs, ended = gym.make_vec(env_id, 2, **options), False
    observations, _ = envs.reset(**reset)
    policy.reset()
    while not ended:
        action = policy.act(observations[0])
        observations, _, terminated, truncated, info = envs.step([action, -action])
        ended = terminated[0] or truncated[0]
    assert info["fitness"][0] == expected

    env = evolvarium.parallel_env(task)
    observations, _ = env.reset(**reset)
    policy = pickle.loads(pickle.dumps(policy))
    policy.reset()
    while env.agents:
        action = policy.act(np.array(list(observations.values())))
        observations, _, _, _, infos = env.step(dict(zip(env.agents, action, strict=True)))
    assert infos["agent_0"]["fitness"] == expected


@pytest.mark.parametrize(
    "method", [name for name in TRAINABLE if "population" in METHODS[name].model_fields]
)
def test_evolutionary_methods_pass_the_public_checker(method):
    assert evolvarium.check(METHODS[method]) is None
