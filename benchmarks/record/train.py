"""Makes zoo:pendulums-learned by PPO, with one actor and one critic for all carts.

python benchmarks/record/train.py runs/pendulums-learned.json
"""

import sys
import time

import numpy as np
import torch
from lessons import CURRICULUM
from networks import Mirrored
from teams import CONTROLLER, COPIES, MIRROR, Teams

import evolvarium

SEED = 0
DECISIONS = 64  # of each agent, between updates
EPOCHS, MINIBATCH = 2, 4096
CLIP, TRACE_DECAY, ENTROPY_BONUS = 0.2, 0.9, 0.003


class Learner:
    def __init__(self, rng):
        self.actor, self.critic = Mirrored(-1, 0.05), Mirrored(1, 0.3)
        self.log_deviation = torch.nn.Parameter(torch.tensor(-1.0))
        self.parameters = [*self.actor.parameters(), *self.critic.parameters(), self.log_deviation]
        self.optimiser = torch.optim.Adam(self.parameters, betas=(0.9, 0.99), fused=True)
        self.mean, self.spread = typical_inputs(rng)

    def train(self, stage, teams):
        self.optimiser.param_groups[0]["lr"] = stage.learning_rate
        for _ in range(stage.updates):
            batch = self.experience(teams, stage.discount)
            for _ in range(EPOCHS):
                for chosen in torch.randperm(len(batch[0])).chunk(len(batch[0]) // MINIBATCH):
                    self.optimiser.zero_grad()
                    self.loss(*(each.index_select(0, chosen) for each in batch)).backward()
                    torch.nn.utils.clip_grad_norm_(self.parameters, 1.0)
                    self.optimiser.step()

    def normalised(self, teams):
        return (torch.from_numpy(teams.inputs()) - self.mean) / self.spread

    def log_density(self, decisions, wanted):
        return -0.5 * ((decisions - wanted) / self.log_deviation.exp()) ** 2 - self.log_deviation

    @torch.no_grad()
    def experience(self, teams, discount):
        """Returns are scaled to lie in [0, 1], and the critic gives 4 * (return - 0.5)."""
        steps = []
        for _ in range(DECISIONS):
            inputs = self.normalised(teams)
            wanted = self.actor(inputs)
            decisions = wanted + self.log_deviation.exp() * torch.randn(len(wanted))
            outcome = map(torch.from_numpy, teams.step(decisions.numpy()))
            density = self.log_density(decisions, wanted)
            steps.append((inputs, decisions, density, self.critic(inputs) / 4 + 0.5, *outcome))
        inputs, decisions, densities, values, rewards, ended = map(
            torch.stack, zip(*steps, strict=True)
        )
        advantages, advantage = torch.zeros_like(values), 0
        ahead = self.critic(self.normalised(teams)) / 4 + 0.5
        for step in reversed(range(DECISIONS)):
            # Only a cart at fault loses its future. For the others, the episode is just cut off.
            ahead = torch.where(ended[step], values[step], ahead)
            reward = rewards[step].float()
            goal = torch.where(reward < 0, 0, (1 - discount) * reward + discount * ahead)
            advantage = goal - values[step] + discount * TRACE_DECAY * advantage * ~ended[step]
            advantages[step], ahead = advantage, values[step]
        targets = 4 * (advantages + values - 0.5)
        advantages = (advantages - advantages.mean()) / advantages.std()
        return [each.flatten(0, 1) for each in (inputs, decisions, densities, advantages, targets)]

    def loss(self, inputs, decisions, densities, advantages, targets):
        wanted = self.actor(inputs)
        ratio = (self.log_density(decisions, wanted) - densities).exp()
        gain = torch.minimum(ratio * advantages, ratio.clamp(1 - CLIP, 1 + CLIP) * advantages)
        excess = (wanted.abs() - 1.1).clamp(min=0)  # beyond the clip, exploring has no effect
        errors = (self.critic(inputs) - targets) ** 2 + 0.01 * excess**2
        return (errors - gain).mean() - ENTROPY_BONUS * self.log_deviation


def typical_inputs(rng):
    """Their mean and spread under random decisions, the same for mirror images."""
    teams, seen = Teams(rng, upright_share=0.4, slack=0.15), []
    for _ in range(100):
        seen.append(teams.inputs())
        drives = np.concatenate([team.drive.ravel() for team in teams.teams])
        teams.step(0.3 * rng.standard_normal(teams.size, np.float32) - 2 * drives)
    seen = torch.from_numpy(np.concatenate(seen))
    seen = torch.cat([seen, seen[:, MIRROR]])
    return seen.mean(0), seen.std(0) + 0.05


def main(path):
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(SEED)
    rng = np.random.default_rng(SEED)
    learner = Learner(rng)
    conditions = [{"n_agents": carts} for carts in COPIES]
    goal = evolvarium.objective(CONTROLLER, "pendulums", start="random", conditions=conditions)
    for stage in CURRICULUM:
        lesson = {name: getattr(stage, name) for name in ("upright_share", "slack", "strictness")}
        learner.train(stage, Teams(rng, **lesson))
        policy = goal.policy(
            learner.actor.genome(learner.mean, learner.spread) / CONTROLLER.max_weight
        )
        policy.save(path)
        scores = [
            evolvarium.evaluate(policy, "pendulums", start="random", episodes=64, **condition)
            for condition in conditions
        ]
        fitness = " ".join(f"{each.fitness[0]:.3f}" for each in scores)
        print(f"{time.process_time():.0f} s, from random starts: {fitness}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
