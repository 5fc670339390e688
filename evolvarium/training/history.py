"""A run's record, one row per generation."""

import csv
import io
from array import array
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from evolvarium.core.arrays import Array
from evolvarium.core.errors import InputError
from evolvarium.core.notebook import html_table
from evolvarium.core.search import State

COUNTS = ("generation", "evaluations", "steps")
ROWS_SHOWN = 10  # in a notebook


class History(Sequence[dict[str, float]]):
    """A run's record, with a row for each generation.

    `history[i]` is a row as a dict, and `history["best_fitness"]` a column as an array.

    Attributes:
        columns: their names. "generation" counts from 0, "evaluations" and "steps" are totals so
            far, and "best_so_far" is the champion's score. The rest are the method's, such as
            the generation's "best_fitness" and "mean_fitness".
    """

    def __init__(self, columns: Sequence[str] = (), values: Any = ()) -> None:
        self.columns = list(columns)
        # Bare numbers, so that a million generations take tens of megabytes.
        self._values = array("d", np.asarray(values, np.float64).tobytes())

    def append(self, row: dict[str, float]) -> None:
        self.columns = self.columns or list(row)
        self._values.extend(row[column] for column in self.columns)

    def __len__(self) -> int:
        return len(self._values) // max(len(self.columns), 1)

    def __getitem__(self, key: int | slice | str) -> Any:
        if isinstance(key, str):
            column = {name: at for at, name in enumerate(self.columns)}[key]
            return np.array(self._values[column :: len(self.columns)])
        if isinstance(key, slice):
            return [self[index] for index in range(len(self))[key]]
        first = range(len(self))[key] * len(self.columns)
        row = zip(self.columns, self._values[first : first + len(self.columns)], strict=True)
        return {name: int(value) if name in COUNTS else value for name, value in row}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, History) and vars(self) == vars(other)

    __hash__ = None  # type: ignore[assignment]

    def __repr__(self) -> str:
        return f"History({len(self)} generations of {', '.join(self.columns)})"

    def _repr_html_(self) -> str:
        shown = np.unique(np.linspace(0, len(self) - 1, min(len(self), ROWS_SHOWN)).astype(int))
        return html_table(
            [self[int(at)] for at in shown], f"{len(shown)} of {len(self):,} generations"
        )

    def first(self, count: int) -> "History":
        return History(self.columns, self._values[: count * len(self.columns)])

    def state(self) -> State:
        values: Array = np.array(self._values)
        return {"columns": self.columns, "values": values}

    def to_csv(self) -> str:
        """Return the text of a CSV file, with a header."""
        text = io.StringIO()
        writer = csv.DictWriter(text, self.columns, lineterminator="\n")
        writer.writeheader()
        writer.writerows(self)
        return text.getvalue()

    @classmethod
    def from_csv(cls, text: str) -> Self:
        header, *rows = text.splitlines() or [""]
        columns = next(csv.reader([header]), [])
        if not (rows and {*COUNTS, "best_so_far"} <= {*columns}):
            raise InputError("it holds no generations")
        values = np.loadtxt(rows, delimiter=",", ndmin=2)
        if values.shape[1] != len(columns):
            raise InputError("its rows do not fit its header")
        return cls(columns, values)
