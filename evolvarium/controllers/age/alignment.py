"""Smith-Waterman local alignment of one sequence against a block of others, one in each lane."""

import numpy as np

from evolvarium.controllers.age.alphabet import LETTERS
from evolvarium.core.jit import kernel
from evolvarium.core.lanes import Array, Record, Records, layout
from evolvarium.core.simd import each_lane

i16 = np.int16

LANES = 32
MATCH, NEAR, FARTHEST_NEAR, MISMATCH, GAP = i16(5), i16(3), i16(5), i16(-5), i16(3)
NO_LETTER = 100  # fills lanes whose sequence is shorter; it is a mismatch with every letter
HIGHEST = i16(30_000)

COLUMN = layout(LANES, {"letter": i16, "score": i16})  # one position in each lane's sequence
FRONT = layout(LANES, {"best": i16, "left": i16, "diagonal": i16})

WEAKEST_SCORE, STRONGEST_SCORE = 14, 34
INTERACTION = np.array(
    [0.0] * WEAKEST_SCORE
    + [2 * 15 ** (extra / 20) for extra in range(STRONGEST_SCORE - WEAKEST_SCORE + 1)],
    np.float32,
)


@kernel
def interaction(score: int) -> float:
    return INTERACTION[min(score, STRONGEST_SCORE)]


@kernel
def letter_score(first: int, second: int) -> np.int16:
    """5, 2, 1, 0, -1, -2 by circular distance, and -5 beyond."""
    distance = i16(abs(i16(first - second)))
    distance = min(distance, i16(abs(i16(LETTERS - distance))))
    near = i16(NEAR - distance) if distance <= FARTHEST_NEAR else MISMATCH
    return MATCH if distance == 0 else near


@kernel
def align(sequence: Array, columns: Records, front: Record) -> None:
    """Leave each lane's best score in `front.best`."""
    each_lane(_forget_best, front)
    for position in range(len(columns)):
        each_lane(_clear_score, columns[position])
    for index in range(len(sequence)):
        each_lane(_begin_row, front)
        for position in range(len(columns)):
            each_lane(_fill_cell, front, columns[position], i16(sequence[index]))


@kernel
def _forget_best(lane: int, front: Record) -> None:
    front.best[lane] = 0


@kernel
def _clear_score(lane: int, column: Record) -> None:
    column.score[lane] = 0


@kernel
def _begin_row(lane: int, front: Record) -> None:
    front.left[lane] = front.diagonal[lane] = 0


@kernel
def _fill_cell(lane: int, front: Record, column: Record, letter: int) -> None:
    above = column.score[lane]
    paired = min(i16(front.diagonal[lane] + letter_score(letter, column.letter[lane])), HIGHEST)
    score = max(max(paired, i16(above - GAP), i16(0)), i16(front.left[lane] - GAP))
    front.diagonal[lane] = above
    front.left[lane] = column.score[lane] = score
    front.best[lane] = max(front.best[lane], score)
