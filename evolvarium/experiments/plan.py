"""What an experiment consists of: cells of like settings, each run some number of times."""

import hashlib
import json
from collections.abc import Iterator
from functools import cached_property
from typing import Annotated, Any, NamedTuple

from pydantic import Field, JsonValue

from evolvarium.core.options import Options, Whole, spelt_out
from evolvarium.training.code_version import CodeVersion
from evolvarium.training.settings import Settings

MOST_REPLICATES = 10_000

Label = Annotated[str, Field(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f\x7f]*$")]


def fingerprint(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


class Cell(Options):
    """One method with one choice of options, on one choice of task options."""

    key: str = Field(pattern=r"^\w[\w.-]*$")  # stands for the experiment's seed and the settings
    label: Label
    variant: dict[str, JsonValue]  # the method's swept options
    condition: dict[str, JsonValue]  # the task's
    settings: dict[str, Any]  # as a run stores them, less the seed

    @cached_property
    def code(self) -> CodeVersion:
        """As its parts are when this is first read."""
        return CodeVersion.of(Settings.from_json(self.settings | {"seed": 0}))

    @property
    def task(self) -> str:
        return str(self.settings["task"])

    @property
    def arm(self) -> str:
        """What is compared within a condition."""
        return f"{self.label} ({spelt_out(self.variant)})" if self.variant else self.label


class PlannedRun(NamedTuple):
    cell: Cell
    replicate: int

    @property
    def name(self) -> str:
        return f"{self.cell.key}-{self.replicate}"

    @property
    def settings(self) -> dict[str, Any]:
        # 48 bits, which a spreadsheet shows without rounding.
        return self.cell.settings | {"seed": int(fingerprint(self.name)[:12], 16)}

    def __str__(self) -> str:
        return f"{self.cell.arm}, {spelt_out(self.cell.condition)}, replicate {self.replicate}"


class Plan(Options):
    title: Label
    seed: Whole = Field(ge=0, lt=2**64)
    replicates: Whole = Field(ge=1, le=MOST_REPLICATES)
    cells: list[Cell] = Field(min_length=1)
    began_in_0_1: bool = True  # and so keeps the meaning that its options had then

    @property
    def size(self) -> int:
        return self.replicates * len(self.cells)

    def runs(self) -> Iterator[PlannedRun]:
        """Replicate by replicate, so that an unfinished experiment is balanced."""
        return (
            PlannedRun(cell, replicate)
            for replicate in range(self.replicates)
            for cell in self.cells
        )
