"""Smith-Waterman local alignment of one sequence against a block of others, one in each lane."""

import numpy as np

from evolvarium.controllers.age.alphabet import LETTERS
from evolvarium.core.arrays import Array, Record, Records
from evolvarium.kernels.jit import kernel
from evolvarium.kernels.lanes import layout
from evolvarium.kernels.simd import each_lane, scratch

i16 = np.int16

LANES = 32
MATCH, NEAR, FARTHEST_NEAR, MISMATCH, GAP = i16(5), i16(3), i16(5), i16(-5), i16(3)
NO_LETTER = 100  # fills lanes whose sequence is shorter; it is a mismatch with every letter
HIGHEST = i16(30_000)

SPAN = 4  # positions worked in one go, so that a row's running values stay in registers
COLUMNS = layout(LANES, dict.fromkeys(("letter", "score"), (i16, (SPAN,))))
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
    running = scratch(front)
    each_lane(_forget_best, running)
    for position in range(len(columns)):
        each_lane(_clear_score, columns[position])
    for index in range(len(sequence)):
        each_lane(_begin_row, running)
        for position in range(len(columns)):
            each_lane(_fill_cells, running, columns[position], i16(sequence[index]))
    each_lane(_keep_best, front, running)


@kernel
def _forget_best(lane: int, front: Record) -> None:
    front.best[lane] = 0


@kernel
def _keep_best(lane: int, front: Record, running: Record) -> None:
    front.best[lane] = running.best[lane]


@kernel
def _clear_score(lane: int, columns: Record) -> None:
    for at in range(SPAN):
        columns.score[at, lane] = 0


@kernel
def _begin_row(lane: int, front: Record) -> None:
    front.left[lane] = front.diagonal[lane] = 0


@kernel
def _fill_cells(lane: int, front: Record, columns: Record, letter: int) -> None:
    left, diagonal, best = front.left[lane], front.diagonal[lane], front.best[lane]
    for at in range(SPAN):
        above = columns.score[at, lane]
        paired = min(i16(diagonal + letter_score(letter, columns.letter[at, lane])), HIGHEST)
        left = max(max(paired, i16(above - GAP), i16(0)), i16(left - GAP))
        columns.score[at, lane], diagonal, best = left, above, max(best, left)
    front.left[lane], front.diagonal[lane], front.best[lane] = left, diagonal, best
