"""Contacts and rays on pymunk: the reference engine. The rest of a step is the shared kernels."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pymunk

from evolvarium.core.arrays import Array, Record, Records
from evolvarium.core.task import Task
from evolvarium.envs.episode import open_episode, read_lane, tally, write_lane
from evolvarium.envs.kernel_world import REFUSED, KernelWorld, Outcome, outcome_of
from evolvarium.envs.tmaze import layout as m
from evolvarium.envs.tmaze import rules, senses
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
        state = self.worlds, self.agents, self._exchange
        self._phases = self._phases or [
            _drive.specialised(*state, np.zeros(self.action_shape, np.float32)),
            _settle.specialised(*state),
            _observe.specialised(*state, observation, rewards),
        ]
        _reset(*state, seed, start)
        self._physics.cast_rays(self._exchange)
        _observe(*state, observation, rewards)

    def advance(self, action: Array, observation: Array, rewards: Array) -> Outcome:
        assert self._physics is not None
        drive, settle, observe = self._phases
        worlds, agents, exchange = self.worlds, self.agents, self._exchange
        if not drive(worlds, agents, exchange, action):
            return REFUSED
        self._actions += action.data
        self._physics.resolve_contacts(exchange)
        settle(worlds, agents, exchange)
        self._physics.cast_rays(exchange)
        return observe(worlds, agents, exchange, observation, rewards)

    def __getstate__(self) -> dict[str, Any]:
        return {"task": self.task, "beginning": self._beginning, "actions": bytes(self._actions)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Replay the trial: a copied space would solve a crowd's contacts in another order."""
        PymunkMaze.__init__(self, state["task"])
        if state["beginning"] is not None:
            self.reset(*state["beginning"])
            for action in np.frombuffer(state["actions"], np.float32).reshape(
                -1, *self.action_shape
            ):
                self.step(action)


@kernel
def _tell_pymunk(maze: Record, robots: Records, exchange: Array) -> None:
    for index in range(len(robots)):
        robot, row = robots[index], exchange[index]
        row[PRESENT], row[X], row[Y] = robot.present[0], robot.x[0], robot.y[0]
        left, right = (
            senses.ray(maze, robot, 0, senses.LEFT),
            senses.ray(maze, robot, 0, senses.RIGHT),
        )
        for part in range(len(left)):
            row[LEFT_RAY + part], row[RIGHT_RAY + part] = left[part], right[part]


@Compiled
def _reset(
    worlds: Records, agents: Records, exchange: Array, seed: np.uint64, start: Array
) -> None:
    open_episode(worlds[0], agents[0], 0, seed)
    rules.reset(worlds[0], agents[0], 0, start)
    _tell_pymunk(worlds[0], agents[0], exchange)


@Compiled
def _drive(worlds: Records, agents: Records, exchange: Array, action: Array) -> bool:
    if not write_lane(agents[0], 0, action):
        return False
    rules.before_contacts(worlds[0], agents[0])
    _tell_pymunk(worlds[0], agents[0], exchange)
    return True


@Compiled
def _settle(worlds: Records, agents: Records, exchange: Array) -> None:
    for index in range(len(exchange)):
        agents[0, index].x[0], agents[0, index].y[0] = exchange[index, X], exchange[index, Y]
    rules.after_contacts(worlds[0], agents[0])
    tally(worlds[0], agents[0])
    _tell_pymunk(worlds[0], agents[0], exchange)


@Compiled
def _observe(
    worlds: Records, agents: Records, exchange: Array, observation: Array, rewards: Array
) -> Outcome:
    for index in range(len(exchange)):
        robot = agents[0, index]
        robot.left_ray[0], robot.right_ray[0] = (
            exchange[index, LEFT_RAY],
            exchange[index, RIGHT_RAY],
        )
    senses.observe(worlds[0], agents[0])
    read_lane(agents[0], 0, observation, rewards)
    return outcome_of(worlds[0])
