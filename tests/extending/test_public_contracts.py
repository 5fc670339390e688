"""Parts that are written as `help()` describes them, with public names alone."""

import gymnasium as gym
import numpy as np
import pytest
from PIL import Image

import evolvarium
from evolvarium import Actuator, Body, Canvas, Sensor, analysis


class Slide(evolvarium.PythonWorld):
    def begin(self, seed, start):
        self.x = np.full(self.task.n_agents, start[0])
        if np.isnan(start[0]):
            self.x = np.random.default_rng(seed).uniform(-1, 1, self.task.n_agents)
        return self.x[:, None]

    def advance(self, action):
        self.x = (self.x + 0.25 * action[:, 0]).clip(-1, 1)
        self.counts["bumps"] += int((abs(self.x) == 1).sum())
        return self.x[:, None], -abs(self.x), False

    def snapshot(self):
        return {"x": self.x}


class Track(evolvarium.Scene):
    def draw(self, snapshot):
        canvas = Canvas(400, 100, "white")
        for agent, x in enumerate(snapshot["x"]):
            canvas.disc(canvas.agent_colour(agent), (200 + 100 * x, 50), 10)
        return canvas.frame()


class Centring(evolvarium.Task):
    episode_steps: int = 8
    body = Body((Sensor("x", low=-1, high=1),), (Actuator("move"),))
    counters = ("bumps",)
    traced = reset_options = ("x",)
    validation_sets = test_sets = 4

    def world(self):
        return Slide(self)

    def scene(self):
        return Track()

    def start_numbers(self, options):
        return np.array([options.get("x", np.nan)])


class Gain:
    def __init__(self, gain):
        self.gain = gain

    def reset(self):
        pass

    def act(self, observation):
        return np.clip(self.gain * observation, -1, 1)


class Gains(evolvarium.VectorEncoding):
    def __init__(self, body):
        super().__init__(body, low=[-4], high=[4], mutation_rate=1)

    def decode(self, genomes):
        return [Gain(gain) for (gain,) in genomes]


@pytest.fixture(autouse=True)
def registered():
    evolvarium.register("centring", Centring)
    evolvarium.register("gains", Gains)


def test_a_plain_task_is_drawn_by_its_scene(tmp_path):
    env = gym.make("evolvarium/centring-v0", render_mode="rgb_array")
    env.reset(options={"x": 0.5})
    assert tuple(env.render()[50, 250]) == Canvas.agent_colour(0)
    infos = [env.step(np.ones((1, 1), np.float32))[4] for _ in range(3)]
    assert [info["bumps"] for info in infos] == [0, 1, 2]
    assert tuple(env.render()[50, 250]) == (255, 255, 255)
    evolvarium.record(Gain(-1), tmp_path / "slide.gif", "centring")
    with Image.open(tmp_path / "slide.gif") as gif:
        assert gif.width == 400


@pytest.mark.parametrize("search", ["genetic", "cma-es", "differential"])
def test_a_vector_encoding_learns_under_every_search(search):
    seen = []
    run = evolvarium.train(
        "gains", "centring", search=search, population=8, generations=8, on_generation=seen.append
    )
    assert -4 <= run.champion.genome[0] < -2  # at -4, one step lands on the centre
    assert isinstance(seen[0].history, evolvarium.History)
    assert isinstance(seen[0].settings, evolvarium.Settings)
    episode = analysis.trace(run.champion)
    assert isinstance(episode, analysis.Trace)
    np.testing.assert_allclose(episode.world["x"], episode.sensors.values[..., 0], atol=1e-6)


def test_a_plain_worlds_rewards_are_added_in_order():
    class Uneven(evolvarium.Task):
        n_agents: int = 3
        body = evolvarium.Body((evolvarium.Sensor("nothing"),), (evolvarium.Actuator("move"),))

        def world(self):
            return Paying(self)

    class Paying(evolvarium.PythonWorld):
        def begin(self, seed, start):
            return np.zeros((3, 1))

        def advance(self, action):
            return np.zeros((3, 1)), [0.1, 0.2, 0.3], True

    world = Uneven().world()
    world.reset(0, np.empty(0))
    assert world.step(np.zeros((3, 1)))[1] == (0.1 + 0.2 + 0.3) / 3 != 0.6 / 3
