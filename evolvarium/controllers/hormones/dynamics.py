"""What a hormone system does whatever its phenotype: production, decay, diffusion and noise."""

from typing import NamedTuple

import numpy as np

from evolvarium.core.jit import kernel
from evolvarium.core.lanes import Record, Records
from evolvarium.core.maths import HALF, ONE, TWO, ZERO, Real, clip
from evolvarium.core.noise import Bits, halves, quick_bits, stream_key
from evolvarium.core.simd import each_lane

ENTRIES = 128
LAST_ENTRY = np.float32(ENTRIES - 1)
TRACE = np.float32(1e-20)  # less counts as none, or decay would reach slow denormal numbers
NOISE_STREAM = 1 << 32  # far from the draws that tasks make


class Memory(NamedTuple):
    block: Records  # one record: the body's wiring, and which policy each lane runs
    cells: Records  # the row of compartments: each agent's left, then its right


@kernel
def begin(parameters: Records, memory: Memory, lane: int, policy: int, seed: Bits) -> None:
    block, own = memory.block[0], parameters[policy]
    block.policy[lane] = policy
    block.first_key[lane], block.second_key[lane] = stream_key(seed, NOISE_STREAM)
    block.draws[lane] = 0
    for hormone in range(len(own.decay)):
        block.production[hormone, lane] = own.production[hormone]
        block.decay[hormone, lane] = own.decay[hormone]
        block.diffusion[hormone, lane] = own.diffusion[hormone]
        for index in range(len(memory.cells)):
            memory.cells[index].level[hormone, lane] = 0
            memory.cells[index].level_entry[hormone, lane] = 0


@kernel
def update(memory: Memory, sides: int, chained: bool) -> None:
    """Given each compartment's doses in `next_level`, move all of them on from the old levels."""
    block, cells = memory.block[0], memory.cells
    for index in range(len(cells)):
        place, last = (index, len(cells) - 1) if chained else (index % sides, sides - 1)
        left, right = cells[index - (place > 0)], cells[index + (place < last)]
        each_lane(react, block, left, cells[index], right)
    for index in range(len(cells)):
        if block.noise > 0:
            each_lane(add_noise, block, cells[index])
        each_lane(settle, cells[index])


@kernel
def nearest_entry(share: Real) -> np.int32:
    """`share` must lie in [0, 1]."""
    return np.int32(LAST_ENTRY * share + HALF)


@kernel
def react(lane: int, block: Record, left: Record, cell: Record, right: Record) -> None:
    """The rest of equation 3. At a closed end, a compartment is its own neighbour."""
    for hormone in range(len(cell.level)):
        level = cell.level[hormone, lane]
        curvature = left.level[hormone, lane] + right.level[hormone, lane] - TWO * level
        cell.next_level[hormone, lane] += (
            level
            + block.production[hormone, lane]
            + block.diffusion[hormone, lane] * curvature
            - block.decay[hormone, lane] * level
        )


@kernel
def add_noise(lane: int, block: Record, cell: Record) -> None:
    """Section 4.2."""
    for hormone in range(len(cell.level)):
        bits = quick_bits(block.first_key[lane], block.second_key[lane], block.draws[lane])
        block.draws[lane] += 1
        cell.next_level[hormone, lane] += block.noise * (TWO * halves(bits)[0] - ONE)


@kernel
def settle(lane: int, cell: Record) -> None:
    for hormone in range(len(cell.level)):
        level = cell.next_level[hormone, lane]
        level = clip(level, ZERO, ONE) if level > TRACE else ZERO
        cell.level[hormone, lane] = level
        cell.level_entry[hormone, lane] = nearest_entry(level)
