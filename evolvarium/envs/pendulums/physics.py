"""The carts' rules, as kernels over lanes. Metres, seconds and radians; phi = 0 is upright."""

import math

import numpy as np

from evolvarium.core.arrays import Array, Fields, Record, Records
from evolvarium.kernels.jit import kernel
from evolvarium.kernels.maths import clip, floor, sin_cos, turned
from evolvarium.kernels.noise import uniform
from evolvarium.kernels.simd import each_lane

DT = 0.01
GRAVITY = 9.81
VISCOUS_FRICTION = 0.05
AIR_DRAG = 0.005
TOP_SPEED = 2.0
TOP_ACCELERATION = 7.0
TOP_SPIN = 5 * math.pi
SMALLEST_GAP = 0.05
START_SPACING = 0.2
PAPER_CARTS = 5
TOP_LEVEL = 127
STANDSTILL = 1e-30  # a braking cart's speed would otherwise decay into slow denormal numbers
TURN = 2 * math.pi

VIOLATIONS = ("wall", "collision", "chain", "spin", "speed")
WALL, COLLISION, CHAIN, SPIN, SPEED = (1 << bit for bit in range(len(VIOLATIONS)))

CART: Fields = dict.fromkeys(("x", "v", "phi", "omega"), np.float64)


@kernel
def reset(world: Record, carts: Records, lane: int, angles: Array) -> None:
    """Table 3's start. An angle that is not NaN replaces the paper's or the random one."""
    for index in range(len(carts)):
        cart = carts[index]
        if not math.isnan(angles[index]):
            cart.phi[lane] = angles[index]
        elif world.random_start:
            cart.phi[lane] = TURN * uniform(world.seed[lane], index)
        else:
            cart.phi[lane] = paper_angle(index)
        cart.x[lane] = (index - 2) * START_SPACING
        cart.v[lane] = cart.omega[lane] = 0.0


@kernel
def paper_angle(cart: int) -> float:
    return (8 + cart % PAPER_CARTS) / 10 * math.pi


@kernel
def step(world: Record, carts: Records) -> None:
    for index in range(len(carts)):
        each_lane(move, world, carts[index])
    for index in range(len(carts)):
        each_lane(check, world, carts[max(index - 1, 0)], carts[index], index > 0)
    for index in range(len(carts)):
        each_lane(give_reward, world, carts[index])


@kernel
def sense(world: Record, carts: Records) -> None:
    last = len(carts) - 1
    for index in range(len(carts)):
        left, right = carts[max(index - 1, 0)], carts[min(index + 1, last)]
        each_lane(read_sensors, world, left, carts[index], right, index == 0, index == last)


@kernel
def move(lane: int, world: Record, cart: Record) -> None:
    v = cart.v[lane]
    command = (level(cart.action[0, lane]) - level(cart.action[1, lane])) * (1 / TOP_LEVEL)
    towards_speed = world.motor_gain * (TOP_SPEED * command - v)
    a = towards_speed if world.motor_sets_speed else TOP_ACCELERATION * command
    a = clip(a, -TOP_ACCELERATION, TOP_ACCELERATION)
    cart.phi[lane], cart.omega[lane] = swing(cart.phi[lane], cart.omega[lane], a, world.leverage)
    cart.x[lane] += DT * v + DT * DT / 2 * a
    v += DT * a
    cart.v[lane] = v if abs(v) > STANDSTILL else 0.0


@kernel
def level(action: float) -> float:
    return floor(TOP_LEVEL / 2 * (clip(np.float64(action), -1.0, 1.0) + 1.0) + 0.5)


@kernel
def swing(phi: float, omega: float, a: float, leverage: float) -> tuple[float, float]:
    """One step of Kutta's third-order method, with the cart's acceleration `a` held."""
    start = sin_cos(phi)
    k1 = angular_acceleration(start, omega, a, leverage)
    omega2 = omega + DT / 2 * k1
    k2 = angular_acceleration(turned(*start, DT / 2 * omega), omega2, a, leverage)
    omega3 = omega + DT * (2 * k2 - k1)
    k3 = angular_acceleration(turned(*start, DT * (2 * omega2 - omega)), omega3, a, leverage)
    phi += DT / 6 * (omega + 4 * omega2 + omega3)
    phi += TURN if phi < 0 else 0.0
    phi -= TURN if phi >= TURN else 0.0
    return phi, omega + DT / 6 * (k1 + 4 * k2 + k3)


@kernel
def angular_acceleration(
    direction: tuple[float, float], omega: float, a: float, leverage: float
) -> float:
    sin, cos = direction
    return leverage * (GRAVITY * sin - a * cos) - omega * (VISCOUS_FRICTION + AIR_DRAG * abs(omega))


@kernel
def check(lane: int, world: Record, left: Record, cart: Record, chained: bool) -> None:
    x = cart.x[lane]
    gap = x - left.x[lane]
    world.violations[lane] |= (
        WALL * ((x < world.left_end) | (x > world.right_end))
        | COLLISION * (chained & (gap < SMALLEST_GAP))
        | CHAIN * (gap > world.chain_length)
        | SPIN * (abs(cart.omega[lane]) > TOP_SPIN)
        | SPEED * (abs(cart.v[lane]) > world.speed_limit)
    )


@kernel
def give_reward(lane: int, world: Record, cart: Record) -> None:
    height = abs(cart.phi[lane] - math.pi) * (1 / math.pi)
    cart.reward[lane] = 0.0 if world.violations[lane] else height


@kernel
def read_sensors(
    lane: int, world: Record, left: Record, cart: Record, right: Record, first: bool, last: bool
) -> None:
    """Table 2."""
    quarters = cart.phi[lane] * (2 / math.pi)
    speed = cart.v[lane] * (1 / TOP_SPEED)
    spin = cart.omega[lane] * (1 / TOP_SPIN)
    left_end, left_cart = world.left_end, left.x[lane]
    right_end, right_cart = world.right_end, right.x[lane]
    seen = cart.observation
    seen[0, lane] = reading(1 - quarters)
    seen[1, lane] = reading(quarters - 2 if quarters < 3 else 0.0)
    seen[2, lane] = reading(2 - quarters if quarters >= 1 else 0.0)
    seen[3, lane] = reading(quarters - 3)
    seen[4, lane] = reading(cart.x[lane] - (left_end if first else left_cart))
    seen[5, lane] = reading((right_end if last else right_cart) - cart.x[lane])
    seen[6, lane] = reading(-speed)
    seen[7, lane] = reading(speed)
    seen[8, lane] = reading(-spin)
    seen[9, lane] = reading(spin)


@kernel
def reading(share: float) -> float:
    return floor(TOP_LEVEL * clip(share, 0.0, 1.0) + 0.5) * (1 / TOP_LEVEL)
