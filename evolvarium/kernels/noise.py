"""Counter-based random numbers: a draw depends on its seed and its number, and on nothing else."""

import math
from typing import Any

import numpy as np

from evolvarium.kernels.jit import kernel
from evolvarium.kernels.maths import PI32, TWO, Real, log32, sin_cos32

type Bits = Any  # an unsigned integer of numpy or numba

u32, u64 = np.uint32, np.uint64
GOLDEN_RATIO = u64(0x9E3779B97F4A7C15)


@kernel
def scramble(bits: Bits) -> Bits:
    """SplitMix64's finaliser: a bijection on 64 bits that keeps zero."""
    bits = (bits ^ (bits >> u64(30))) * u64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> u64(27))) * u64(0x94D049BB133111EB)
    return bits ^ (bits >> u64(31))


@kernel
def draw(seed: Bits, number: int) -> Bits:
    """The 64 bits of a seed's draw with this number."""
    return scramble(scramble(u64(seed) + GOLDEN_RATIO) + u64(number + 1) * GOLDEN_RATIO)


@kernel
def uniform(seed: Bits, number: int) -> float:
    """In [0, 1)."""
    return float(draw(seed, number) >> u64(11)) * 2.0**-53


@kernel
def stream_key(seed: Bits, stream: int) -> tuple[Bits, Bits]:
    """Two words that open one of a seed's streams of `quick_bits`."""
    bits = draw(seed, stream)
    return u32(bits), u32(bits >> u64(32))


@kernel
def quick_bits(first_key: Bits, second_key: Bits, number: Bits) -> Bits:
    """32 bits from 32-bit arithmetic, which fills twice the lanes of `draw`: for per-step noise."""
    bits = u32(u32(u32(number) + first_key) * u32(0x9E3779B1))
    bits = u32(u32(bits ^ (bits >> u32(16)) ^ second_key) * u32(0x21F0AAAD))
    bits = u32(u32(bits ^ (bits >> u32(15))) * u32(0x735A2D97))
    return u32(bits ^ (bits >> u32(15)))


@kernel
def halves(bits: Bits) -> tuple[Real, Real]:
    """Two float32 numbers in (0, 1), from the high and the low half of 32 bits."""
    high, low = np.int32(bits >> u32(16)), np.int32(bits & u32(0xFFFF))
    scale, middle = np.float32(2.0**-16), np.float32(0.5)
    return (np.float32(high) + middle) * scale, (np.float32(low) + middle) * scale


@kernel
def gaussian(bits: Bits) -> Real:
    """A standard normal float32, by Box and Muller's method."""
    first, second = halves(bits)
    return math.sqrt(-TWO * log32(first)) * sin_cos32(PI32 * second)[1]
