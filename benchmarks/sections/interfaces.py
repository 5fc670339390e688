"""Stepping five carts from Python, beside CartPole. All take random actions, and reset."""

import warnings

import envpool
import gymnasium as gym
import numpy as np
from sections.tools import millions, row, seconds, table, use_one_core

import evolvarium

PENDULUMS, CARTS = "evolvarium/CoupledPendulums-v0", 5
RNG = np.random.default_rng(0)


def single(env):
    actions = [env.action_space.sample() for _ in range(20_000)]

    def work():
        env.reset(seed=0)
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()

    return seconds(work) / len(actions)


def parallel(env):
    actions = [
        {agent: env.action_space(agent).sample() for agent in env.possible_agents}
        for _ in range(5000)
    ]

    def work():
        for action in actions:
            if not env.agents:
                env.reset()
            env.step(action)

    return seconds(work) / len(actions)


def vector(envs, actions):
    envs.reset()
    return seconds(lambda: [None for action in actions if not envs.step(action)]) / len(actions)


def main():
    use_one_core()
    warnings.filterwarnings("ignore", ".*precision lowered")  # by EnvPool
    ours, peer = single(gym.make(PENDULUMS, n_agents=CARTS)), single(gym.make("CartPole-v1"))
    table("One environment", "", "microseconds a step", "CartPole's / this")
    for name, step in (
        ("`CartPole-v1`", peer),
        ("`gym.make`, 5 carts", ours),
        ("`parallel_env`, 5 carts", parallel(evolvarium.parallel_env("pendulums", n_agents=CARTS))),
    ):
        row(name, f"{step * 1e6:.1f}", f"{peer / step:.1f}x")

    table(
        "Vector environments, in million cart-steps a second",
        "envs",
        "Gymnasium's CartPole",
        "EnvPool's",
        "`make_vec`, 5 carts",
        "/ the faster",
        "`sb3_env`",
    )
    for count in (1, 16, 1024, 4096):
        pushes = RNG.integers(2, size=(300, count), dtype=np.int32)
        actions = RNG.uniform(-1, 1, (300, count, CARTS, 2)).astype(np.float32)
        peers = [
            count / vector(envs, pushes)
            for envs in (
                gym.make_vec("CartPole-v1", count),
                envpool.make_gymnasium("CartPole-v1", num_envs=count, num_threads=1),
            )
        ]
        native = count * CARTS / vector(gym.make_vec(PENDULUMS, count, n_agents=CARTS), actions)
        slots = (
            count
            * CARTS
            / vector(
                evolvarium.sb3_env("pendulums", count, n_agents=CARTS), actions.reshape(300, -1, 2)
            )
        )
        row(
            f"{count:,}",
            *map(millions, (*peers, native)),
            f"{native / max(peers):.1f}x",
            millions(slots),
        )


main()
