import json
import pickle

import gymnasium as gym
import numpy as np
import pytest
from PIL import Image

import evolvarium
from evolvarium.envs.catalogue import make_task


class Constant:
    def __init__(self, action):
        self.action = [action]

    def reset(self):
        pass

    def act(self, observation):
        return self.action


@pytest.mark.parametrize(
    ("env_id", "ours", "theirs"),
    [("CartPole-v1", [-0.2, 0.1], 1), ("Pendulum-v1", [0.5], np.float32([1.0]))],
)
def test_fitness_is_the_environments_own_return(env_id, ours, theirs):
    env, total, ended = gym.make(env_id), 0.0, False
    env.reset(seed=7)
    while not ended:
        _, reward, *endings, _ = env.step(theirs)
        total, ended = total + reward, any(endings)
    assert evolvarium.evaluate([Constant(ours)], env_id, seed=7).fitness[0] == pytest.approx(total)


def test_cart_pole_is_learnt_saved_and_drawn(tmp_path):
    run = evolvarium.train("cma-mlp", "CartPole-v1", generations=5, population=20, out=tmp_path)
    assert run.held_out > 100
    assert evolvarium.evaluate(tmp_path, held_out=True).fitness[0] == run.held_out
    evolvarium.record(tmp_path, tmp_path / "pole.gif", seconds=0.5)
    with Image.open(tmp_path / "pole.gif") as gif:
        assert gif.n_frames > 1


def test_it_takes_the_environments_options_and_pickles():
    task = make_task("Pendulum-v1", env_options={"g": 1.0})
    assert pickle.loads(pickle.dumps(task)) == task
    assert (
        evolvarium.evaluate(Constant([0]), task).fitness
        != evolvarium.evaluate(Constant([0]), "Pendulum-v1").fitness
    )


@pytest.mark.parametrize(
    ("task", "options", "message"),
    [
        ("FrozenLake-v1", {}, "Box observations"),
        ("Cartpole-v1", {}, "Did you mean 'CartPole-v1'"),
        ("CartPole-v1", {"n_agents": 2}, "n_agents"),
        ("CartPole-v1", {"env_options": {"colour": 1}}, "colour"),
        ("no_such_module:Env-v0", {}, "Cannot import"),
    ],
)
def test_unsuitable_ids_are_refused(task, options, message):
    with pytest.raises(evolvarium.InputError, match=message):
        evolvarium.train("ahhs", task, **options)


def test_a_policy_file_cannot_name_a_module_to_import(tmp_path, champion, monkeypatch):
    (tmp_path / "planted.py").write_text("raise RuntimeError('imported')")
    monkeypatch.syspath_prepend(tmp_path)
    path = tmp_path / "policy.json"
    path.write_text(json.dumps(json.loads(champion.to_text()) | {"task": "planted:CartPole-v1"}))
    with pytest.raises(evolvarium.InputError, match="Unknown task"):
        evolvarium.load(path)
