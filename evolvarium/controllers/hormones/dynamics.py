"""What a hormone system does whatever its phenotype: production, decay, diffusion and noise."""

from typing import NamedTuple

import numpy as np

from evolvarium.core.arrays import Record, Records
from evolvarium.kernels.jit import kernel
from evolvarium.kernels.maths import HALF, ONE, TWO, ZERO, Real, clip
from evolvarium.kernels.noise import Bits, halves, quick_bits, stream_key
from evolvarium.kernels.simd import each_lane

ENTRIES = 128
LAST_ENTRY = np.float32(ENTRIES - 1)
TRACE = np.float32(1e-20)  # less counts as none, or decay would reach slow denormal numbers
NOISE_STREAM = 1 << 32  # far from the draws that tasks make


class Memory(NamedTuple):
    """In `kinetics` and `cells`, each episode has a run of places, one for each hormone."""

    block: Records  # one record: the body's wiring, and which policy each episode runs
    kinetics: Records  # one record: the hormones' own genes, and their noise
    cells: Records  # the row of compartments: each agent's left, then its right
    mixture: Records  # one record, whose lanes are one episode's places
    terms: Records  # one record, with those places twice


@kernel
def first_place(memory: Memory, lane: int) -> int:
    return lane * len(memory.mixture[0].lanes)


@kernel
def begin(parameters: Records, memory: Memory, lane: int, policy: int, seed: Bits) -> None:
    kinetics, own = memory.kinetics[0], parameters[policy]
    memory.block[0].policy[lane], memory.block[0].playing[lane] = policy, 1
    for hormone in range(len(own.decay)):
        place = first_place(memory, lane) + hormone
        kinetics.first_key[place], kinetics.second_key[place] = stream_key(seed, NOISE_STREAM)
        kinetics.draws[place] = hormone
        kinetics.production[place] = own.production[hormone]
        kinetics.decay[place] = own.decay[hormone]
        kinetics.diffusion[place] = own.diffusion[hormone]
        for index in range(len(memory.cells)):
            memory.cells[index].level[place] = memory.cells[index].level_entry[place] = 0


@kernel
def end(memory: Memory, lane: int) -> None:
    memory.block[0].playing[lane] = 0


@kernel
def update(memory: Memory, sides: int, chained: bool) -> None:
    """Given each compartment's doses in `next_level`, move all of them on from the old levels."""
    kinetics, cells = memory.kinetics[0], memory.cells
    for index in range(len(cells)):
        position, last = (index, len(cells) - 1) if chained else (index % sides, sides - 1)
        left, right = cells[index - (position > 0)], cells[index + (position < last)]
        each_lane(react, kinetics, left, cells[index], right)
    for index in range(len(cells)):
        if kinetics.noise > 0:
            each_lane(add_noise, kinetics, cells[index])
        each_lane(settle, cells[index])


@kernel
def nearest_entry(share: Real) -> np.int32:
    """`share` must lie in [0, 1]."""
    return np.int32(LAST_ENTRY * share + HALF)


@kernel
def react(place: int, kinetics: Record, left: Record, cell: Record, right: Record) -> None:
    """The rest of equation 3. At a closed end, a compartment is its own neighbour."""
    level = cell.level[place]
    curvature = left.level[place] + right.level[place] - TWO * level
    cell.next_level[place] += (
        level
        + kinetics.production[place]
        + kinetics.diffusion[place] * curvature
        - kinetics.decay[place] * level
    )


@kernel
def add_noise(place: int, kinetics: Record, cell: Record) -> None:
    """Section 4.2. An episode's hormones take turns to draw from one stream."""
    bits = quick_bits(kinetics.first_key[place], kinetics.second_key[place], kinetics.draws[place])
    kinetics.draws[place] += kinetics.hormones
    cell.next_level[place] += kinetics.noise * (TWO * halves(bits)[0] - ONE)


@kernel
def settle(place: int, cell: Record) -> None:
    level = cell.next_level[place]
    level = clip(level, ZERO, ONE) if level > TRACE else ZERO
    cell.level[place] = level
    cell.level_entry[place] = nearest_entry(level)
