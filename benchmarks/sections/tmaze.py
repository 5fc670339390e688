"""The T-maze, beside a plain loop of pymunk and numpy."""

import gymnasium as gym
import numpy as np
from peers.tmaze_plain import trial
from sections.tools import beside_training, row, table, use_one_core

import evolvarium

TRIAL_STEPS, COPIES = 3000, 64


def main():
    use_one_core()
    env, policy = gym.make("evolvarium/TMaze-v0"), evolvarium.load("zoo:tmaze-reference")
    observation, actions = env.reset(seed=0)[0], []
    for _ in range(TRIAL_STEPS):
        actions.append(policy.act(observation))
        observation = env.step(actions[-1])[0]

    def replay():
        env.reset(seed=0)
        for action in actions:
            env.step(action)

    envs = gym.make_vec("evolvarium/TMaze-v0", COPIES)
    envs.reset(seed=0)
    batches = np.random.default_rng(0).normal(0, 0.3, (300, COPIES, 1, 1)).astype(np.float32)

    def step_copies():
        for batch in batches:
            envs.step(batch)

    def evaluate(**options):
        return lambda: evolvarium.evaluate(champion, "tmaze", physics="pymunk", **options)

    champion = evolvarium.load("zoo:tmaze")
    trials = {  # each with the steps that it simulates
        "plain pymunk and numpy": (lambda: trial(np.random.default_rng(0)), TRIAL_STEPS),
        "the same, without its network": (
            lambda: trial(np.random.default_rng(0), with_network=False),
            TRIAL_STEPS,
        ),
        "`gym.make(...).step` on pymunk": (replay, TRIAL_STEPS),
        f"`gym.make_vec(..., {COPIES}).step` on pymunk": (step_copies, len(batches) * COPIES),
        "`evaluate` on pymunk": (evaluate(), 4 * TRIAL_STEPS),
        "scoring the 100 test trials on pymunk": (evaluate(held_out=True), 100 * TRIAL_STEPS),
    }
    works, steps = zip(*trials.values(), strict=True)
    training, timings = beside_training(works, "modular-age", "tmaze")
    rates = {
        name: count / np.median(spent)
        for name, count, spent in zip(trials, steps, timings, strict=True)
    }
    rates["`train modular-age`, 200 generations, 3 seeds"] = training
    plain = rates["plain pymunk and numpy"]
    table("The T-maze, one robot", "", "simulated steps a second", "/ plain")
    for name, rate in rates.items():
        row(
            name,
            f"{float(f'{rate:.3g}'):,.0f}",
            f"{rate / plain:,.{2 if rate < 10 * plain else 0}f}x",
        )


main()
