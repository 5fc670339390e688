import gymnasium as gym
import numpy as np
import pytest
from pettingzoo.test.state_test import test_parallel_env as pettingzoos_state_test
from support import PENDULUMS, TMAZE

import evolvarium
from evolvarium import Actuator, Body, Sensor

pettingzoos_state_test.__test__ = False
BLIND = Body((Sensor("nothing"),), (Actuator("push"),))


class Drift(evolvarium.CompiledTask):
    n_agents: int = 2
    episode_steps: int = 8

    body = BLIND
    agent_state = {"place": 2, "moved": bool}  # noqa: RUF012
    world_state = {"wind": float, "goal": int}  # noqa: RUF012
    reset_options = ("wind",)
    counters = ("pushes",)
    descriptors = ("effort",)

    def reset(self, world, agents):
        world.goal = 7

    def sense(self, world, agents):
        pass

    def step(self, world, agents):
        for agent in agents:
            agent.place[0] += agent.action[0]
            agent.place[1] -= 1
            agent.moved = agent.action[0] != 0
            world.pushes += agent.moved
            world.effort += abs(agent.action[0])


class Silent(evolvarium.PythonWorld):
    def begin(self, seed, start):
        self.state = np.random.default_rng(seed).random((2, 2))
        return [[0.5]]

    def advance(self, action):
        self.state += action
        return [[0.5]], [0], False


class Telling(Silent):
    def global_state(self):
        return self.state


class Plain(evolvarium.Task):
    episode_steps: int = 8
    tells: bool = True
    body = BLIND

    def world(self):
        return (Telling if self.tells else Silent)(self)


@pytest.mark.parametrize(
    ("env_id", "options"),
    [
        (PENDULUMS, {"n_agents": 3, "start": "random", "episode_steps": 40}),
        (TMAZE, {"n_agents": 4, "episode_steps": 40}),
        (TMAZE, {"n_agents": 3, "episode_steps": 40, "physics": "compiled"}),
        (PENDULUMS, {"task": Drift()}),
        (PENDULUMS, {"task": Plain()}),
    ],
)
def test_every_interface_gives_the_same_state(env_id, options):
    env, envs = gym.make(env_id, **options), gym.make_vec(env_id, 19, **options)
    team = evolvarium.parallel_env(env.task)
    assert env.state_space == envs.single_state_space == team.state_space
    for each in (env, envs, team):
        with pytest.raises(gym.error.ResetNeeded):
            each.state()
    env.reset(seed=17), team.reset(seed=17), envs.reset(seed=0)
    rng = np.random.default_rng(0)
    while env.world.running:
        actions = rng.uniform(-0.3, 0.3, envs.action_space.shape).astype(np.float32)
        env.step(actions[17]), envs.step(actions)
        team.step(dict(zip(team.agents, actions[17], strict=True)))
        assert env.state().tobytes() == envs.state()[17].tobytes() == team.state().tobytes()
    assert env.state() in env.state_space
    assert envs.state() in envs.state_space
    pettingzoos_state_test(team)


def test_the_pendulums_state_is_exact_under_sensor_noise():
    env = gym.make(PENDULUMS, sensor_noise=0.02)
    env.reset(options={"angles": [0, np.pi / 2]})
    assert env.state() == pytest.approx([-0.4, -0.2, 0, 0, 1, 0, 0, 1, 0, 0], abs=1e-7)
    env.step([[1, -1], [-1, -1]])
    assert env.state()[[2, 3, 9]] == pytest.approx([0.07 / 2, 0, 0.2943 / 5 / np.pi], abs=1e-4)


def test_the_mazes_state_foretells_each_reward():
    env, policy = gym.make(TMAZE), evolvarium.load("zoo:tmaze-reference")
    observation, _ = env.reset(seed=0)
    sides = []
    while env.world.running:
        high_side = env.state()[-3]
        observation, reward, *_ = env.step(policy.act(observation))
        _, x, *_, arrived, _, _, _, _ = env.state()
        assert reward == arrived * (10 if x * high_side > 0 else 1)
        sides += [high_side] * int(arrived)
    assert set(sides) == {-1, 1}


def test_the_mazes_state_shows_the_queue():
    env = gym.make(TMAZE, n_agents=3)
    env.reset(seed=0)
    for _ in range(60):  # the first robot blocks the start, and is sent to the back
        env.step(np.ones((3, 1)))
    present, _, y, *_, before = env.state()[:-3].reshape(7, 3)
    assert present.tolist() == [0, 1, 0]
    assert y == pytest.approx([0, 6 / 48, 0], abs=0.02)
    assert [*before, env.state()[-1]] == pytest.approx([1 / 3, 0, 0, 10 / 50])


@pytest.mark.parametrize(("options", "wind"), [({}, 0), ({"wind": 3}, 3)])
def test_a_compiled_task_gets_a_state_from_its_fields(options, wind):
    env = gym.make(PENDULUMS, task=Drift())
    env.reset(options=options)
    env.step([[0.5], [0]])
    assert env.state().tolist() == [0.5, -1, 0, -1, 1, 0, wind, 7, 1, 1 / 8]


def test_a_state_without_its_episode_axis_is_refused():
    class Flat(Drift):
        def global_state(self, world, agents):
            return [agents.place, 3.0]

    with pytest.raises(evolvarium.InputError, match="first axis"):
        _ = gym.make(PENDULUMS, task=Flat()).state_space


def test_a_world_without_a_state_says_so_and_pettingzoo_stacks_its_observations():
    env, team = (
        gym.make(PENDULUMS, task=Plain(tells=False)),
        evolvarium.parallel_env(Plain(tells=False)),
    )
    env.reset(), team.reset()
    assert not hasattr(env, "state_space")
    with pytest.raises(evolvarium.InputError, match="global_state"):
        env.state()
    assert (team.state().tolist(), team.state_space.shape) == ([[0.5]], (1, 1))
