"""Python's own random generator, with its state where kernels can draw from it too."""

import math
import random
from typing import Any

import numpy as np

from evolvarium.core.arrays import Record, Records
from evolvarium.kernels.jit import Compiled, kernel

WORDS, LAG = 624, 397  # of the Mersenne Twister, MT19937
# Normal numbers come in pairs. The second is kept as its radius, NaN if there is none, and angle.
STATE = np.dtype(
    [("words", np.int64, WORDS), ("used", np.int64), ("radius", np.float64), ("angle", np.float64)]
)


class Twister(random.Random):
    """It gives the numbers that `random.Random(seed)` does."""

    def __init__(self, seed: int = 0) -> None:
        self.state = np.zeros(1, STATE)
        self._next_word = _next_word.specialised(self.state)
        self._next_uniform = _next_uniform.specialised(self.state)
        self._next_normal = _next_normal.specialised(self.state)
        self.setstate(random.Random(seed).getstate())

    def random(self) -> float:
        return self._next_uniform(self.state)

    def getrandbits(self, count: int, /) -> int:
        assert 0 < count <= 32
        return self._next_word(self.state) >> (32 - count)

    def gauss(self, mu: float = 0.0, sigma: float = 1.0) -> float:
        return mu + self._next_normal(self.state) * sigma

    def getstate(self) -> tuple[Any, ...]:
        words, used, radius, angle = self.state[0].item()
        spare = None if math.isnan(radius) else math.sin(angle) * radius
        return self.VERSION, (*words.tolist(), used), spare

    def setstate(self, state: tuple[Any, ...]) -> None:
        super().setstate(state)  # for its checks, since kernels make none
        _, (*words, used), spare = state
        self.state[0] = words, used, math.nan if spare is None else spare, math.pi / 2


@kernel
def word(state: Record) -> int:
    words = state.words
    if state.used >= WORDS:
        for at in range(WORDS):
            joined = (words[at] & 0x80000000) | (words[(at + 1) % WORDS] & 0x7FFFFFFF)
            words[at] = words[(at + LAG) % WORDS] ^ (joined >> 1) ^ (0x9908B0DF * (joined & 1))
        state.used = 0
    bits = words[state.used]
    state.used += 1
    bits ^= bits >> 11
    bits ^= (bits << 7) & 0x9D2C5680
    bits ^= (bits << 15) & 0xEFC60000
    return bits ^ (bits >> 18)


@kernel
def uniform(state: Record) -> float:
    high = word(state) >> 5
    return ((high << 26) + (word(state) >> 6)) / 2.0**53


@kernel
def normal(state: Record) -> float:
    """The sine waits for its turn, or LLVM would call `sincos`, whose last bit may differ."""
    radius = state.radius
    if not math.isnan(radius):
        state.radius = math.nan
        return math.sin(state.angle) * radius
    state.angle = uniform(state) * math.tau
    state.radius = math.sqrt(-2.0 * math.log(1.0 - uniform(state)))
    return math.cos(state.angle) * state.radius


@kernel
def below(state: Record, count: int) -> int:
    """The index that `choice` picks."""
    shift = 32
    while count >> (32 - shift):
        shift -= 1
    while True:
        index = word(state) >> shift
        if index < count:
            return index


@Compiled
def _next_word(state: Records) -> int:
    return word(state[0])


@Compiled
def _next_uniform(state: Records) -> float:
    return uniform(state[0])


@Compiled
def _next_normal(state: Records) -> float:
    return normal(state[0])
