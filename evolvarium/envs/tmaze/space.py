"""One trial's pymunk space, as kernels on a record of pointers."""

from functools import cache
from typing import Any

import numpy as np
import pymunk

from evolvarium.core.arrays import Array, Record
from evolvarium.envs.tmaze import layout as m
from evolvarium.envs.tmaze.chipmunk import addresses, call, call_for_vector
from evolvarium.kernels.jit import kernel

WALL_THICKNESS = 20.0
DT, RADIUS, IR_RANGE = float(m.DT), float(m.RADIUS), float(m.IR_RANGE)
EVERY_CATEGORY = np.uint64(2**64 - 1)  # a filter's categories and its mask, side by side
ALPHA = 5  # the word of a cpSegmentQueryInfo that says how far along the ray its hit lies
FUNCTIONS = (
    "cpSpaceNew", "cpSpaceFree", "cpSpaceSetCollisionSlop", "cpSpaceSetCollisionBias",
    "cpSpaceGetStaticBody", "cpSpaceAddBody", "cpSpaceAddShape", "cpSpaceRemoveBody",
    "cpSpaceRemoveShape", "cpSpaceStep", "cpSpaceReindexShapesForBody", "cpSpaceSegmentQueryFirst",
    "cpBodyNew", "cpBodyFree", "cpBodyUpdatePosition", "cpBodySetPosition", "cpBodyGetPosition",
    "cpPolyShapeNewRaw", "cpCircleShapeNew", "cpShapeSetFilter", "cpShapeFree",
)  # fmt: skip


def wall_boxes() -> list[list[tuple[float, float]]]:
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


@cache
def blank_space() -> Array:
    """A space that is not open yet."""
    hulls = np.array([pymunk.Poly(None, box).get_vertices() for box in wall_boxes()])
    functions = addresses(*FUNCTIONS)
    fields: Any = [
        ("lib", functions.dtype),
        ("corners", np.float64, hulls.shape),
        ("pointer", np.uint64),
        ("walls", np.uint64, len(hulls)),
        ("bodies", np.uint64, m.MOST_ROBOTS),
        ("shapes", np.uint64, m.MOST_ROBOTS),
        ("is_inside", np.uint64, m.MOST_ROBOTS),
        ("places", np.float64, (m.MOST_ROBOTS, 2)),  # where pymunk has the robots
        ("hit", np.float64, ALPHA + 1),
    ]
    space = np.zeros((), fields)
    space["lib"], space["corners"] = functions, hulls
    return space


@kernel
def reopen(space: Record) -> None:
    """Contacts outlive a teleport, so every trial has a new space."""
    close(space)
    lib = space.lib
    space.pointer = call(lib.cpSpaceNew)
    call(lib.cpSpaceSetCollisionSlop, space.pointer, 0.0)
    call(lib.cpSpaceSetCollisionBias, space.pointer, 0.0)
    ground = call(lib.cpSpaceGetStaticBody, space.pointer)
    for index in range(len(space.walls)):
        corners = space.corners[index]
        wall = call(lib.cpPolyShapeNewRaw, ground, np.int32(len(corners)), corners, 0.0)
        space.walls[index] = call(lib.cpSpaceAddShape, space.pointer, wall)
    for robot in range(len(space.bodies)):
        space.bodies[robot] = call(lib.cpBodyNew, 1.0, np.inf)
        space.shapes[robot] = call(lib.cpCircleShapeNew, space.bodies[robot], RADIUS, (0.0, 0.0))
        call(lib.cpShapeSetFilter, space.shapes[robot], own_group(robot))
        space.is_inside[robot] = False


@kernel
def close(space: Record) -> None:
    if space.pointer:
        call(space.lib.cpSpaceFree, space.pointer)
        for index in range(len(space.walls)):
            call(space.lib.cpShapeFree, space.walls[index])
        for robot in range(len(space.bodies)):
            call(space.lib.cpShapeFree, space.shapes[robot])
            call(space.lib.cpBodyFree, space.bodies[robot])
        space.pointer = 0


@kernel
def own_group(robot: int) -> tuple[Any, Any]:
    """A filter that keeps a robot's rays from meeting the robot."""
    return np.uint64(robot + 1), EVERY_CATEGORY


@kernel
def place(space: Record, robot: int, present: bool, x: float, y: float) -> None:
    lib, body, shape = space.lib, space.bodies[robot], space.shapes[robot]
    if present:
        call(lib.cpBodyUpdatePosition, body, 0.0)  # drops the push that the last step left pending
        call(lib.cpBodySetPosition, body, (x, y))
        space.places[robot, 0], space.places[robot, 1] = x, y
        if not space.is_inside[robot]:
            call(lib.cpSpaceAddBody, space.pointer, body)
            call(lib.cpSpaceAddShape, space.pointer, shape)
    elif space.is_inside[robot]:
        call(lib.cpSpaceRemoveBody, space.pointer, body)
        call(lib.cpSpaceRemoveShape, space.pointer, shape)
    space.is_inside[robot] = present


@kernel
def resolve_contacts(space: Record, passes: int) -> None:
    """One step finds the overlaps of a move, and each further one undoes those last found."""
    for _ in range(1 + passes):
        call(space.lib.cpSpaceStep, space.pointer, DT)
    for robot in range(len(space.bodies)):
        if space.is_inside[robot]:
            x, y = call_for_vector(space.lib.cpBodyGetPosition, space.bodies[robot])
            space.places[robot, 0], space.places[robot, 1] = x, y


@kernel
def show_to_rays(space: Record, robot: int, present: bool, x: float, y: float) -> None:
    """Put a robot where the rules now have it, if that is not where pymunk left it."""
    if not present:
        place(space, robot, False, x, y)
    elif not space.is_inside[robot] or (x, y) != (space.places[robot, 0], space.places[robot, 1]):
        place(space, robot, True, x, y)
        call(space.lib.cpSpaceReindexShapesForBody, space.pointer, space.bodies[robot])


@kernel
def cast(space: Record, robot: int, x: float, y: float, dx: float, dy: float) -> float:
    """How far one of a robot's rays gets."""
    query, end = space.lib.cpSpaceSegmentQueryFirst, (x + IR_RANGE * dx, y + IR_RANGE * dy)
    met = call(query, space.pointer, (x, y), end, 0.0, own_group(robot), space.hit)
    return IR_RANGE * space.hit[ALPHA] if met else IR_RANGE
