"""The T-maze's options, body and protocol."""

import math
from collections.abc import Mapping
from typing import Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field

from evolvarium.core.arrays import Array
from evolvarium.core.body import Actuator, Body, Sensor
from evolvarium.core.errors import InputError, unknown
from evolvarium.core.offers import Demo
from evolvarium.core.options import Whole
from evolvarium.core.task import MOST_EPISODE_STEPS, Scene, TaskKernel, World
from evolvarium.envs.compiled_task import CompiledTask
from evolvarium.envs.kernel_world import KernelWorld
from evolvarium.envs.task_rules import TaskRules
from evolvarium.envs.tmaze import compiled_engine, rules
from evolvarium.envs.tmaze import layout as m
from evolvarium.envs.tmaze.noise import RulesWithNoise
from evolvarium.kernels.vector_code import MANY_LANES

BODY = Body(
    tuple(Sensor(name, low=-1 if name == "IR" else 0) for name in m.SENSORS), (Actuator("Out"),)
)
SIDES = {"right": 1.0, "left": -1.0}


class TMaze(CompiledTask):
    """An e-puck finds the higher of two rewards, and changes arms when it moves."""

    name = "tmaze"
    counters = m.COUNTERS
    traced = ("x", "y")
    reset_options = ("high_side",)
    fastest = {"physics": "compiled"}  # noqa: RUF012
    steps_per_second = 10
    playback_speed = 4.0
    characters = ("navigation_efficiency", "adaptivity")
    demo = Demo("zoo:tmaze", {"n_agents": 1})
    disturbance_keys = "s: swap the rewards"
    test_sets = 25

    n_agents: Whole = Field(1, ge=1, le=m.MOST_ROBOTS)
    episode_steps: Whole = Field(3000, ge=1, le=MOST_EPISODE_STEPS)
    physics: Literal["pymunk", "compiled"] = "pymunk"
    walls: Literal["slide", "block"] = "slide"
    ir_angle: Literal[45, 18] = 45
    ir_noise: float = Field(0.003, ge=0, le=1)
    wheel_noise: float = Field(0.05, ge=0, le=0.5)
    camera_range: float = Field(14.0, gt=0, le=100)

    body: ClassVar[Body] = BODY
    precision = np.float32
    agent_state = m.ROBOT
    world_state = m.MAZE
    reset: ClassVar[Any] = rules.reset
    sense: ClassVar[Any] = compiled_engine.sense
    step: ClassVar[Any] = compiled_engine.step

    @property
    def ir_mount(self) -> Array:
        """The left sensor's place ahead and aside, and its angle's cosine and sine."""
        angle = math.radians(self.ir_angle)
        return np.array([*m.IR_PLACES[self.ir_angle], math.cos(angle), math.sin(angle)], np.float32)

    def _rules_class(self) -> type[TaskRules]:
        if self.physics == "compiled":
            return RulesWithNoise
        from evolvarium.envs.tmaze.pymunk_engine import PymunkRules

        return PymunkRules

    @property
    def lanes(self) -> int:  # type: ignore[override]
        return MANY_LANES if self.physics == "compiled" else 1

    @property
    def kernel(self) -> TaskKernel | None:
        return super().kernel if self.physics == "compiled" else None

    @property
    def library_kernel(self) -> TaskKernel | None:
        has_our_world = type(self).world is TMaze.world
        return super().kernel if self.physics == "pymunk" and has_our_world else None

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

    def global_state(self, maze: Any, robots: Any) -> list[Array]:
        present, tickets = robots.present != 0, robots.ticket
        pose = robots.x / m.BAR_HALF_WIDTH, robots.y / m.BAR_TOP, robots.ahead_x, robots.ahead_y
        queued_before = ~present[:, None] & (tickets[:, None] < tickets[..., None])
        until_swap = np.maximum(maze.swap_step - (maze.steps + 1), 0)
        return [
            present,
            *(np.where(present, part, 0) for part in pose),
            robots.observation[..., m.END],
            np.where(present, 0, queued_before.sum(axis=2) / self.n_agents),
            np.where(until_swap > 0, maze.first_high_side, -maze.first_high_side),
            until_swap / m.LATEST_SWAP,
            maze.waited / m.PATIENCE,
        ]

    def world(self) -> World:
        if self.physics == "compiled":
            return KernelWorld(self)
        from evolvarium.envs.tmaze.pymunk_engine import PymunkMaze

        return PymunkMaze(self)

    def disturb(self, world: KernelWorld, key: str) -> None:
        if key == "s":
            world.state.first_high_side *= -1

    def scene(self) -> Scene:
        from evolvarium.envs.tmaze.scene import MazeScene

        return MazeScene(self.n_agents, self.camera_range, self.ir_angle)
