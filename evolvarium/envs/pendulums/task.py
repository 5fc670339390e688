"""The pendulum task's options, body and protocol."""

import math
from collections.abc import Mapping
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field

from evolvarium.core.arrays import Array, Records
from evolvarium.core.body import Actuator, Body, Sensor, Side
from evolvarium.core.errors import InputError, brief
from evolvarium.core.options import Whole
from evolvarium.core.task import MOST_AGENTS, MOST_EPISODE_STEPS, Scene, Task, TaskKernel, World
from evolvarium.envs.episode import allocate_lanes
from evolvarium.envs.kernel_world import KernelWorld
from evolvarium.envs.pendulums import physics

SENSORS = (
    "angle 1", "angle 2", "angle 3", "angle 4", "room left", "room right",
    "speed left", "speed right", "spin negative", "spin positive",
)  # fmt: skip
MIRRORS = {
    "angle 1": "angle 4",
    "angle 3": "angle 2",
    "room left": "room right",
    "speed left": "speed right",
    "spin negative": "spin positive",
}
BODY = Body(
    tuple(
        Sensor(name, side=Side(index % 2), mirror=MIRRORS.get(name))
        for index, name in enumerate(SENSORS)
    ),
    (
        Actuator("left", rest=-1, side=Side.LEFT, mirror="right"),
        Actuator("right", rest=-1, side=Side.RIGHT),
    ),
    has_neighbours=True,
)
SHOVE = 1.5  # radians a second
KERNEL = TaskKernel(physics.reset, physics.sense, physics.step)


class Pendulums(Task):
    """Chained carts swing their pendulums up and balance them."""

    name = "pendulums"
    violations = physics.VIOLATIONS
    traced = ("x", "v", "phi", "omega")
    reset_options = ("angles",)
    disturbance_keys = "1-9: shove"
    steps_per_second = round(1 / physics.DT)

    n_agents: Whole = Field(2, ge=1, le=MOST_AGENTS)
    episode_steps: Whole = Field(4000, ge=1, le=MOST_EPISODE_STEPS)
    start: Literal["paper", "random"] = "paper"
    episodes: Whole = Field(1, ge=1, le=1000)
    motor: Literal["speed", "acceleration"] = "speed"
    motor_gain: float = Field(30.0, gt=0, le=100)
    chain_length: float = Field(0.35, gt=physics.START_SPACING, le=100)
    track_length: float = Field(2.0, gt=0.8, le=100)
    pole_length: float = Field(0.5, ge=0.05, le=10)

    @property
    def body(self) -> Body:
        return BODY

    @property
    def kernel(self) -> TaskKernel:
        return KERNEL

    @property
    def is_random(self) -> bool:
        return self.start == "random"

    @property
    def fitness_scale(self) -> float:
        return self.episode_steps

    @property
    def trials(self) -> list[dict[str, Any]]:
        return [{}] * self.episodes

    @property
    def track_ends(self) -> tuple[float, float]:
        extra_carts = max(self.n_agents - physics.PAPER_CARTS, 0)
        return -self.track_length / 2, self.track_length / 2 + extra_carts * physics.START_SPACING

    def for_final_fitness(self) -> Self:
        return self.replace(start="paper", episodes=1)

    def for_held_out_score(self) -> Self:
        return self.replace(start="random", episodes=1)

    def start_numbers(self, options: Mapping[str, Any]) -> Array:
        if "angles" not in options:
            return np.full(self.n_agents, np.nan)
        angles = np.asarray(options["angles"], object)
        numbers = all(isinstance(angle, int | float | np.number) for angle in angles.flat)
        if angles.shape != (self.n_agents,) or not (
            numbers and np.isfinite(angles.astype(float)).all()
        ):
            raise InputError(
                f"angles must be {self.n_agents} finite numbers, one for each cart, "
                f"not {brief(options['angles'])}."
            )
        # Twice, because a tiny negative angle first rounds to a whole turn.
        return angles.astype(np.float64) % physics.TURN % physics.TURN

    def allocate(self, blocks: int, lanes: int) -> tuple[Records, Records]:
        left_end, right_end = self.track_ends
        settings = {
            "random_start": self.is_random,
            "motor_sets_speed": self.motor == "speed",
            "motor_gain": self.motor_gain,
            "speed_limit": math.inf if self.motor == "speed" else physics.TOP_SPEED,
            "leverage": 3 / (2 * self.pole_length),
            "chain_length": self.chain_length,
            "left_end": left_end,
            "right_end": right_end,
        }
        return allocate_lanes(self, blocks, lanes, physics.CART, {}, settings)

    def world(self) -> World:
        return KernelWorld(self)

    def disturb(self, world: KernelWorld, key: str) -> None:
        """A digit shoves that pendulum, further the way that it turns."""
        digits = "123456789"[: self.n_agents]
        if len(key) == 1 and key in digits:
            spin = world.agents["omega"][0, digits.index(key)]
            spin += np.copysign(SHOVE, spin)

    def scene(self) -> Scene:
        from evolvarium.envs.pendulums.scene import PendulumScene

        return PendulumScene(self)
