"""Episode seeds, in three sets that never meet."""

import enum
import operator
from typing import Any

import numpy as np

from evolvarium.core.errors import InputError, brief

NUMBER_BITS = 62
NUMBER_MASK = (1 << NUMBER_BITS) - 1
NARROW_SEEDS = 1 << 31  # what RandomState, JAX and a C int can all hold
HELD_BACK = 1 << 24  # of those, for validation and again for testing


class Purpose(enum.IntEnum):
    """What episodes are for. Each purpose has seeds of its own, so their episodes never meet.

    Attributes:
        TRAINING: those to learn from. `env.reset` and `evaluate` play them too.
        VALIDATION: those on which a run picks its champion.
        TEST: those of the final scores.
    """

    TRAINING = 0
    VALIDATION = 1
    TEST = 2


def episode_seed(purpose: Purpose, number: int) -> int:
    return purpose << NUMBER_BITS | number & NUMBER_MASK


def purpose_of(seed: int) -> Purpose:
    return Purpose(seed >> NUMBER_BITS)


def narrowed(seed: int) -> int:
    """An episode's seed in 31 bits, where the three sets still never meet."""
    purpose, number = purpose_of(seed), seed & NUMBER_MASK
    if purpose is Purpose.TRAINING:
        return number % (NARROW_SEEDS - 2 * HELD_BACK)
    return NARROW_SEEDS - purpose * HELD_BACK + number % HELD_BACK


def successor(seed: Any) -> Any:
    """The training seed that follows one, or each of an array, when `reset` is given none."""
    return (seed * 0x5851F42D4C957F2D + 0x14057B7EF767814F) & NUMBER_MASK


def derived(seed: int, *path: int) -> int:
    """An unrelated seed for each path."""
    return int(np.random.SeedSequence(seed, spawn_key=path).generate_state(1, np.uint64)[0] >> 11)


def checked_seed(seed: Any) -> int:
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise InputError(f"A seed must be a whole number from 0 up, not {brief(seed)}.")
    return operator.index(seed)
