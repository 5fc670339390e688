"""Contacts and rays on pymunk: the reference engine. The rest of a step is the shared rules."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import pymunk

from evolvarium.core.arrays import Array, Records
from evolvarium.core.task import Task
from evolvarium.envs import episode
from evolvarium.envs.episode import open_episode, read_lane, write_lane
from evolvarium.envs.kernel_world import REFUSED, KernelWorld, Outcome, outcome_of
from evolvarium.envs.tmaze import layout as m
from evolvarium.envs.tmaze import rules, senses
from evolvarium.envs.tmaze.noise import draw_for_next_step
from evolvarium.kernels.jit import Compiled, kernel

WALL_THICKNESS = 20.0
DT, RADIUS, IR_RANGE = float(m.DT), float(m.RADIUS), float(m.IR_RANGE)

# The columns of the array [robot, :] through which the kernels and pymunk talk.
PRESENT, X, Y, LEFT_RAY, RIGHT_RAY, COLUMNS = 0, 1, 2, 3, 7, 11  # a ray is x, y, dx and dy


class Physics:
    """One trial's space. Contacts outlive a teleport, so every reset makes a new one."""

    def __init__(self, robots: int) -> None:
        self._space = pymunk.Space()
        self._space.collision_slop = self._space.collision_bias = 0
        self._space.add(*(pymunk.Poly(self._space.static_body, box) for box in _wall_boxes()))
        self._bodies = [pymunk.Body(1, float("inf")) for _ in range(robots)]
        self._shapes = [pymunk.Circle(body, RADIUS) for body in self._bodies]
        self._not_itself = [pymunk.ShapeFilter(group=index + 1) for index in range(robots)]
        for shape, own_group in zip(self._shapes, self._not_itself, strict=True):
            shape.filter = own_group
        self._places: list[tuple[float, float] | None] = [None] * robots
        # One step finds the overlaps of a move, and each further one undoes those last found.
        self._steps_per_move = 1 + rules.contact_passes(robots)

    def resolve_contacts(self, exchange: Array) -> None:
        for index, row in enumerate(exchange.tolist()):
            self._place(index, row)
        for _ in range(self._steps_per_move):
            self._space.step(DT)
        for index, body in enumerate(self._bodies):
            if self._places[index] is not None:
                exchange[index, X], exchange[index, Y] = self._places[index] = body.position

    def cast_rays(self, exchange: Array) -> None:
        rows = exchange.tolist()
        for index, row in enumerate(rows):
            if self._places[index] != ((row[X], row[Y]) if row[PRESENT] else None):
                self._place(index, row)
                if row[PRESENT]:
                    self._space.reindex_shapes_for_body(self._bodies[index])
        for index, row in enumerate(rows):
            if row[PRESENT]:
                for column in (LEFT_RAY, RIGHT_RAY):
                    x, y, dx, dy = row[column : column + 4]
                    end = (x + IR_RANGE * dx, y + IR_RANGE * dy)
                    hit = self._space.segment_query_first((x, y), end, 0, self._not_itself[index])
                    exchange[index, column] = IR_RANGE * hit.alpha if hit else IR_RANGE

    def _place(self, index: int, row: list[float]) -> None:
        body, shape, was_present = self._bodies[index], self._shapes[index], self._places[index]
        if row[PRESENT]:
            pymunk.Body.update_position(body, 0)  # drops the push that the last step left pending
            body.position = self._places[index] = row[X], row[Y]
            if not was_present:
                self._space.add(body, shape)
        elif was_present:
            self._space.remove(body, shape)
            self._places[index] = None


def _wall_boxes() -> list[list[tuple[float, float]]]:
    stem, end, ledge, top = map(
        float, (m.STEM_HALF_WIDTH, m.BAR_HALF_WIDTH, m.BAR_BOTTOM, m.BAR_TOP)
    )
    outside, below, above = end + WALL_THICKNESS, -WALL_THICKNESS, top + WALL_THICKNESS
    spans = [(-outside, outside, below, 0.0), (-outside, outside, top, above)]
    for side in (-1, 1):
        spans += [
            (side * stem, side * outside, below, ledge),
            (side * end, side * outside, below, above),
        ]
    return [[(x0, y0), (x1, y0), (x1, y1), (x0, y1)] for x0, x1, y0, y1 in spans]


