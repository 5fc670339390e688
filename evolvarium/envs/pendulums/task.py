"""The pendulum task's options, body and protocol."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field

from evolvarium.core.arrays import Array
from evolvarium.core.body import Actuator, Body, Sensor, Side
from evolvarium.core.offers import Analyses, Demo
from evolvarium.core.options import Whole
from evolvarium.core.task import MOST_AGENTS, MOST_EPISODE_STEPS
from evolvarium.envs.compiled_task import CompiledTask
from evolvarium.envs.kernel_world import KernelWorld
from evolvarium.envs.pendulums import physics

if TYPE_CHECKING:
    from evolvarium.envs.pendulums.scene import PendulumScene
    from evolvarium.viewing.canvas import Canvas, Point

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
        Sensor(name, side=Side(index % 2), mirror=MIRRORS.get(name), levels=physics.TOP_LEVEL + 1)
        for index, name in enumerate(SENSORS)
    ),
    (
        Actuator("left", rest=-1, side=Side.LEFT, mirror="right"),
        Actuator("right", rest=-1, side=Side.RIGHT),
    ),
    has_neighbours=True,
)
KEY_SHOVE, RANDOM_SHOVE = 1.5, 0.5  # radians a second


class Pendulums(CompiledTask):
    """Chained carts swing their pendulums up and balance them."""

    name = "pendulums"
    violations = physics.VIOLATIONS
    descriptors = ("upright", "spin", "speed")
    traced = ("x", "v", "phi", "omega")
    reset_options = ("angles",)
    repeat_options = ("episodes",)
    demo = Demo("zoo:pendulums-learned", {"n_agents": 3, "start": "random"})
    disturbance_keys = "click, drag or 1-9: shove a pole"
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
    sensor_noise: float = Field(0.0, ge=0, le=1)
    shove_rate: float = Field(0.0, ge=0, le=1 / physics.DT)
    shove_strength: float = Field(RANDOM_SHOVE, ge=0, le=physics.TOP_SPIN)

    body: ClassVar[Body] = BODY
    agent_state = dict.fromkeys((*traced, *reset_options), float)
    reset: ClassVar[Any] = physics.reset
    sense: ClassVar[Any] = physics.sense
    step: ClassVar[Any] = physics.step

    def idle_options(self) -> dict[str, str]:
        idle = {} if self.motor == "speed" else {"motor_gain": "unless motor = 'speed'"}
        return idle if self.shove_rate else idle | {"shove_strength": "without a shove_rate"}

    @property
    def has_sensor_noise(self) -> bool:
        """Rules compile a bool in, so what is off costs nothing."""
        return self.sensor_noise > 0

    @property
    def has_shoves(self) -> bool:
        return self.shove_rate * self.shove_strength > 0

    @property
    def leverage(self) -> float:
        return 3 / (2 * self.pole_length)

    @property
    def is_random(self) -> bool:
        return self.start == "random" or self.has_sensor_noise or self.has_shoves

    @property
    def fitness_scale(self) -> float:
        return self.episode_steps

    @property
    def trials(self) -> list[dict[str, Any]]:
        return [{}] * self.episodes

    @property
    def left_end(self) -> float:
        return -self.track_length / 2

    @property
    def right_end(self) -> float:
        extra_carts = max(self.n_agents - physics.PAPER_CARTS, 0)
        return self.track_length / 2 + extra_carts * physics.START_SPACING

    def for_final_fitness(self) -> Self:
        on_paper_start = self.replace(start="paper")
        return on_paper_start if on_paper_start.is_random else on_paper_start.replace(episodes=1)

    def for_held_out_score(self) -> Self:
        return self.replace(start="random", episodes=1)

    def start_numbers(self, options: Mapping[str, Any]) -> Array:
        if not ("angles" in options or self.start == "random"):
            return np.array([physics.paper_angle(cart) for cart in range(self.n_agents)])
        # Twice, because a tiny negative angle first rounds to a whole turn.
        return super().start_numbers(options) % physics.TURN % physics.TURN

    def global_state(self, world: Any, carts: Any) -> list[Array]:
        """Sine and cosine, because phi jumps by a whole turn just where a pole is balanced."""
        speed, spin = carts.v / physics.TOP_SPEED, carts.omega / physics.TOP_SPIN
        return [carts.x, speed, np.cos(carts.phi), np.sin(carts.phi), spin]

    def analyses(self) -> Analyses:
        return {"Other starts": "evolvarium.analysis.own_sections:start_angles"}

    def disturb(self, world: KernelWorld, key: str) -> None:
        """A digit shoves that pendulum, further the way that it turns."""
        digits = "123456789"[: self.n_agents]
        if len(key) == 1 and key in digits:
            cart = world.agents[digits.index(key)]
            cart.omega += np.copysign(KEY_SHOVE, cart.omega)

    def disturb_by_mouse(self, world: KernelWorld, start: "Point", end: "Point") -> None:
        index, way = self._picture().pushed(world.agents, start, end)
        world.agents[index].omega += way * KEY_SHOVE

    def draw(self, canvas: "Canvas", world: Any, agents: Any) -> None:
        self._picture().draw(canvas, world, agents)

    def _picture(self) -> "PendulumScene":
        from evolvarium.envs.pendulums.scene import PendulumScene

        return PendulumScene(self.left_end, self.right_end, self.pole_length, self.chain_length)
