import numpy as np
import pytest
from gymnasium import spaces
from pettingzoo import ParallelEnv
from pettingzoo.test import parallel_api_test
from pettingzoo.utils import parallel_to_aec
from PIL import Image

import evolvarium
from evolvarium import InputError, from_pettingzoo


class Relay(ParallelEnv):
    """Each runner is paid for naming the side of its mark. Runner i leaves after 2 + i steps."""

    metadata = {"name": "relay", "render_modes": ["rgb_array"]}  # noqa: RUF012

    def __init__(self, runners=3, pay=1.0, is_timed=False, render_mode=None):
        self.possible_agents = [f"runner_{index}" for index in range(runners)]
        self.observation_spaces = {name: spaces.Box(-1, 1, (1,)) for name in self.possible_agents}
        self.action_spaces = {name: spaces.Discrete(2) for name in self.possible_agents}
        self.pay, self.is_timed, self.render_mode = float(pay), is_timed, render_mode

    def observation_space(self, agent):
        return self.observation_spaces[agent]

    def action_space(self, agent):
        return self.action_spaces[agent]

    def reset(self, seed=None, options=None):
        self.agents, self.steps = list(self.possible_agents), 0
        self.rng = np.random.RandomState(seed)
        return self.new_marks(), {name: {} for name in self.agents}

    def new_marks(self):
        self.marks = {name: self.rng.uniform(-1, 1, 1).astype("f") for name in self.agents}
        return self.marks

    def step(self, actions):
        assert list(actions) == self.agents
        self.steps += 1
        rewards = {
            name: self.pay * (actions[name] == (self.marks[name][0] > 0)) for name in actions
        }
        leaves = {name: self.steps >= 2 + self.possible_agents.index(name) for name in actions}
        marks, never = self.new_marks(), dict.fromkeys(actions, False)
        self.agents = [name for name in actions if not leaves[name]]
        endings = (never, leaves) if self.is_timed else (leaves, never)
        return marks, rewards, *endings, {name: {} for name in actions}

    def render(self):
        return np.arange(60 * 300 * 3, dtype=np.uint8).reshape(60, 300, 3) + self.steps


@pytest.fixture(scope="module")
def run():
    evolvarium.register("relay", from_pettingzoo(Relay))
    return evolvarium.train("cma-mlp", "relay", generations=8, population=12, episodes=2, layers=[])


def mean_return(env, policy, seed):
    observations, _ = env.reset(seed=seed)
    policy.reset()
    total = 0
    while env.agents:
        actions = policy.act({name: observations[name] for name in env.agents})
        observations, rewards, *_ = env.step(actions)
        total += sum(rewards.values())
    return total / len(env.possible_agents)


def test_the_env_and_the_task_pass_the_checkers(run):
    parallel_api_test(Relay())
    evolvarium.check(from_pettingzoo(Relay))
    parallel_api_test(evolvarium.parallel_env("relay"))


def test_evolution_beats_guessing(run):
    assert run.settings.task.n_agents == 3
    assert run.held_out > 2.5  # guessing earns 1.5 of 3


@pytest.mark.parametrize("runners", [2, 3, 5])
def test_the_champion_earns_its_fitness_in_the_env_itself(run, runners):
    for seed in range(5):
        options = {"env_options": {"runners": runners}, "episodes": 1, "seed": seed}
        assert mean_return(Relay(runners), run.champion, seed) == pytest.approx(
            evolvarium.evaluate(run.champion, **options).fitness[0]
        )


@pytest.mark.parametrize("is_timed", [False, True])
def test_an_episode_ends_as_its_last_agent_does(is_timed):
    world = from_pettingzoo(Relay)(env_options={"is_timed": is_timed}).world()
    world.reset(0, np.empty(0))
    steps = [world.step(np.zeros((3, 2))) for _ in range(4)]
    assert [step[2:4] for step in steps] == [(False, False)] * 3 + [(not is_timed, is_timed)]
    observation, *_, info = steps[2]
    assert (observation[0], info["rewards"][0]) == (0, 0)
    assert observation[1:].all()


def test_it_is_saved_drawn_and_learnt_by_reinforcement(run, tmp_path):
    run.champion.save(tmp_path / "policy.json")
    assert evolvarium.evaluate(tmp_path / "policy.json", held_out=True).fitness[0] == run.held_out
    evolvarium.record(tmp_path / "policy.json", tmp_path / "relay.gif")
    with Image.open(tmp_path / "relay.gif") as gif:
        assert gif.n_frames > 1
    assert evolvarium.train("ppo", "relay", steps=600, slots=12, rollout_steps=16).held_out > 2.3


def unlike():
    env = Relay()
    env.action_spaces["runner_2"] = spaces.Discrete(3)
    return env


@pytest.mark.parametrize(
    ("make_env", "options", "message"),
    [
        (Relay(), {}, "takes a function"),
        (lambda: parallel_to_aec(Relay()), {}, "parallel_env"),
        (unlike, {}, r"runner_2 Discrete\(3\)"),
        (Relay, {"n_agents": 2}, "has 3 agents, not 2"),
        (Relay, {"env_options": {"runners": 65}}, "limit is 64"),
        (Relay, {"env_options": {"colour": 1}}, "colour"),
    ],
)
def test_unsuitable_envs_are_refused(make_env, options, message):
    with pytest.raises(InputError, match=message):
        from_pettingzoo(make_env)(**options)


def test_nan_is_reported(run):
    with pytest.raises(evolvarium.NotFiniteError, match=r"step 1 of the training .* seed 8\."):
        evolvarium.evaluate(run.champion, env_options={"pay": "nan"}, episodes=1, seed=8)