class PymunkMaze(KernelWorld):
    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self._exchange = np.zeros((task.n_agents, COLUMNS))
        self._physics: Physics | None = None
        self._phases: list[Callable[..., Any]] = []
        self._beginning: tuple[np.uint64, Array] | None = None
        self._actions = bytearray()

    def begin(self, seed: np.uint64, start: Array, observation: Array, rewards: Array) -> None:
        self._beginning, self._actions = (seed, start), bytearray()
        self._physics = Physics(self.task.n_agents)
        state = *self._records, self._exchange
        self._phases = self._phases or self._compile(state, seed, start, observation, rewards)
        self._phases[0](*state, seed, np.array(start))
        self._physics.cast_rays(self._exchange)
        self._phases[-1](*state, observation, rewards)

    def _compile(
        self, state: tuple[Any, ...], seed: np.uint64, start: Array, *results: Array
    ) -> list[Callable[..., Any]]:
        shared = (self.rules.rule(each).run for each in (_begin, _drive, _settle, _observe))
        action = np.zeros(self.action_shape, np.float32)
        examples = (seed, np.array(start)), (action,), (), results
        return [
            phase.specialised(*state, *more)
            for phase, more in zip(_phases(*shared), examples, strict=True)
        ]

    def advance(self, action: Array, observation: Array, rewards: Array) -> Outcome:
        assert self._physics is not None
        _, drive, settle, observe = self._phases
        (worlds, agents), exchange = self._records, self._exchange
        if not drive(worlds, agents, exchange, action):
            return REFUSED
        self._actions += action.data
        self._physics.resolve_contacts(exchange)
        settle(worlds, agents, exchange)
        self._physics.cast_rays(exchange)
        return observe(worlds, agents, exchange, observation, rewards)

    def __getstate__(self) -> dict[str, Any]:
        return {
            "task": self.task,
            "beginning": self._beginning,
            "actions": bytes(self._actions),
            "limit": self._episode_steps,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Replay the trial: a copied space would solve a crowd's contacts in another order."""
        PymunkMaze.__init__(self, state["task"])
        self.truncate_after(state["limit"])
        if state["beginning"] is not None:
            self.reset(*state["beginning"])
            for action in np.frombuffer(state["actions"], np.float32).reshape(
                -1, *self.action_shape
            ):
                self.step(action)


def _begin(views: episode.Views) -> None:
    episode.clear(views)
    rules.reset(views.task, views.world, views.agents)
    _aim(views)


def _drive(views: episode.Views) -> None:
    episode.clear_rewards(views)
    rules.drive(views.task, views.world, views.agents)


def _settle(views: episode.Views) -> None:
    rules.after_contacts(views.world, views.stepped_agents)
    episode.tally(views)
    _aim(views)


def _aim(views: episode.Views) -> None:
    for robot in views.agents:
        robot.rays[0] = senses.ray(views.task, robot, senses.LEFT)
        robot.rays[1] = senses.ray(views.task, robot, senses.RIGHT)


def _observe(views: episode.Views) -> None:
    senses.observe(views.task, views.agents)


@kernel
def _tell_pymunk(robots: Records, exchange: Array) -> None:
    for index in range(len(robots)):
        robot, row = robots[index], exchange[index]
        row[PRESENT], row[X], row[Y] = robot.own_present[0], robot.own_x[0], robot.own_y[0]
        for part in range(RIGHT_RAY - LEFT_RAY):
            row[LEFT_RAY + part] = robot.own_rays[0, part, 0]
            row[RIGHT_RAY + part] = robot.own_rays[1, part, 0]


@cache
def _phases(*shared: Callable[..., bool]) -> tuple[Compiled, ...]:
    """The parts of a reset and of a step that lie between pymunk's."""
    begin, drive, settle, observe = shared

    def reset_maze(
        worlds: Records, agents: Records, exchange: Array, seed: np.uint64, start: Array
    ) -> None:
        open_episode(worlds[0], agents[0], 0, seed, start)
        begin((worlds[0], agents[0]))
        _tell_pymunk(agents[0], exchange)

    def drive_robots(worlds: Records, agents: Records, exchange: Array, action: Array) -> bool:
        if not write_lane(agents[0], 0, action):
            return False
        draw_for_next_step(worlds[0], agents[0])
        drive((worlds[0], agents[0]))
        _tell_pymunk(agents[0], exchange)
        return True

    def settle_robots(worlds: Records, agents: Records, exchange: Array) -> None:
        for index in range(len(exchange)):
            robot = agents[0, index]
            robot.own_x[0], robot.own_y[0] = exchange[index, X], exchange[index, Y]
        settle((worlds[0], agents[0]))
        _tell_pymunk(agents[0], exchange)

    def observe_maze(
        worlds: Records, agents: Records, exchange: Array, observation: Array, rewards: Array
    ) -> Outcome:
        for index in range(len(exchange)):
            robot, row = agents[0, index], exchange[index]
            robot.own_left_ray[0], robot.own_right_ray[0] = row[LEFT_RAY], row[RIGHT_RAY]
        observe((worlds[0], agents[0]))
        read_lane(agents[0], 0, observation, rewards)
        return outcome_of(worlds[0])

    phases: Any = reset_maze, drive_robots, settle_robots, observe_maze
    return tuple(map(Compiled, phases))
