"""Summing rules into tables (section 2.4)."""

from functools import cache
from typing import Any

import numpy as np

from evolvarium.controllers.hormones import rules as genes
from evolvarium.controllers.hormones.dynamics import ENTRIES
from evolvarium.controllers.hormones.rules import neighbours, share, trigger, weights
from evolvarium.controllers.hormones.system import places_for, wiring
from evolvarium.controllers.hormones.tables import OFFSET, SLOPE, HormoneTables
from evolvarium.core.arrays import Array, Record, Records
from evolvarium.kernels.jit import Compiled, kernel
from evolvarium.kernels.lanes import allocate, layout
from evolvarium.kernels.maths import Real
from evolvarium.kernels.simd import each_lane

GRID = np.linspace(0, 1, ENTRIES).astype(np.float32)


def tabulated(
    rules: Array, system: HormoneTables, sensor_scale: float, actuator_scale: float
) -> Records:
    """From rules [genome, rule, gene] to tables, whose hormones' genes are left at 0."""
    tables, draft = system.blank(len(rules)), allocate(_draft_dtype(system), 1)
    places = wiring(system.body).place_of_sensor
    _sum_rules(np.ascontiguousarray(rules), places, sensor_scale, actuator_scale, draft, tables)
    return tables


@cache
def _draft_dtype(system: HormoneTables) -> np.dtype[Any]:
    """One genome's tables with the entries last, as lanes, and a rule's trigger window."""
    places, body = places_for(system.hormones), system.body
    curves = {
        "sensing": (*wiring(body).sensor_in_slot.shape, places),
        "reaction": (system.hormones, 2, places),
        "actuating": (len(body.actuators), system.hormones),
        "window": (),
    }
    return layout(ENTRIES, {name: (np.float32, shape) for name, shape in curves.items()})


@Compiled
def _sum_rules(
    rules: Array,
    place_of_sensor: Array,
    sensor_scale: float,
    actuator_scale: float,
    drafts: Records,
    tables: Records,
) -> None:
    for genome in range(len(rules)):
        for index in range(rules.shape[1]):
            rule = rules[genome, index]
            if rule[genes.WIDTH] > 0:  # mutation's clipping closes about a tenth of the windows
                add_rule(drafts[0], rule, place_of_sensor, sensor_scale, actuator_scale)
        move_to_tables(drafts[0], tables[genome])


@kernel
def add_rule(
    draft: Record, rule: Array, place_of_sensor: Array, sensor_scale: float, actuator_scale: float
) -> None:
    each_lane(open_window, draft, np.float32(rule[genes.CENTRE]), np.float32(rule[genes.WIDTH]))
    dependent, fixed = rule[genes.DEPENDENT_DOSE], rule[genes.FIXED_DOSE]
    acting, sensing, linear, nonlinear = weights(rule)
    for target in neighbours(rule[genes.TARGET]):
        for sensor in neighbours(rule[genes.SENSOR]):
            part = sensing * share(rule[genes.TARGET], target) * share(rule[genes.SENSOR], sensor)
            curve = draft.sensing[place_of_sensor[sensor, 0], place_of_sensor[sensor, 1], target]
            each_lane(add_line, draft, curve, part * sensor_scale * dependent, part * fixed)
        for source in neighbours(rule[genes.SOURCE]):
            part = share(rule[genes.TARGET], target) * share(rule[genes.SOURCE], source)
            offsets, slopes = (
                draft.reaction[source, OFFSET, target],
                draft.reaction[source, SLOPE, target],
            )
            constant = part * (linear + nonlinear) * fixed
            each_lane(add_line, draft, offsets, part * linear * dependent, constant)
            each_lane(add_line, draft, slopes, part * nonlinear * dependent, 0.0)
    for source in neighbours(rule[genes.SOURCE]):
        for actuator in neighbours(rule[genes.ACTUATOR]):
            part = share(rule[genes.SOURCE], source) * share(rule[genes.ACTUATOR], actuator)
            part *= acting * actuator_scale
            curve = draft.actuating[actuator, source]
            each_lane(add_line, draft, curve, part * dependent, part * fixed)


@kernel
def open_window(entry: int, draft: Record, centre: Real, width: Real) -> None:
    draft.window[entry] = trigger(GRID[entry], centre, width)


@kernel
def add_line(entry: int, draft: Record, curve: Array, slope: float, offset: float) -> None:
    curve[entry] += draft.window[entry] * (np.float32(slope) * GRID[entry] + np.float32(offset))


@kernel
def move_to_tables(draft: Record, tables: Record) -> None:
    """This leaves the draft blank."""
    sides, slots, _, _ = draft.sensing.shape
    for side in range(sides):
        for slot in range(slots):
            each_lane(move_sensing, draft, tables, side, slot)
    for source in range(len(draft.reaction)):
        each_lane(move_reaction, draft, tables, source)
        for actuator in range(len(draft.actuating)):
            each_lane(move_actuating, draft, tables, actuator, source)


@kernel
def move_sensing(entry: int, draft: Record, tables: Record, side: int, slot: int) -> None:
    for place in range(draft.sensing.shape[2]):
        tables.sensing[side, slot, entry, place] = draft.sensing[side, slot, place, entry]
        draft.sensing[side, slot, place, entry] = 0


@kernel
def move_reaction(entry: int, draft: Record, tables: Record, source: int) -> None:
    _, parts, places, _ = draft.reaction.shape
    for part in range(parts):
        for place in range(places):
            term = part * places + place
            tables.reaction[source, entry, term] = draft.reaction[source, part, place, entry]
            draft.reaction[source, part, place, entry] = 0


@kernel
def move_actuating(entry: int, draft: Record, tables: Record, actuator: int, source: int) -> None:
    tables.actuating[actuator, source, entry] = draft.actuating[actuator, source, entry]
    draft.actuating[actuator, source, entry] = 0
