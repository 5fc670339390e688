"""The picture of the maze."""

import math
from collections import deque

import numpy as np

from evolvarium.core.arrays import Array
from evolvarium.core.transitions import Snapshot
from evolvarium.envs.tmaze import layout as m
from evolvarium.envs.tmaze import senses
from evolvarium.viewing.canvas import (
    ALARM,
    GOLD,
    GREY,
    INK,
    MIST,
    WHITE,
    Canvas,
    Point,
    agent_colour,
    mix,
)

WIDTH, HEIGHT = 960, 528
SCALE = 9.2  # pixels a centimetre
FLOOR_Y = 504
TRAIL_STEPS = 200
SWAP_NOTICE_STEPS = 100


class MazeScene:
    def __init__(self, n_agents: int, camera_range: float, ir_angle: int) -> None:
        self._n_agents, self._camera_range, self._ir_angle = n_agents, camera_range, ir_angle
        self._recent: deque[Snapshot] = deque(maxlen=TRAIL_STEPS)

    def draw(self, snapshot: Snapshot) -> Array:
        self._remember(snapshot)
        canvas = Canvas(WIDTH, HEIGHT)
        since_swap = int(snapshot["steps"] - snapshot["swap_step"])
        _draw_maze(canvas, snapshot["first_high_side"] * (1 if since_swap < 0 else -1))
        for robot in range(self._n_agents):
            self._draw_trail(canvas, robot)
        for robot in np.flatnonzero(snapshot["present"]).tolist():
            self._draw_senses(canvas, snapshot, robot)
        for robot in np.flatnonzero(snapshot["present"]).tolist():
            _draw_robot(canvas, snapshot, robot)
            if self._n_agents > 1:
                x, y = _at(snapshot["x"][robot], snapshot["y"][robot])
                _draw_number(
                    canvas, robot, (x + m.RADIUS * SCALE * 0.8, y - m.RADIUS * SCALE * 0.8)
                )
        canvas.text(f"time {snapshot['steps'] * m.DT:.1f} s", (28, 30), 28)
        canvas.text(f"fitness {snapshot['ledger']['total']:.0f}", (WIDTH - 152, 30), 28)
        _draw_tallies(canvas, snapshot, since_swap >= 0)
        if 0 <= since_swap < SWAP_NOTICE_STEPS:
            canvas.banner("The rewards have swapped sides", (WIDTH / 2, 28), ALARM)
        return canvas.frame()

    def _remember(self, snapshot: Snapshot) -> None:
        if self._recent:
            last = self._recent[-1]
            if last["seed"] != snapshot["seed"] or last["steps"] > snapshot["steps"]:
                self._recent.clear()
            elif last["steps"] == snapshot["steps"]:
                self._recent.pop()
        self._recent.append(snapshot)

    def _draw_trail(self, canvas: Canvas, robot: int) -> None:
        paths: dict[int, list[Point]] = {}
        for moment in self._recent:
            if (
                moment["present"][robot]
                and self._recent[-1]["steps"] - moment["steps"] < TRAIL_STEPS
            ):
                place = _at(moment["x"][robot], moment["y"][robot])
                paths.setdefault(int(moment["ticket"][robot]), []).append(place)
        for age, path in reversed(list(enumerate(reversed(paths.values())))):
            canvas.line(mix(WHITE, agent_colour(robot), 0.6 / (1 + age)), path, 2.5)

    def _draw_senses(self, canvas: Canvas, snapshot: Snapshot, robot: int) -> None:
        x, y, heading = (float(snapshot[name][robot]) for name in ("x", "y", "heading"))
        lens = _ahead(x, y, heading, m.RADIUS)
        angles = heading + m.CAMERA_HALF_ANGLE * np.linspace(-1, 1, 13)
        cone = [
            _at(*lens),
            *(_at(*_ahead(*lens, angle, self._camera_range)) for angle in angles),
        ]
        sees_marker = snapshot["observation"][robot, m.CAM] > 0
        canvas.polygon(
            GOLD if sees_marker else agent_colour(robot), cone, 0.4 if sees_marker else 0.1
        )
        ahead, aside = m.IR_PLACES[self._ir_angle]
        for side, name in ((1, "left_ray"), (-1, "right_ray")):
            sensor = _ahead(*_ahead(x, y, heading, ahead), heading + side * math.pi / 2, aside)
            length = snapshot[name][robot]
            end = _at(*_ahead(*sensor, heading + side * math.radians(self._ir_angle), length))
            colour = mix(mix(WHITE, ALARM, 0.35), ALARM, float(senses.ir_response(length)) ** 0.5)
            canvas.line(colour, [_at(*sensor), end], 1.8)
            if length < m.IR_RANGE:
                canvas.disc(ALARM, end, 3)


