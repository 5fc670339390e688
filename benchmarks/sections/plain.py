"""What is stepped from Python: Gymnasium ids beside their bare envs, and a second core."""

import time

import gymnasium as gym
import numpy as np
from sections.tools import row, table, use_one_core

import evolvarium
from evolvarium import Actuator, Body, Sensor

TURNS = 5


class Gathering(evolvarium.Task):
    n_agents: int = 3
    episode_steps: int = 200
    body = Body((Sensor("offset", -2, 2),), (Actuator("move"),))

    def world(self):
        return Line(self)


class Line(evolvarium.PythonWorld):
    def begin(self, seed, start):
        self.x = np.random.default_rng(seed).uniform(-1, 1, self.task.n_agents)
        return (self.x.mean() - self.x)[:, None]

    def advance(self, action):
        self.x = (self.x + 0.1 * action[:, 0]).clip(-1, 1)
        offsets = self.x.mean() - self.x
        return offsets[:, None], -abs(offsets), False


class Gentle:
    def reset(self):
        pass

    def act(self, observation):
        return np.tanh(observation)


def timed(work, *arguments):
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def bare_steps(env_id):
    """A call that steps the env alone, under random actions, and returns how often."""
    env = gym.make(env_id)
    actions = [env.action_space.sample() for _ in range(50_000)]

    def work():
        env.reset(seed=0)
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()
        return len(actions)

    return work


def run_steps(method, env_id):
    """The same for a whole run, with its validation and final scoring."""
    steps = []
    # Counting would slow the runs that are timed.
    step = gym.wrappers.TimeLimit.step
    gym.wrappers.TimeLimit.step = lambda *given: steps.append(None) or step(*given)
    evolvarium.train(method, env_id, generations=5)
    gym.wrappers.TimeLimit.step = step
    return lambda: evolvarium.train(method, env_id, generations=5) and len(steps)


def rate_of(work):
    started = time.perf_counter()
    return work() / (time.perf_counter() - started)


def main():
    evolvarium.register("gathering", Gathering)
    table(
        "Plain Python on two cores, start of the second included", "", "seconds on one", "speed-up"
    )
    for name, work in {
        "`train`, a plain task": lambda size, workers: evolvarium.train(
            "cma-mlp", "gathering", generations=size, population=100, workers=workers
        ),
        "`train`, Pendulum-v1": lambda size, workers: evolvarium.train(
            "ahhs", "Pendulum-v1", generations=size, workers=workers
        ),
        "`evaluate`, a plain policy": lambda size, workers: evolvarium.evaluate(
            Gentle(), "gathering", held_out=True, episode_steps=100 * size, workers=workers
        ),
    }.items():
        work(1, 1)
        # In this order, a steady drift of the cores' speed cancels out.
        first, shared, again, last = (timed(work, 80, workers) for workers in (1, 2, 2, 1))
        alone, shared = (first + last) / 2, (shared + again) / 2
        row(name, f"{alone:.1f}", f"{alone / shared:.2f}x")

    use_one_core()
    table("Whole runs on a Gymnasium id", "id", "method", "steps a second", "/ the bare env's")
    for env_id in "Pendulum-v1", "CartPole-v1":
        for method in "ahhs", "cma-mlp":
            works = run_steps(method, env_id), bare_steps(env_id)
            own, bare = np.transpose([[*map(rate_of, works)] for _ in range(TURNS)])
            share = np.median(own / bare)
            row(f"`{env_id}`", f"`{method}`", f"{np.median(own):,.0f}", f"{share:.0%}")


main()
