"""A user's CompiledTask gets all that a built-in task gets."""

import copy

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import parallel_api_test
from support import play

import evolvarium
from evolvarium import Actuator, Body, Sensor
from evolvarium.envs.pendulums.task import Pendulums
from evolvarium.viewing import demo
from evolvarium.viewing.playback import Playback
from evolvarium.viewing.window import Window

RACE = "evolvarium/race-v0"


class Race(evolvarium.CompiledTask):
    """Runners on a line win when all are past the goal, and lose if one falls off the back."""

    n_agents: int = 2
    episode_steps: int = 40
    stride: float = 0.25
    noise: float = 0.0

    body = Body((Sensor("to go", -20, 20),), (Actuator("run"),))
    agent_state = {"x": float, "lead": float}  # noqa: RUF012
    world_state = {"goal": float, "x": float, "distance": float}  # noqa: RUF012
    reset_options = ("lead",)
    counters = ("steps_back", "distance")
    violations = ("fell",)
    traced = ("x",)
    canvas_size = (100, 50)
    demo = evolvarium.Demo(None, {"n_agents": 3})

    def reset(self, world, agents):
        world.goal = world.uniform(1, 2)
        for runner in agents:
            if not np.isnan(runner.lead):
                runner.x = runner.lead

    def sense(self, world, agents):
        for runner in agents:
            runner.observation[0] = world.goal - runner.x + world.normal(0, self.noise)

    def step(self, world, agents):
        for runner in agents:
            runner.x += self.stride * runner.action[0]
            runner.reward += runner.action[0]
            world.steps_back += runner.action[0] < 0
            world.distance += abs(self.stride * runner.action[0])
            if runner.x < -1:
                world.end("fell")
        world.x = min(runner.x for runner in agents)
        if world.x > world.goal:
            world.end()

    def draw(self, canvas, world, agents):
        canvas.box("red" if world.violation else "white", (0, 0), (canvas.width, 10))
        for runner in agents:
            canvas.disc("blue", (40 + 20 * runner.x, 30), 4)

    def disturb(self, world, key):
        world.agents[0].x += 1
        world.state.goal = 9


class Steady:
    def __init__(self, pace):
        self.pace = pace

    def reset(self):
        pass

    def act(self, observation):
        return np.full((len(observation), 1), self.pace)


evolvarium.register("race", Race)


def test_actions_are_clipped_and_rewards_and_counters_add_up():
    env = gym.make(RACE)
    (goal, _), _ = env.reset(seed=0)
    observation, reward, terminated, truncated, info = env.step([[7], [-0.5]])
    assert observation.ravel() == pytest.approx(goal - [0.25, -0.125])
    assert (reward, terminated, truncated, info["rewards"].tolist()) == (
        0.25,
        False,
        False,
        [1, -0.5],
    )
    assert (info["steps_back"], info["distance"]) == (1, 0.375)
    assert env.reset()[1]["distance"] == 0


@pytest.mark.parametrize(("pace", "violation"), [(1, None), (-1, "fell")])
def test_an_episode_can_end_well_or_by_a_violation(pace, violation):
    env = gym.make(RACE, render_mode="rgb_array")
    (goal, _), _ = env.reset(seed=3)
    steps = 1
    while not (last := env.step([[pace], [pace]]))[2]:
        steps += 1
    assert (steps, last[3], last[4]["violation"]) == (
        5 if violation else goal // 0.25 + 1,
        False,
        violation,
    )
    assert env.render()[2, 2].tolist() == ([255, 0, 0] if violation else [255, 255, 255])
    scores = evolvarium.evaluate(Steady(pace), "race", seed=3)
    assert (scores.steps[0], scores.metrics["distance"][0]) == (steps, steps / 2)


def test_a_reset_option_fills_its_field():
    env = gym.make(RACE)
    usual, ahead = (env.reset(seed=0, options=given)[0] for given in ({}, {"lead": [0.5, -1]}))
    assert (usual - ahead).ravel() == pytest.approx([0.5, -1])
    with pytest.raises(evolvarium.InputError, match="lead must be 2 finite numbers"):
        env.reset(options={"lead": [1]})


def test_the_libraries_own_checkers_and_ours_pass():
    check_env(gym.make(RACE).unwrapped, skip_render_check=True)
    with pytest.warns(UserWarning, match="Unknown reset option"):
        parallel_api_test(evolvarium.parallel_env("race"))
    assert evolvarium.check(Race(noise=0.1)) is None


def test_a_vector_env_equals_separate_envs_through_endings_and_partial_resets():
    together = gym.make_vec(RACE, 19, noise=0.1)
    apart = gym.make_vec(RACE, 19, vectorization_mode="sync", noise=0.1)
    assert np.array_equal(together.reset(seed=5)[0], apart.reset(seed=5)[0])
    rng = np.random.default_rng(0)
    for step in range(60):
        actions = rng.normal(0.3, 1, (19, 2, 1))
        ours, theirs = together.step(actions), apart.step(actions)
        np.testing.assert_equal(ours[:4], theirs[:4])
        np.testing.assert_equal(
            *({key: info[key] for key in Race.counters} for *_, info in (ours, theirs))
        )
        if step == 9:
            mask = np.arange(19) % 3 == 0
            together = copy.deepcopy(together)
            np.testing.assert_equal(
                *(e.reset(options={"reset_mask": mask})[0] for e in (together, apart))
            )