def _at(x: float, y: float) -> Point:
    return WIDTH / 2 + float(x) * SCALE, FLOOR_Y - float(y) * SCALE


def _ahead(x: float, y: float, angle: float, distance: float) -> Point:
    return x + distance * math.cos(angle), y + distance * math.sin(angle)


def _draw_maze(canvas: Canvas, high_side: float) -> None:
    stem, end, ledge, top = m.STEM_HALF_WIDTH, m.BAR_HALF_WIDTH, m.BAR_BOTTOM, m.BAR_TOP
    for colour, rim, rounding in ((INK, 0.8, 6), (WHITE, 0, 0)):
        canvas.box(colour, _at(-end - rim, ledge - rim), _at(end + rim, top + rim), rounding)
        canvas.box(colour, _at(-stem - rim, -rim), _at(stem + rim, top), rounding)
    for side in (-1, 1):
        is_high = side == high_side
        floor = mix(WHITE, GOLD, 0.55) if is_high else mix(WHITE, MIST, 0.7)
        canvas.box(floor, _at(side * m.END_ZONE, ledge), _at(side * end, top))
        reward = f"{m.HIGH_REWARD if is_high else m.LOW_REWARD:.0f}"
        middle = _at(side * (m.END_ZONE + end) / 2 + side, (ledge + top) / 2)
        canvas.text(reward, middle, 56, INK if is_high else GREY, "center")
    canvas.disc(mix(WHITE, MIST, 0.6), _at(0, m.START_Y), 1.2 * SCALE)
    canvas.box(GOLD, _at(-1.5, top - 0.3), _at(1.5, top + 0.8), rounding=2)


def _draw_robot(canvas: Canvas, snapshot: Snapshot, robot: int) -> None:
    x, y, heading = (float(snapshot[name][robot]) for name in ("x", "y", "heading"))
    colour = agent_colour(robot)
    canvas.disc(mix(colour, INK, 0.5), _at(x, y), m.RADIUS * SCALE)
    canvas.disc(colour, _at(x, y), m.RADIUS * SCALE - 2.5)
    for side in (-1, 1):
        hub = _ahead(x, y, heading + side * math.pi / 2, m.AXLE / 2)
        canvas.line(
            mix(colour, INK, 0.7), [_at(*_ahead(*hub, heading, end)) for end in (-1.3, 1.3)], 5
        )
    arrow = ((0, 2.8), (2.3, 1.6), (math.pi, 0.3), (-2.3, 1.6))
    canvas.polygon(WHITE, [_at(*_ahead(x, y, heading + turn, reach)) for turn, reach in arrow])


def _draw_tallies(canvas: Canvas, snapshot: Snapshot, swapped: bool) -> None:
    lines = [(name.replace("_", " "), str(snapshot[name])) for name in m.COUNTERS]
    lines.append(("swap", f"at {snapshot['swap_step'] * m.DT:.1f} s" if swapped else "to come"))
    for row, (name, value) in enumerate(lines):
        canvas.text(name, (630, 396 + 30 * row), 24, GREY)
        canvas.text(value, (860, 396 + 30 * row), 24, INK, "midright")
    waiting = [robot for robot in np.argsort(snapshot["ticket"]) if not snapshot["present"][robot]]
    if waiting:
        canvas.text("waiting", (376, 420), 22, GREY, "midright")
    for place, robot in enumerate(waiting):
        _draw_number(canvas, robot, (362 - 36 * place, 452))


def _draw_number(canvas: Canvas, robot: int, at: Point) -> None:
    canvas.disc(agent_colour(robot), at, 14)
    canvas.text(str(robot + 1), at, 26, WHITE, "center")
