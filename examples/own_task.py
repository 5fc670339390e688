"""A task in plain Python gets every method and every interface."""

import gymnasium as gym
import numpy as np

import evolvarium
from evolvarium import Actuator, Body, Sensor


class Gathering(evolvarium.Task):
    """Agents on a line each see where the others are on average, and should meet."""

    n_agents: int = 3
    episode_steps: int = 20
    speed: float = 0.1

    @property
    def body(self):
        return Body((Sensor("offset", low=-2, high=2),), (Actuator("move"),))

    def world(self):
        return Line(self)


class Line(evolvarium.PythonWorld):
    def begin(self, seed, start):
        self.x = np.random.default_rng(seed).uniform(-1, 1, self.task.n_agents)
        return self.offsets()

    def advance(self, action):
        self.x = (self.x + self.task.speed * action[:, 0]).clip(-1, 1)
        return self.offsets(), -abs(self.offsets()[:, 0]), False

    def global_state(self):  # optional: what env.state() gives a centralised critic
        return self.x

    def offsets(self):
        return (self.x.mean() - self.x)[:, None]


evolvarium.check(Gathering)
evolvarium.register("gathering", Gathering)
print("held out", evolvarium.train("cma-mlp", "gathering", generations=10, population=20).held_out)
print("observation", gym.make("evolvarium/gathering-v0", n_agents=2).reset(seed=0)[0].ravel())
