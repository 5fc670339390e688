"""A hand-designed pendulum controller: energy swing-up, then linear balancing.

Each cart uses only its own sensors. The gains are a genome.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from evolvarium.core.arrays import Array, Record, Records
from evolvarium.core.body import Body
from evolvarium.core.policy import Gauge
from evolvarium.evolution.vectors import VectorEncoding
from evolvarium.kernels.jit import kernel
from evolvarium.kernels.lanes import allocate_block
from evolvarium.kernels.maths import clip, floor, sin_cos
from evolvarium.kernels.noise import Bits
from evolvarium.kernels.policy import Architecture, PolicyBatch, PolicyKernel
from evolvarium.kernels.simd import each_lane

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
WITHOUT_CAUTION = (0, 0, 0, 0, 0, 1e30)
(
    PUMPING, ENERGY_GOAL, STRONGEST_PUMP, SWITCHING,
    SWING_DAMPING, SWING_CENTRING, SWING_SPACING, SWING_FOLLOWING,
    CATCH_ANGLE, ANGLE_GAIN, SPIN_GAIN,
    BALANCE_DAMPING, BALANCE_CENTRING, BALANCE_SPACING, BALANCE_FOLLOWING, GAP_GOAL,
    GAP_FORESIGHT, CAUTION, SLACK, STIFFNESS, CATCH_FORESIGHT, STRONGEST_BALANCE,
) = range(len(CAUTIOUS_GAINS))  # fmt: skip
(
    UPPER_RIGHT, LOWER_LEFT, LOWER_RIGHT, UPPER_LEFT, ROOM_LEFT, ROOM_RIGHT,
    SPEED_LEFT, SPEED_RIGHT, SPIN_NEGATIVE, SPIN_POSITIVE,
) = range(10)  # fmt: skip
QUARTER = math.pi / 2
SMOOTHING = 0.25  # of the rate at which the gaps change


class Plant(NamedTuple):
    """What the controller is told about the carts."""

    time_step: float
    top_speed: float
    top_spin: float
    swing_rate_squared: float  # 3 g / 2 L
    chain_length: float
    command_per_speed: float  # the command that gives an acceleration is linear in it and the speed
    command_per_acceleration: float


class Memory(NamedTuple):
    block: Records  # one record: the plant, and each lane's gains
    carts: Records


@kernel
def begin(gains: Array, memory: Memory, lane: int, policy: int, seed: Bits) -> None:
    for index in range(gains.shape[1]):
        memory.block[0].gains[index, lane] = gains[policy, index]
    for index in range(len(memory.carts)):
        cart = memory.carts[index]
        cart.angle[lane], cart.stretch[lane], cart.stretch_rate[lane] = math.pi, math.nan, 0.0


@kernel
def act(gains: Array, memory: Memory, agents: Records) -> None:
    for index in range(len(agents)):
        each_lane(control, memory.block[0], memory.carts[index], agents[index])


@kernel
def control(lane: int, plant: Record, cart: Record, agent: Record) -> None:
    seen, gain = agent.observation, plant.gains
    angle = cart.angle[lane] = read_angle(seen, lane, cart.angle[lane])
    speed = plant.top_speed * (seen[SPEED_RIGHT, lane] - seen[SPEED_LEFT, lane])
    spin = plant.top_spin * (seen[SPIN_POSITIVE, lane] - seen[SPIN_NEGATIVE, lane])

    # Whatever is within a chain's length is taken for a cart, and the rest for a wall.
    left, right, goal = seen[ROOM_LEFT, lane], seen[ROOM_RIGHT, lane], gain[GAP_GOAL, lane]
    cart_left, cart_right = left <= plant.chain_length, right <= plant.chain_length
    stretch = (right - goal if cart_right else 0.0) - (left - goal if cart_left else 0.0)
    off_centre = (0.0 if cart_right else 1.0 - right) - (0.0 if cart_left else 1.0 - left)
    change = (stretch - cart.stretch[lane]) / plant.time_step
    rate = cart.stretch_rate[lane]
    rate += SMOOTHING * (change - rate) if abs(change) < 2 * plant.top_speed else 0.0
    cart.stretch[lane], cart.stretch_rate[lane] = stretch, rate

    cos = sin_cos(angle)[1]
    missing = gain[ENERGY_GOAL, lane] - (spin * spin / (2 * plant.swing_rate_squared) + cos - 1)
    coming = stretch + gain[GAP_FORESIGHT, lane] * rate
    strongest = gain[STRONGEST_PUMP, lane] * max(1 - gain[CAUTION, lane] * abs(coming), 0.0)
    pump = clip(gain[PUMPING, lane] * missing, -strongest, strongest)
    direction = clip(gain[SWITCHING, lane] * spin * cos, -1.0, 1.0) if spin else 1.0
    swinging = (
        -pump * direction
        - gain[SWING_DAMPING, lane] * speed
        - gain[SWING_CENTRING, lane] * off_centre
        + gain[SWING_SPACING, lane] * stretch
        + gain[SWING_FOLLOWING, lane] * rate
        + gain[STIFFNESS, lane] * (coming - clip(coming, -gain[SLACK, lane], gain[SLACK, lane]))
    )
    # To move a balanced pole, a cart must first drive the other way: hence the opposite signs.
    balancing = (
        gain[ANGLE_GAIN, lane] * angle
        + gain[SPIN_GAIN, lane] * spin
        + gain[BALANCE_DAMPING, lane] * speed
        + gain[BALANCE_CENTRING, lane] * off_centre
        - gain[BALANCE_SPACING, lane] * stretch
        - gain[BALANCE_FOLLOWING, lane] * rate
    )
    balancing = clip(balancing, -gain[STRONGEST_BALANCE, lane], gain[STRONGEST_BALANCE, lane])
    is_near = abs(angle + gain[CATCH_FORESIGHT, lane] * spin) < gain[CATCH_ANGLE, lane]
    wanted = balancing if is_near & (cos > 0) else swinging
    command = clip(
        plant.command_per_speed * speed + plant.command_per_acceleration * wanted, -1.0, 1.0
    )
    agent.action[0, lane], agent.action[1, lane] = (
        2 * max(command, 0.0) - 1,
        2 * max(-command, 0.0) - 1,
    )


@kernel
def read_angle(seen: Array, lane: int, last: float) -> float:
    """In [-pi, pi]. At three angles all four sensors are silent; the last angle tells which."""
    upper_right, lower_right = seen[UPPER_RIGHT, lane], seen[LOWER_RIGHT, lane]
    lower_left, upper_left = seen[LOWER_LEFT, lane], seen[UPPER_LEFT, lane]
    quarters = floor(last / QUARTER + 0.5)
    quarters = 1.0 - upper_right if upper_right > 0 else quarters
    quarters = 2.0 - lower_right if lower_right > 0 else quarters
    quarters = lower_left - 2.0 if lower_left > 0 else quarters
    quarters = upper_left - 1.0 if upper_left > 0 else quarters
    return QUARTER * quarters


@dataclass(frozen=True)
class ClassicalController(Architecture):
    kernel = PolicyKernel(begin, act)
    suits_gpu = True
    plant: Plant

    def allocate(self, parameters: Array, n_agents: int, lanes: int) -> Memory:
        gains = {"gains": (np.float64, (len(CAUTIOUS_GAINS),))}
        block = allocate_block(lanes, gains, self.plant._asdict())
        estimates = dict.fromkeys(("angle", "stretch", "stretch_rate"), np.float64)
        return Memory(block, allocate_block(lanes, estimates, {}, n_agents))

    def inspect(self, parameters: Array, memory: Memory) -> dict[str, Gauge]:
        return {"estimates": Gauge(memory.carts["angle"] / math.pi, ["angle / pi"], -1.0, 1.0)}


class GainEncoding(VectorEncoding):
    def __init__(self, body: Body, plant: Plant, cautious: bool) -> None:
        self._gains = CAUTIOUS_GAINS if cautious else GAINS
        super().__init__(body, *np.transpose(list(self._gains.values())))
        self._controller = ClassicalController(body, plant)
        self._fixed = () if cautious else WITHOUT_CAUTION

    def decode(self, genomes: Array) -> PolicyBatch:
        fixed = np.tile(self._fixed, (len(genomes), 1))
        return PolicyBatch(self._controller, np.hstack([genomes, fixed]))

    def dump(self, genome: Array) -> dict[str, float]:
        return dict(zip(self._gains, genome.tolist(), strict=True))

    def parse(self, stored: dict[str, float]) -> Array:
        return super().parse([stored[name] for name in self._gains])
