"""The T-maze's options, body and protocol."""

import math
from collections.abc import Mapping
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field

from evolvarium.core.arrays import Array, Records
from evolvarium.core.body import Actuator, Body, Sensor
from evolvarium.core.errors import InputError, unknown
from evolvarium.core.options import Whole
from evolvarium.core.task import MOST_EPISODE_STEPS, Scene, Task, TaskKernel, World
from evolvarium.envs.episode import allocate_lanes
from evolvarium.envs.kernel_world import KernelWorld
from evolvarium.envs.tmaze import layout as m
from evolvarium.envs.tmaze.compiled_engine import KERNEL
from evolvarium.kernels.vector_code import MANY_LANES

BODY = Body(
    tuple(Sensor(name, low=-1 if name == "IR" else 0) for name in m.SENSORS), (Actuator("Out"),)
)
SIDES = {"right": 1.0, "left": -1.0}


class TMaze(Task):
    """An e-puck finds the higher of two rewards, and changes arms when it moves."""

    name = "tmaze"
    counters = m.COUNTERS
    traced = ("x", "y")
    reset_options = ("high_side",)
    fastest = {"physics": "compiled"}  # noqa: RUF012
    steps_per_second = 10
    playback_speed = 4.0
    disturbance_keys = "s: swap the rewards"
    lanes = MANY_LANES
    test_sets = 25

    n_agents: Whole = Field(1, ge=1, le=m.MOST_ROBOTS)
    episode_steps: Whole = Field(3000, ge=1, le=MOST_EPISODE_STEPS)
    physics: Literal["pymunk", "compiled"] = "pymunk"
    walls: Literal["slide", "block"] = "slide"
    ir_angle: Literal[45, 18] = 45
    ir_noise: float = Field(0.003, ge=0, le=1)
    wheel_noise: float = Field(0.05, ge=0, le=0.5)
    camera_range: float = Field(14.0, gt=0, le=100)

    @property
    def body(self) -> Body:
        return BODY

    @property
    def kernel(self) -> TaskKernel | None:
        return KERNEL if self.physics == "compiled" else None

    @property
    def engine(self) -> str:
        return self.physics

    @property
    def trials(self) -> list[dict[str, Any]]:
        return [{"high_side": side} for side in ("right", "left") * (m.TRIALS // 2)]

    def metrics(self, counts: Mapping[str, Array]) -> dict[str, Array]:
        """Rewards collected and wall contacts are per robot and trial."""
        collected = counts["high_rewards"] + counts["low_rewards"]
        return {
            "navigation_efficiency": collected / self.n_agents,
            "adaptivity": counts["high_rewards"] / np.where(collected > 0, collected, 1),
            "wall_contacts": counts["wall_contacts"] / self.n_agents,
        }

    def on_reference_engine(self) -> Self:
        return self.replace(physics="pymunk")

    def start_numbers(self, options: Mapping[str, Any]) -> Array:
        side = options.get("high_side")
        if side is not None and str(side) not in SIDES:
            raise InputError(unknown("high_side", side, SIDES))
        return np.array([SIDES.get(str(side), np.nan)])

    def allocate(self, blocks: int, lanes: int) -> tuple[Records, Records]:
        ahead, aside = m.IR_PLACES[self.ir_angle]
        numbers = {
            "ir_ahead": ahead,
            "ir_aside": aside,
            "ir_cos": math.cos(math.radians(self.ir_angle)),
            "ir_sin": math.sin(math.radians(self.ir_angle)),
            "ir_noise": self.ir_noise,
            "wheel_noise": self.wheel_noise,
            "camera_range": self.camera_range,
        }
        settings = {name: np.float32(number) for name, number in numbers.items()}
        switches = {"walls_block": self.walls == "block", "shares_noise": False}
        return allocate_lanes(self, blocks, lanes, m.ROBOT, m.MAZE, settings | switches)

    def world(self) -> World:
        if self.physics == "compiled":
            return KernelWorld(self)
        from evolvarium.envs.tmaze.pymunk_engine import PymunkMaze

        return PymunkMaze(self)

    def disturb(self, world: KernelWorld, key: str) -> None:
        if key == "s":
            world.worlds["first_high_side"] *= -1

    def scene(self) -> Scene:
        from evolvarium.envs.tmaze.scene import MazeScene

        return MazeScene(self)
