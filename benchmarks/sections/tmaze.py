"""The T-maze, beside a plain loop of pymunk and numpy."""

import gymnasium as gym
import numpy as np
from peers.tmaze_plain import trial
from sections.tools import row, seconds, table, training_rate, use_one_core, warm_runs

import evolvarium


def main():
    use_one_core()
    env, policy = gym.make("evolvarium/TMaze-v0"), evolvarium.load("zoo:tmaze-reference")
    observation, actions = env.reset(seed=0)[0], []
    for _ in range(3000):
        actions.append(policy.act(observation))
        observation = env.step(actions[-1])[0]

    def replay():
        env.reset(seed=0)
        for action in actions:
            env.step(action)

    plain = 3000 / seconds(lambda: trial(np.random.default_rng(0)), 15)
    rates = {
        "plain pymunk and numpy": plain,
        "the same, without its network": 3000
        / seconds(lambda: trial(np.random.default_rng(0), with_network=False), 15),
        "`gym.make(...).step` on pymunk": 3000 / seconds(replay, 15),
        "`train modular-age`, 200 generations, 3 seeds": training_rate(
            warm_runs("modular-age", "tmaze", seeds=3)
        ),
    }
    table("The T-maze, one robot", "", "simulated steps a second", "/ plain")
    for name, rate in rates.items():
        row(
            name,
            f"{float(f'{rate:.3g}'):,.0f}",
            f"{rate / plain:,.{2 if rate < 10 * plain else 0}f}x",
        )


main()
