"""What a study consists of, and how its parts read the finished runs."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from evolvarium.core.arrays import Array
from evolvarium.experiments.results import Results, Row
from evolvarium.papers.verdicts import Evidence
from evolvarium.training.champion import TrainedPolicy, load
from evolvarium.training.history import History
from evolvarium.training.run_folder import RunFolder


class Picture(NamedTuple):
    figure: Figure
    caption: str


class Claim(NamedTuple):
    text: str
    papers: str  # what the paper reports
    evidence: Evidence
    departures: tuple[str, ...] = ()  # besides those that bear on the whole study


@dataclass(frozen=True, eq=False)
class Runs:
    """Some of an experiment's finished runs."""

    results: Results
    rows: list[Row] = field(repr=False)

    def where(self, **wanted: Any) -> "Runs":
        return Runs(self.results, [row for row in self.rows if wanted.items() <= row.items()])

    def __getitem__(self, column: str) -> Array:
        return np.array([row[column] for row in self.rows])

    def by(self, option: str) -> dict[Any, Array]:
        """The champions' fitness for each value of `option`."""
        values = dict.fromkeys(row[option] for row in self.rows)
        return {value: self.where(**{option: value})["fitness"] for value in values}

    @cached_property
    def champions(self) -> list[TrainedPolicy]:
        return [load(self.results.folder / row["folder"]) for row in self.rows]

    @cached_property
    def histories(self) -> list[History]:
        return [RunFolder(self.results.folder / row["folder"]).history() for row in self.rows]

    def best(self) -> TrainedPolicy:
        return load(self.results.folder / self.rows[self["fitness"].argmax()]["folder"])


Findings = Iterator[Picture | Claim]


class Part(NamedTuple):
    """One of a paper's figures, or a claim that has none."""

    title: str
    find: Callable[..., Findings]  # takes the `Runs` of each experiment that it needs
    needs: tuple[str, ...]


class Study(NamedTuple):
    title: str
    experiments: dict[str, dict[str, Any]]  # each as an experiment file has it
    parts: dict[str, Part]  # by the name that selects it
    departures: dict[str, str]
    common_departures: tuple[str, ...]
    quick: dict[str, Any]  # what a quick try changes in every experiment
