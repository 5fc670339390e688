"""A Gymnasium id is a task, and its champion can drive that env."""

import gymnasium as gym

import evolvarium

run = evolvarium.train("ahhs", "CartPole-v1", generations=5, population=30)
print("held out", run.held_out)

env, total, ended = gym.make("CartPole-v1"), 0, False
observation, _ = env.reset(seed=0)
while not ended:
    observation, reward, terminated, truncated, _ = env.step(run.champion.act(observation))
    total, ended = total + reward, terminated or truncated
print("return in the env itself", total)
