"""The table phenotype (section 2.4): every mapping is 128 entries, read at the nearest."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from evolvarium.controllers.hormones.dynamics import (
    ENTRIES,
    Memory,
    begin,
    end,
    first_place,
    nearest_entry,
    update,
)
from evolvarium.controllers.hormones.system import (
    HORMONE_GENES,
    HormoneSystem,
    hormone_fields,
    places_for,
    wiring,
)
from evolvarium.controllers.scaling import actuate, sensor_scales, squashed, within_bounds
from evolvarium.core.arrays import Array, Record, Records
from evolvarium.core.body import Body
from evolvarium.kernels.jit import kernel
from evolvarium.kernels.lanes import allocate
from evolvarium.kernels.maths import ONE, Real
from evolvarium.kernels.policy import PolicyKernel
from evolvarium.kernels.simd import each_lane, scratch

OFFSET, SLOPE = 0, 1  # hormone k changes hormone h by offset(H_k) + H_h * slope(H_k)
AGENTS_AT_ONCE = 8  # whose compartments stay in the cache from one lane to the next


@cache
def table_dtype(body: Body, hormones: int) -> np.dtype[Any]:
    """sensing[side, slot, entry, h], reaction[k, entry, term], actuating[actuator, k, entry].

    The changed hormone comes last, so that one look-up fetches the doses of all. A reaction's
    terms are every hormone's offset, then every slope. The padding keeps them in one cache line.
    """
    places = places_for(hormones)
    return np.dtype(
        [
            ("sensing", np.float32, (*wiring(body).sensor_in_slot.shape, ENTRIES, places)),
            ("reaction", np.float32, (hormones, ENTRIES, 2 * places)),
            ("actuating", np.float32, (len(body.actuators), hormones, ENTRIES)),
            *hormone_fields(hormones),
            ("padding", np.float32, (-len(HORMONE_GENES) * hormones % (2 * places),)),
        ],
        align=True,
    )


def by_hormone(tables: Records) -> tuple[Array, Array]:
    """Views of sensing [..., side, slot, h, entry] and of reaction [..., k, h, entry, part]."""
    hormones, sensing, reaction = tables["decay"].shape[-1], tables["sensing"], tables["reaction"]
    reaction = reaction.reshape(*reaction.shape[:-1], 2, -1)
    return np.moveaxis(sensing[..., :hormones], -1, -2), np.moveaxis(
        reaction[..., :hormones], -1, -3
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
                        each_lane(locate, block, seen, entry, low[sensor], scale[sensor])
                    else:
                        each_lane(locate_unbounded, block, seen, entry)
        # A constant count spares each lane the setting up of a loop, which few agents do not repay.
        if len(agents) == 2:
            dose_agents(tables, memory, sides, 0, 2)
        elif len(agents) <= 3:
            for agent in range(len(agents)):
                dose_agents(tables, memory, sides, agent, agent + 1)
        else:
            for first in range(0, len(agents), AGENTS_AT_ONCE):
                dose_agents(tables, memory, sides, first, min(first + AGENTS_AT_ONCE, len(agents)))
        update(memory, sides, chained)
        for agent in range(len(agents)):
            look_up_drives(tables, memory, agents[agent], agent * sides, actuator_side)
        for agent in range(len(agents)):
            each_lane(actuate, block, agents[agent])

    return PolicyKernel(begin, act, end)


@kernel
def locate(lane: int, block: Record, seen: Array, entry: Array, low: Real, scale: Real) -> None:
    entry[lane] = nearest_entry(within_bounds(seen[lane], low, scale))


@kernel
def locate_unbounded(lane: int, block: Record, seen: Array, entry: Array) -> None:
    entry[lane] = nearest_entry(squashed(seen[lane]))


@kernel
def dose_agents(tables: Records, memory: Memory, sides: int, first: int, stop: int) -> None:
    """Lanes come outermost, since all their tables together overflow the cache."""
    block = memory.block[0]
    for lane in range(len(block.lanes)):
        if block.playing[lane]:
            own = tables[block.policy[lane]]
            for agent in range(first, stop):
                for side in range(sides):
                    cell = memory.cells[np.uint64(agent * sides + side)]
                    look_up_doses(own, memory, cell, side, lane)


@kernel
def look_up_doses(own: Record, memory: Memory, cell: Record, side: int, lane: int) -> None:
    """The sum over rules in equation 3. Look-ups are faster lane by lane than as vector gathers."""
    mixture, terms = scratch(memory.mixture[0]), scratch(memory.terms[0])
    first = first_place(memory, lane)
    sensing, entries = own.sensing[side], cell.sensor_entry
    each_lane(prepare, mixture, terms, cell, first, sensing[0, entries[0, lane]])
    for slot in range(1, len(entries)):
        each_lane(add_doses, mixture, sensing[slot, entries[slot, lane]])
    for source in range(len(own.reaction)):
        each_lane(multiply, terms, own.reaction[source, cell.level_entry[first + source]])
        each_lane(add_terms, mixture, terms)
    each_lane(pour, mixture, cell, first)


@kernel
def prepare(
    hormone: int, mixture: Record, terms: Record, cell: Record, first: int, doses: Array
) -> None:
    """Offsets are multiplied by 1, so that they and the slopes can be fetched as one vector."""
    mixture.dose[hormone], terms.factor[hormone] = doses[hormone], ONE
    terms.factor[len(mixture.lanes) + hormone] = cell.level[first + hormone]


@kernel
def add_doses(hormone: int, mixture: Record, doses: Array) -> None:
    mixture.dose[hormone] += doses[hormone]


@kernel
def multiply(index: int, terms: Record, reaction: Array) -> None:
    terms.term[index] = reaction[index] * terms.factor[index]


@kernel
def add_terms(hormone: int, mixture: Record, terms: Record) -> None:
    mixture.dose[hormone] += terms.term[hormone] + terms.term[len(mixture.lanes) + hormone]


@kernel
def pour(hormone: int, mixture: Record, cell: Record, first: int) -> None:
    cell.next_level[first + hormone] = mixture.dose[hormone]


@kernel
def look_up_drives(
    tables: Records, memory: Memory, agent: Record, first_cell: int, actuator_side: Array
) -> None:
    block = memory.block[0]
    for lane in range(len(block.lanes)):
        if not block.playing[lane]:
            continue
        own, first = tables[block.policy[lane]], first_place(memory, lane)
        for actuator in range(len(block.rest)):
            entries = memory.cells[np.uint64(first_cell + actuator_side[actuator])].level_entry
            total = own.actuating[actuator, 0, entries[first]]
            for hormone in range(1, len(own.decay)):
                total += own.actuating[actuator, hormone, entries[first + hormone]]
            agent.action[actuator, lane] = total


@dataclass(frozen=True)
class HormoneTables(HormoneSystem):
    suits_gpu = True

    @property
    def kernel(self) -> PolicyKernel:  # type: ignore[override]
        return table_kernel(self.body)

    def blank(self, count: int) -> Records:
        return allocate(table_dtype(self.body, self.hormones), count)
