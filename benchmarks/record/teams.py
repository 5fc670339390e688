"""Teams of several sizes as one batch of agents, seen as `neighbour-mlp` sees them."""

import gymnasium as gym
import numpy as np

from evolvarium.core.body import mirror_images
from evolvarium.envs.pendulums.task import BODY
from evolvarium.methods.neighbours import NeighbourMlp

CONTROLLER = NeighbourMlp(neurons=64)
COPIES = {1: 64, 2: 192, 3: 128, 4: 96, 5: 204}  # by the number of carts
SENSORS = len(BODY.sensors)

_images = np.array(mirror_images(BODY.sensors))
_message = np.r_[_images, SENSORS]
_drives = 2 * SENSORS
_left = _drives + len(BODY.actuators)
# For each input, the one that takes its place in a mirrored world.
MIRROR = np.r_[
    _images,
    SENSORS + _images,
    _drives + np.array(mirror_images(BODY.actuators)),
    _left + len(_message) + _message,
    _left + _message,
]


class Team:
    """Copies of one team. The two actuators get opposite drives, so a decision is one number."""

    def __init__(self, carts, seed, **lesson):
        self.envs = gym.make_vec(
            "evolvarium/lesson-v0", num_envs=COPIES[carts], n_agents=carts, **lesson
        )
        self.seen = self.sent = self.envs.reset(seed=seed)[0]
        self.drive = np.zeros((COPIES[carts], carts, 1), np.float32)

    def inputs(self):
        seen, drive = self.seen, self.drive
        row = np.zeros((len(seen), seen.shape[1] + 2, SENSORS + 1), np.float32)
        row[:, 1:-1, :-1], row[:, 1:-1, -1] = self.sent, 1
        parts = seen, (seen > 0) * (1 - seen), drive, -drive, row[:, :-2], row[:, 2:]
        return np.concatenate(parts, axis=2).reshape(-1, len(MIRROR))

    def step(self, decisions):
        """Until the next decision. Returns each agent's mean reward, and whether it ended."""
        change = CONTROLLER.nudge * decisions.clip(-1, 1).reshape(self.drive.shape)
        self.drive = (self.drive + change).clip(-1, 1)
        actions = (2 * np.concatenate([self.drive, -self.drive], axis=2) - 1).clip(-1, 1)
        rewards, ended = 0, np.zeros(len(actions), bool)
        for _ in range(CONTROLLER.period):
            self.sent = self.seen
            self.seen, _, terminated, truncated, info = self.envs.step(actions)
            rewards = rewards + info["rewards"] * ~ended[:, None] / CONTROLLER.period
            ended |= terminated | truncated
        if ended.any():
            fresh = self.envs.reset(options={"reset_mask": ended})[0][ended]
            self.seen[ended], self.sent[ended], self.drive[ended] = fresh, fresh, 0
        return rewards.ravel(), ended.repeat(actions.shape[1])


class Teams:
    def __init__(self, rng, **lesson):
        self.teams = [Team(carts, int(rng.integers(2**40, 2**41)), **lesson) for carts in COPIES]
        *self.cuts, self.size = np.cumsum([team.drive.size for team in self.teams])

    def inputs(self):
        return np.concatenate([team.inputs() for team in self.teams])

    def step(self, decisions):
        shares = zip(self.teams, np.split(decisions, self.cuts), strict=True)
        return map(np.concatenate, zip(*(team.step(own) for team, own in shares), strict=True))
