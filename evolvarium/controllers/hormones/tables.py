"""The table phenotype (section 2.4): every mapping is 128 entries, read at the nearest."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from evolvarium.controllers.hormones.dynamics import (
    ENTRIES,
    Memory,
    begin,
    nearest_entry,
    update,
)
from evolvarium.controllers.hormones.system import HormoneSystem, hormone_fields, wiring
from evolvarium.controllers.scaling import actuate, sensor_scales, squashed, within_bounds
from evolvarium.core.body import Body
from evolvarium.core.jit import kernel
from evolvarium.core.lanes import Array, Record, Records
from evolvarium.core.maths import ZERO, Real
from evolvarium.core.policy import PolicyKernel
from evolvarium.core.simd import each_lane

OFFSET, SLOPE = 0, 1  # hormone k changes hormone h by offset(H_k) + H_h * slope(H_k)


@cache
def table_dtype(body: Body, hormones: int) -> np.dtype[Any]:
    """sensing[side, slot, h, entry], reaction[k, h, entry, part], actuating[actuator, k, entry]."""
    return np.dtype(
        [
            ("sensing", np.float32, (*wiring(body).sensor_in_slot.shape, hormones, ENTRIES)),
            ("reaction", np.float32, (hormones, hormones, ENTRIES, 2)),
            ("actuating", np.float32, (len(body.actuators), hormones, ENTRIES)),
            *hormone_fields(hormones),
        ],
        align=True,
    )


@cache
def table_kernel(body: Body) -> PolicyKernel:
    """The wiring is compiled in, because a GPU keeps in registers only what has a fixed place."""
    sensor_in_slot, _, actuator_side = wiring(body)
    sides, slots = sensor_in_slot.shape
    low, scale = map(np.ascontiguousarray, sensor_scales(body))
    chained = body.has_neighbours

    @kernel
    def act(tables: Records, memory: Memory, agents: Records) -> None:
        block, cells = memory.block[0], memory.cells
        for agent in range(len(agents)):
            for side in range(sides):
                cell = cells[agent * sides + side]
                for slot in range(slots):
                    sensor = sensor_in_slot[side, slot]
                    seen, entry = agents[agent].observation[sensor], cell.sensor_entry[slot]
                    if scale[sensor] > 0:
                        each_lane(locate, cell, seen, entry, low[sensor], scale[sensor])
                    else:
                        each_lane(locate_unbounded, cell, seen, entry)
        for agent in range(len(agents)):
            for side in range(sides):
                look_up_doses(tables, block, cells[agent * sides + side], side)
        update(memory, sides, chained)
        for agent in range(len(agents)):
            for actuator in range(len(block.rest)):
                cell = cells[agent * sides + actuator_side[actuator]]
                look_up_drive(tables, block, cell, actuator, agents[agent].action[actuator])
        for agent in range(len(agents)):
            each_lane(actuate, block, agents[agent])

    return PolicyKernel(begin, act)


@kernel
def locate(lane: int, cell: Record, seen: Array, entry: Array, low: Real, scale: Real) -> None:
    entry[lane] = nearest_entry(within_bounds(seen[lane], low, scale))


@kernel
def locate_unbounded(lane: int, cell: Record, seen: Array, entry: Array) -> None:
    entry[lane] = nearest_entry(squashed(seen[lane]))


@kernel
def look_up_doses(tables: Records, block: Record, cell: Record, side: int) -> None:
    """The sum over rules in equation 3. Look-ups are faster lane by lane than as vector gathers."""
    hormones, lanes = cell.level.shape
    for lane in range(lanes):
        own = tables[block.policy[lane]]
        for hormone in range(hormones):
            dose = ZERO
            for slot in range(len(cell.sensor_entry)):
                dose += own.sensing[side, slot, hormone, cell.sensor_entry[slot, lane]]
            for source in range(hormones):
                reaction = own.reaction[source, hormone, cell.level_entry[source, lane]]
                dose += reaction[OFFSET] + cell.level[hormone, lane] * reaction[SLOPE]
            cell.next_level[hormone, lane] = dose


@kernel
def look_up_drive(
    tables: Records, block: Record, cell: Record, actuator: int, drive: Array
) -> None:
    hormones, lanes = cell.level.shape
    for lane in range(lanes):
        own = tables[block.policy[lane]].actuating
        total = own[actuator, 0, cell.level_entry[0, lane]]
        for hormone in range(1, hormones):
            total += own[actuator, hormone, cell.level_entry[hormone, lane]]
        drive[lane] = total


@dataclass(frozen=True)
class HormoneTables(HormoneSystem):
    suits_gpu = True

    @property
    def kernel(self) -> PolicyKernel:  # type: ignore[override]
        return table_kernel(self.body)

    def blank(self, count: int) -> Records:
        return np.zeros(count, table_dtype(self.body, self.hormones))
