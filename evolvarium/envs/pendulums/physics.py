"""The carts' rules, for one episode. Metres, seconds and radians; phi = 0 is upright."""

import math
from typing import Any

import numpy as np

from evolvarium.core.task import MOST_AGENTS
from evolvarium.kernels.maths import ZERO, Real, clip, sin_cos, turned
from evolvarium.kernels.noise import uniform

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
UPRIGHT_WITHIN = 0.2

VIOLATIONS = ("wall", "collision", "chain", "spin", "speed")


def paper_angle(cart: int) -> float:
    return (8 + cart % PAPER_CARTS) / 10 * math.pi


def reset(task: Any, world: Any, carts: Any) -> None:
    """Table 3's places. An angle that is NaN is drawn from the seed."""
    for index, cart in enumerate(carts):
        cart.phi = TURN * uniform(world.seed, index) if math.isnan(cart.angles) else cart.angles
        cart.x = (index - 2) * START_SPACING


def step(task: Any, world: Any, carts: Any) -> None:
    if task.has_shoves:
        shove(task, world, carts)
    for cart in carts:  # a short loop lets the processor overlap the carts' long sums
        move(task, cart)
    for index, cart in enumerate(carts):
        from_bottom = abs(cart.phi - math.pi)
        cart.reward = from_bottom * (1 / math.pi)
        world.upright += 1.0 if from_bottom >= math.pi - UPRIGHT_WITHIN else 0.0
        world.spin += abs(cart.omega)
        world.speed += abs(cart.v)
        if (cart.x < task.left_end) | (cart.x > task.right_end):
            world.end("wall")
        if abs(cart.omega) > TOP_SPIN:
            world.end("spin")
        if task.motor == "acceleration" and abs(cart.v) > TOP_SPEED:
            world.end("speed")
        if index > 0:
            gap = cart.x - carts[index - 1].x
            if gap < SMALLEST_GAP:
                world.end("collision")
            if gap > task.chain_length:
                world.end("chain")
    if world.has_ended():
        for cart in carts:
            cart.reward = 0.0


def shove(task: Any, world: Any, carts: Any) -> None:
    """The draws are numbered, after the start angles', so that sensor noise changes no shove."""
    chance = task.shove_rate * DT
    for index, cart in enumerate(carts):
        drawn = uniform(world.seed, (world.steps + 1) * MOST_AGENTS + index)
        if drawn < chance:
            cart.omega += math.copysign(task.shove_strength, drawn - chance / 2)


def move(task: Any, cart: Any) -> None:
    v = cart.v
    command = (level(cart.action[0]) - level(cart.action[1])) * (1 / TOP_LEVEL)
    if task.motor == "speed":
        a = task.motor_gain * (TOP_SPEED * command - v)
    else:
        a = TOP_ACCELERATION * command
    a = clip(a, -TOP_ACCELERATION, TOP_ACCELERATION)
    cart.phi, cart.omega = swing(cart.phi, cart.omega, a, task.leverage)
    cart.x += DT * v + DT * DT / 2 * a
    v += DT * a
    cart.v = v if abs(v) > STANDSTILL else 0.0


def level(action: float) -> float:
    return np.floor(TOP_LEVEL / 2 * (np.float64(action) + 1.0) + 0.5)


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


def angular_acceleration(
    direction: tuple[float, float], omega: float, a: float, leverage: float
) -> float:
    sin, cos = direction
    return leverage * (GRAVITY * sin - a * cos) - omega * (VISCOUS_FRICTION + AIR_DRAG * abs(omega))


def sense(task: Any, world: Any, carts: Any) -> None:
    """Table 2. Of the sensors for one quantity, only one reads more than 0."""
    room = reading(max(0.0, carts[0].x - task.left_end))
    for index, cart in enumerate(carts):
        quarters = cart.phi * (2 / math.pi)
        from_bottom, is_above = quarters - 2, (quarters < 1) | (quarters >= 3)
        height = reading(max(1 - quarters, quarters - 3) if is_above else abs(from_bottom))
        above = height if is_above else ZERO
        seen = cart.observation
        seen[0], seen[3] = by_sign(from_bottom, above)
        seen[2], seen[1] = by_sign(from_bottom, height - above)
        seen[4] = room
        ahead = carts[index + 1].x if index + 1 < len(carts) else task.right_end
        seen[5] = room = reading(max(0.0, ahead - cart.x))
        seen[6], seen[7] = by_sign(cart.v, reading(abs(cart.v) * (1 / TOP_SPEED)))
        seen[8], seen[9] = by_sign(cart.omega, reading(abs(cart.omega) * (1 / TOP_SPIN)))
        if task.has_sensor_noise:
            for sensor in range(len(seen)):
                seen[sensor] = clip(seen[sensor] + world.normal(0, task.sensor_noise), 0.0, 1.0)


def reading(share: float) -> Real:
    """Of a share that is not negative."""
    return np.float32(np.floor(TOP_LEVEL * min(1.0, share) + 0.5) * (1 / TOP_LEVEL))


def by_sign(quantity: float, size: Real) -> tuple[Real, Real]:
    """What the sensors for a negative and for a positive quantity read."""
    negative = size if np.float32(quantity) < 0 else ZERO  # float32 fills twice the lanes
    return negative, size - negative
