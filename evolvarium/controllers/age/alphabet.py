"""Letters, the tokens made of them, and the record that holds a genome."""

import string
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from evolvarium.core.arrays import Array
from evolvarium.core.body import Body
from evolvarium.core.errors import InputError

LETTERS = len(string.ascii_uppercase)
MOST_MODULES = 6

NO_TOKEN, FIELD_END, INPUT, OUTPUT, HIDDEN, MODULATOR = range(6)  # the bias is input 0
EXCITATORY, INHIBITORY, RECEIVING, SLOPE, ETA, A, B, C, D = range(9)  # a gene's fields
FIELD_COUNTS = (0, 0, INHIBITORY + 1, SLOPE + 1, SLOPE + 1, D + 1)  # by kind
TERMINAL_LETTERS, PARAMETER_LETTERS = 20, 4
FIRST_MODULATORS = 3

# No token ends in a letter that starts one, so tokens never overlap.
SECOND_LETTERS = "ABCDEFGHMQRSUVWXYZ"
INPUT_TOKENS = [first + second for first in "IJKL" for second in SECOND_LETTERS]
OUTPUT_TOKENS = [first + second for first in "OP" for second in SECOND_LETTERS]


class Tokens(NamedTuple):
    kind: Array  # [first letter, second letter]
    port: Array  # the same: which input or output
    spelling: Array  # [gene type, 2]: the bias, sensors, actuators, then hidden and modulator


def as_letters(text: str) -> Array:
    return np.frombuffer(text.encode("ascii"), np.uint8) - np.uint8(ord("A"))


def as_text(letters: Array) -> str:
    return (letters + np.uint8(ord("A"))).tobytes().decode()


FIELD_END_LETTERS = as_letters("TE")


@cache
def tokens_for(body: Body) -> Tokens:
    sensors, actuators = len(body.sensors), len(body.actuators)
    if sensors > len(INPUT_TOKENS) or actuators > len(OUTPUT_TOKENS):
        raise InputError(
            f"AGE has tokens for {len(INPUT_TOKENS)} sensors and {len(OUTPUT_TOKENS)} actuators; "
            f"this task has {sensors} and {actuators}."
        )
    meanings = {token: (INPUT, at) for at, token in enumerate(["NB", *INPUT_TOKENS[:sensors]])}
    meanings |= {token: (OUTPUT, at) for at, token in enumerate(OUTPUT_TOKENS[:actuators])}
    meanings |= {"NH": (HIDDEN, 0), "NM": (MODULATOR, 0)}
    kind, index = np.zeros((2, LETTERS, LETTERS), np.uint8)
    for token, meaning in (meanings | {"TE": (FIELD_END, 0)}).items():
        first, second = as_letters(token)
        kind[first, second], index[first, second] = meaning
    return Tokens(kind, index, np.array([as_letters(token) for token in meanings]))


def gene_length(kind: int) -> int:
    """Of a new gene."""
    terminals = min(FIELD_COUNTS[kind], RECEIVING + 1)
    parameters = FIELD_COUNTS[kind] - terminals
    return 2 + terminals * (TERMINAL_LETTERS + 2) + parameters * (PARAMETER_LETTERS + 2)


def first_genome_length(body: Body) -> int:
    return (
        (1 + len(body.sensors)) * gene_length(INPUT)
        + len(body.actuators) * gene_length(OUTPUT)
        + FIRST_MODULATORS * gene_length(MODULATOR)
    )


def genome_dtype(capacity: int) -> np.dtype[Any]:
    """The modules lie end to end in `letters`; module i runs from bounds[i] to bounds[i + 1]."""
    return np.dtype(
        [
            ("modules", np.int64),
            ("bounds", np.int64, (MOST_MODULES + 1,)),
            ("letters", np.uint8, (capacity,)),
        ],
        align=True,
    )
