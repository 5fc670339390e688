"""What each way of using the harness costs, over the work that it cannot avoid."""

import tempfile
import time

import gymnasium as gym
import numpy as np
from sections.tools import row, table, use_one_core

import evolvarium
from evolvarium.simulation.rollout import Simulator

PENDULUMS = "evolvarium/CoupledPendulums-v0"


def compare(name, basis, work, bare, repeats=15):
    """They take turns at going first, after one round to warm up."""
    timings = np.zeros((repeats + 1, 2))
    for turn, timing in enumerate(timings):
        for at, each in [*enumerate((work, bare))][:: (-1) ** turn]:
            started = time.perf_counter()
            each()
            timing[at] = time.perf_counter() - started
    ratio = np.median(timings[1:, 0] / timings[1:, 1])
    row(name, f"{np.median(timings[1:, 0]) * 1e3:.3g}", basis, f"{ratio:.2f}x")


def objective(method, population):
    parent = evolvarium.load(f"zoo:pendulums-{method}")
    goal = evolvarium.objective(method, "pendulums", start_from=parent)
    noise = np.random.default_rng(0).normal(size=(population, goal.size))
    matrix, task = goal.start + goal.step_size / 10 * noise, parent.settings.task
    encoding, episodes = parent.settings.method.decoder(task), task.test_episodes()
    genomes, simulator = encoding.unscaled(matrix), Simulator()
    compare(
        f"`objective`, {population:,} of `{method}`",
        "decoding and rollout",
        lambda: goal(matrix),
        lambda: simulator.run(encoding.decode(genomes), task, episodes),
        repeats=min(10_000 // population, 99),
    )


def conditions(count, policies):
    each = [{"pole_length": 0.5 + at / 1000} for at in range(count)]
    team = [evolvarium.load("zoo:pendulums-ahhs").controller] * policies
    compare(
        f"`evaluate`, {policies} policies in {count} conditions",
        "a call for each",
        lambda: evolvarium.evaluate(team, "pendulums", conditions=each),
        lambda: [evolvarium.evaluate(team, "pendulums", **one) for one in each],
    )


def folder(method, generations):
    def stored():
        with tempfile.TemporaryDirectory() as out:
            evolvarium.train(method, "pendulums", generations=generations, out=out)

    compare(
        f"`train {method}`, {generations} generations, with `out`",
        "without",
        stored,
        lambda: evolvarium.train(method, "pendulums", generations=generations),
        repeats=3,
    )


def state(count):
    envs = gym.make_vec(PENDULUMS, count, n_agents=5)
    envs.reset(seed=0)
    actions = np.full(envs.action_space.shape, -1, np.float32)
    compare(f"`state()` of {count:,} envs", "a step", envs.state, lambda: envs.step(actions), 999)


def main():
    use_one_core()
    table("The harness", "", "ms", "against", "cost")
    for method, population in (
        ("ahhs", 100),
        ("cma-mlp", 100),
        ("cma-experts", 100),
        ("direct-table", 100),
        ("ahhs", 10),
        ("ahhs", 3000),
    ):
        objective(method, population)
    for count, policies in ((2, 100), (64, 4)):
        conditions(count, policies)
    for method, generations in (("ahhs", 5), ("ctrnn", 200)):
        folder(method, generations)
    for count in (1, 4096):
        state(count)


main()