@pytest.mark.parametrize("method", ["ahhs", "neat", "ctrnn"])
def test_methods_learn_it_and_an_episode_keeps_its_bits(method):
    run = evolvarium.train(method, "race", noise=0.1, generations=8, population=30)
    assert run.held_out > 4
    fitness = evolvarium.evaluate([run.champion] * 20, seed=7).fitness
    with evolvarium.plain_python():
        plain = play(gym.make(RACE, noise=0.1), run.champion, seed=7)["fitness"]
    assert {*fitness, play(gym.make(RACE, noise=0.1), run.champion, seed=7)["fitness"]} == {plain}


def test_its_demo_plays_and_takes_keys(monkeypatch):
    seen, keys = [], iter("xq")
    monkeypatch.setattr(Race, "demo", Race.demo._replace(policy=Steady(0)))
    monkeypatch.setattr(Playback, "frame", lambda self, *_: seen.append(self.world.snapshot()))
    monkeypatch.setattr(Window, "show", lambda _, frame, __: [next(keys)] if frame is None else [])
    demo.demo("race")
    assert ([moment["x"].tolist() for moment in seen], seen[1]["goal"]) == (
        [[0, 0, 0], [1, 0, 0]],
        9,
    )


def test_a_subclass_builds_on_a_built_in_tasks_rule():
    class Frugal(Pendulums):
        price: float = 0.5

        def step(self, world, agents):
            Pendulums.step(self, world, agents)
            for cart in agents:
                cart.reward -= self.price

    policy = evolvarium.load("zoo:pendulums-2")
    usual, frugal = (evolvarium.evaluate(policy, task).fitness for task in (Pendulums(), Frugal()))
    assert frugal == pytest.approx(usual - 0.5)


def racing(**members):
    return type("Faulty", (Race,), members | {"__module__": __name__})


def peeking(self, world, agents):
    for index, runner in enumerate(agents):
        runner.reward = agents[index + 1].x


def dividing(self, world, agents):
    agents[0].reward = world.goal / 0


@pytest.mark.parametrize(
    ("part", "message"),
    [
        (racing(step=peeking), r"(?s)index \+ 1.*out of range"),
        (racing(step=lambda self, world, agents: True), "must return nothing"),
        (racing(step=dividing), "a reward of inf at step 1"),
        (racing(step=lambda self, world, agents: world.end("tripped")), "`violations`"),
        (racing(sense=lambda self, world, agents: world.end()), "Unknown field of world 'end'"),
        (racing(sense=peeking), "agent.reward cannot be changed"),
        (racing(step=lambda self, world, agents: agents.x), "whole team"),
        (racing(step=lambda self, world, agents: np.zeros(len(agents))), "known when"),
        (racing(step=lambda self, agents: None), r"def step\(self, world, agents\)"),
        (racing(agent_state={"reward": float}), "there already"),
        (racing(reset_options=("wind",)), "needs a field"),
        (racing(traced=("y",)), "`traced` names 'y'"),
        (racing(draw=lambda self, canvas, world, agents: world.y), "Drawing the scene raised"),
        (racing(draw=lambda self, canvas, world, agents: None), "blank"),
        (racing(is_random=property(lambda self: False)), "depend on their seed"),
    ],
)
def test_the_checker_names_the_fault(part, message):
    with pytest.raises(evolvarium.InputError, match=message):
        evolvarium.check(part)


def blinded(self, world, agents):
    for runner in agents:
        runner.observation[0] = np.nan if world.steps == 3 and world.seed == 5 else 0.0


def test_a_reward_that_is_not_finite_stops_a_run():
    evolvarium.register("divided", racing(step=dividing))
    with pytest.raises(evolvarium.NotFiniteError, match="reward of inf at step 1 of the training"):
        evolvarium.train("ahhs", "divided")


def test_a_nan_observation_is_named_with_its_episode_and_step_in_every_interface():
    evolvarium.register("blinded", racing(sense=blinded, step=lambda self, world, agents: None))
    champion = evolvarium.train("ahhs", "blinded", generations=1, population=4).champion
    envs = gym.make_vec("evolvarium/blinded-v0", 8)

    def step_all():
        envs.reset(seed=0)
        for _ in range(3):
            envs.step(envs.action_space.sample())

    for playing in (
        lambda: evolvarium.evaluate(champion, seed=5),
        lambda: play(gym.make("evolvarium/blinded-v0"), champion, seed=5),
        step_all,
    ):
        with pytest.raises(evolvarium.NotFiniteError, match=r"holds NaN at step 3 .* seed 5\."):
            playing()


def test_a_team_of_none_is_refused():
    with pytest.raises(evolvarium.InputError, match="n_agents must be from 1"):
        gym.make(RACE, n_agents=0)
