"""The shaped reward and the curriculum under which the record is trained."""

import math
from typing import NamedTuple

import evolvarium
from evolvarium.envs.pendulums import physics
from evolvarium.envs.pendulums.task import Pendulums

FAULT = -100.0  # the reward of a cart that breaks a rule, which marks it and is never learned from
MEAN_STEPS = 1200  # episodes end by chance, so that a batch holds every phase of one
BEST_GAP, MOST_OFFSET, FREE_OFFSET = 0.2, 0.15, 0.06


class Lesson(Pendulums):
    """The real physics and sensors, with other starts, limits and rewards."""

    upright_share: float = 0.0  # of the poles, which start near the top
    slack: float = 0.0  # by which gaps and walls may be overstepped
    strictness: float = 0.0  # how fast the reward falls towards those limits

    def reset(self, world, carts):
        share = 2 * self.upright_share * world.uniform()
        for index, cart in enumerate(carts):
            reach = 0.15 if world.uniform() < share else math.pi
            cart.phi = world.uniform(-reach, reach) % physics.TURN
            cart.x = (index - 2) * physics.START_SPACING

    def step(self, world, carts):
        for cart in carts:
            physics.move(self, cart)
        for index, cart in enumerate(carts):
            offset = abs(cart.x) - self.right_end + MOST_OFFSET
            if index > 0:
                offset = max(offset, abs(cart.x - carts[index - 1].x - BEST_GAP))
            if index + 1 < len(carts):
                offset = max(offset, abs(carts[index + 1].x - cart.x - BEST_GAP))
            strain = max(offset - FREE_OFFSET, 0) / (MOST_OFFSET - FREE_OFFSET)
            cart.reward = self.merit(cart) / (1 + self.strictness * strain**2)
            if offset > MOST_OFFSET + self.slack or abs(cart.omega) > physics.TOP_SPIN:
                cart.reward = FAULT
                world.end()
        if world.uniform() < 1 / MEAN_STEPS:
            world.end()

    def merit(self, cart):
        """For lasting, for having the energy of a pole at rest on top, and for being there."""
        energy = cart.omega**2 / (2 * self.leverage * physics.GRAVITY) + math.cos(cart.phi) - 1
        height = abs(cart.phi - math.pi) / math.pi
        return 0.2 + 0.4 / (1 + 2 * abs(energy)) + 0.4 * height**16


evolvarium.register("lesson", Lesson)


class Stage(NamedTuple):
    updates: int
    learning_rate: float
    discount: float  # for each decision
    upright_share: float
    slack: float
    strictness: float


CURRICULUM = (
    Stage(120, 2e-3, 0.98, 0.4, 0.15, 1),
    Stage(50, 1e-3, 0.99, 0.2, 0.07, 3),
    Stage(50, 1e-3, 0.99, 0.1, 0.02, 5),
    Stage(100, 1e-3, 0.99, 0, 0, 5),
    Stage(200, 7e-4, 0.993, 0, -0.01, 5),
    Stage(150, 3e-4, 0.995, 0, -0.01, 5),
    Stage(80, 1e-4, 0.995, 0, -0.01, 5),
)
