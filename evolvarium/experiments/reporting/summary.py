"""An experiment's runs, grouped and tested."""

import itertools
import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from evolvarium.analysis.statistics import Comparison, Estimate, compare_pairs, estimate
from evolvarium.core.arrays import Array
from evolvarium.core.options import spelt_out
from evolvarium.experiments.plan import Cell, Plan
from evolvarium.experiments.results import Results, Row, condition_column

MEASURES = {"fitness": "fitness", "held_out": "held-out score"}
MOST_FOR_ALL_PAIRS = 4  # samples


@dataclass
class Sample:
    """The finished runs of one cell."""

    cell: Cell
    name: str
    rows: list[Row]

    def values(self, column: str) -> Array:
        return np.array([row[column] for row in self.rows if column in row], float)

    def median(self, column: str) -> float:
        """NaN if no run has that column: metrics differ between tasks."""
        values = self.values(column)
        return float(np.median(values)) if len(values) else math.nan

    @property
    def by_condition(self) -> dict[str, list[Estimate]]:
        return {
            spelt_out(each): [
                estimate(self.values(condition_column(measure, each))) for measure in MEASURES
            ]
            for each in self.cell.settings.get("conditions", ())
        }

    @property
    def target(self) -> float | None:
        return self.cell.settings["budget"].get("target")

    @cached_property
    def estimates(self) -> dict[str, Estimate]:
        return {measure: estimate(self.values(measure)) for measure in MEASURES}


class Pair(NamedTuple):
    first: int
    second: int
    tests: dict[str, Comparison]  # by measure


@dataclass
class Group:
    """Samples that are compared with each other."""

    name: str
    samples: list[Sample] = field(default_factory=list)
    pairs: list[Pair] = field(default_factory=list)

    def main_pairs(self, *measures: str) -> list[Pair]:
        """What fits a figure or a page: among many samples, only the pairs with a leader."""
        if len(self.samples) <= MOST_FOR_ALL_PAIRS:
            return self.pairs
        leaders = {
            int(np.argmax([sample.median(measure) for sample in self.samples]))
            for measure in measures
        }
        return [pair for pair in self.pairs if leaders & {pair.first, pair.second}]


def summarise(plan: Plan, results: Results) -> list[Group]:
    """Methods are compared within each condition; a lone method's conditions, with each other.

    Scores of different tasks are never compared.
    """
    tasks = {cell.task for cell in plan.cells}
    one_arm = len({cell.arm for cell in plan.cells}) == 1 and len(plan.cells) > len(tasks)
    groups: dict[str, Group] = {}
    for cell in plan.cells:
        if rows := results.of(cell):
            group, name = spelt_out(cell.condition), cell.arm
            if one_arm:
                group, name = f"{name} on {cell.task}" if len(tasks) > 1 else name, group
            groups.setdefault(group, Group(group)).samples.append(Sample(cell, name, rows))
    _test(list(groups.values()))
    return list(groups.values())


def _test(groups: list[Group]) -> None:
    """All tests of one measure form one family."""
    for group in groups:
        group.pairs = [
            Pair(*pair, {}) for pair in itertools.combinations(range(len(group.samples)), 2)
        ]
    family = [(group.samples, pair) for group in groups for pair in group.pairs]
    for measure in MEASURES:
        values = [
            (samples[pair.first].values(measure), samples[pair.second].values(measure))
            for samples, pair in family
        ]
        for (_, pair), test in zip(family, compare_pairs(values), strict=True):
            pair.tests[measure] = test
