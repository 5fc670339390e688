"""A hand-designed pendulum controller: energy swing-up, then linear balancing.

Each cart uses only its own sensors. The gains are a genome.
"""

import math
from typing import Any

import numpy as np

from evolvarium import Body, Controller, Gauge, Genes, InputError, Task
from evolvarium.core.arrays import Array
from evolvarium.envs.pendulums.physics import DT, GRAVITY, TOP_ACCELERATION, TOP_SPEED, TOP_SPIN
from evolvarium.envs.pendulums.task import Pendulums
from evolvarium.kernels.maths import clip, sin_cos

GAINS = {
    "pumping": (0, 60),  # acceleration per unit of missing energy
    "energy_goal": (-0.1, 0.3),
    "strongest_pump": (1, 12),
    "switching": (0.2, 20),  # how sharply pumping follows the swing's direction
    "swing_damping": (0, 12),
    "swing_centring": (0, 25),
    "swing_spacing": (0, 120),
    "swing_following": (0, 15),
    "catch_angle": (0.1, 1.1),
    "angle_gain": (10, 120),
    "spin_gain": (1, 25),
    "balance_damping": (0, 20),
    "balance_centring": (0, 20),
    "balance_spacing": (0, 60),
    "balance_following": (-10, 10),
    "gap_goal": (0.12, 0.3),
}
# Random starts call for gentler swings, and for these further gains, which look ahead.
CAUTIOUS_GAINS = GAINS | {
    "strongest_pump": (0.2, 6),
    "switching": (0, 2),
    "swing_centring": (0, 10),
    "swing_spacing": (0, 40),
    "catch_angle": (0.02, 0.6),
    "angle_gain": (10, 200),
    "balance_damping": (0, 40),
    "balance_spacing": (0, 30),
    "gap_foresight": (0, 0.5),  # seconds
    "caution": (0, 12),  # how pumping fades as a gap strays from its goal
    "slack": (0, 0.25),  # how far it may stray before `stiffness` acts
    "stiffness": (0, 300),
    "catch_foresight": (0, 0.3),
    "strongest_balance": (1, 10),
}
WITHOUT_CAUTION = dict.fromkeys(CAUTIOUS_GAINS, 0.0) | {"strongest_balance": 1e30}
(
    UPPER_RIGHT, LOWER_LEFT, LOWER_RIGHT, UPPER_LEFT, ROOM_LEFT, ROOM_RIGHT,
    SPEED_LEFT, SPEED_RIGHT, SPIN_NEGATIVE, SPIN_POSITIVE,
) = range(10)  # fmt: skip
QUARTER = math.pi / 2
SMOOTHING = 0.25  # of the rate at which the gaps change


