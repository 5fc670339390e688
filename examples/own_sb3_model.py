"""Train with Stable-Baselines3 yourself, then keep the policy as plain weights."""

from stable_baselines3 import PPO

import evolvarium

env = evolvarium.sb3_env("pendulums", num_envs=8, n_agents=2)
model = PPO("MlpPolicy", env, n_steps=128, seed=0).learn(4096)
policy = evolvarium.from_sb3(model)  # policy.save("ppo.json") needs no torch to load
print("fitness with 5 carts", evolvarium.evaluate([policy], "pendulums", n_agents=5).fitness[0])