class Classical(Controller):
    """Energy swing-up and linear balancing, with gains tuned by search (pendulums only)."""

    name = "classical"
    precision = np.float64

    search: str = "differential"
    cautious: bool = False

    def genes(self, body: Body) -> dict[str, Genes]:
        gains = CAUTIOUS_GAINS if self.cautious else GAINS
        return {name: Genes((), *bounds) for name, bounds in gains.items()}

    def develop(self, genes: dict[str, Array], body: Body) -> dict[str, Array]:
        fixed = {name: np.full_like(genes["pumping"], own) for name, own in WITHOUT_CAUTION.items()}
        return fixed | genes

    def memory(self, body: Body) -> dict[str, Any]:
        return dict.fromkeys(("angle", "stretch", "stretch_rate"), float)

    def constants(self, task: Task) -> dict[str, float]:
        """The command that gives an acceleration is linear in it and in the speed."""
        if not isinstance(task, Pendulums):
            raise InputError(f"'classical' controls only the pendulums, not '{task.name}'.")
        sets_speed = task.motor == "speed"
        return {
            "swing_rate_squared": 3 * GRAVITY / (2 * task.pole_length),
            "chain_length": task.chain_length,
            "command_per_speed": 1 / TOP_SPEED if sets_speed else 0.0,
            "command_per_acceleration": 1
            / (TOP_SPEED * task.motor_gain if sets_speed else TOP_ACCELERATION),
        }

    def start(self, gain: Any, cart: Any, agent: Any) -> None:
        cart.angle, cart.stretch = math.pi, math.nan

    def act(self: Any, gain: Any, cart: Any, agent: Any) -> None:
        seen = agent.observation
        angle = cart.angle = read_angle(seen, cart.angle)
        speed = TOP_SPEED * np.float64(seen[SPEED_RIGHT] - seen[SPEED_LEFT])
        spin = TOP_SPIN * np.float64(seen[SPIN_POSITIVE] - seen[SPIN_NEGATIVE])

        # Whatever is within a chain's length is taken for a cart, and the rest for a wall.
        left, right, goal = np.float64(seen[ROOM_LEFT]), np.float64(seen[ROOM_RIGHT]), gain.gap_goal
        cart_left, cart_right = left <= self.chain_length, right <= self.chain_length
        stretch = (right - goal if cart_right else 0.0) - (left - goal if cart_left else 0.0)
        off_centre = (0.0 if cart_right else 1.0 - right) - (0.0 if cart_left else 1.0 - left)
        change = (stretch - cart.stretch) / DT
        rate = cart.stretch_rate
        rate += SMOOTHING * (change - rate) if abs(change) < 2 * TOP_SPEED else 0.0
        cart.stretch, cart.stretch_rate = stretch, rate

        cos = sin_cos(angle)[1]
        missing = gain.energy_goal - (spin * spin / (2 * self.swing_rate_squared) + cos - 1)
        coming = stretch + gain.gap_foresight * rate
        strongest = gain.strongest_pump * max(1 - gain.caution * abs(coming), 0.0)
        pump = clip(gain.pumping * missing, -strongest, strongest)
        direction = clip(gain.switching * spin * cos, -1.0, 1.0) if spin else 1.0
        swinging = (
            -pump * direction
            - gain.swing_damping * speed
            - gain.swing_centring * off_centre
            + gain.swing_spacing * stretch
            + gain.swing_following * rate
            + gain.stiffness * (coming - clip(coming, -gain.slack, gain.slack))
        )
        # To move a balanced pole, a cart must first drive the other way: hence the opposite signs.
        balancing = (
            gain.angle_gain * angle
            + gain.spin_gain * spin
            + gain.balance_damping * speed
            + gain.balance_centring * off_centre
            - gain.balance_spacing * stretch
            - gain.balance_following * rate
        )
        balancing = clip(balancing, -gain.strongest_balance, gain.strongest_balance)
        is_near = abs(angle + gain.catch_foresight * spin) < gain.catch_angle
        wanted = balancing if is_near & (cos > 0) else swinging
        command = clip(
            self.command_per_speed * speed + self.command_per_acceleration * wanted, -1.0, 1.0
        )
        agent.action[0], agent.action[1] = (
            2 * max(command, 0.0) - 1,
            2 * max(-command, 0.0) - 1,
        )

    def gauges(self, memory: Any) -> dict[str, Gauge]:
        return {"estimates": Gauge(memory.angle[:, None] / math.pi, ["angle / pi"], -1.0, 1.0)}


def read_angle(seen: Array, last: float) -> float:
    """In [-pi, pi]. At three angles all four sensors are silent; the last angle tells which."""
    upper_right, lower_right = np.float64(seen[UPPER_RIGHT]), np.float64(seen[LOWER_RIGHT])
    lower_left, upper_left = np.float64(seen[LOWER_LEFT]), np.float64(seen[UPPER_LEFT])
    quarters = np.floor(last / QUARTER + 0.5)
    quarters = 1.0 - upper_right if upper_right > 0 else quarters
    quarters = 2.0 - lower_right if lower_right > 0 else quarters
    quarters = lower_left - 2.0 if lower_left > 0 else quarters
    quarters = upper_left - 1.0 if upper_left > 0 else quarters
    return QUARTER * quarters
