"""Methods' runs on a suite, ranked."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from evolvarium.analysis.statistics import Estimate, estimate
from evolvarium.benchmarking.suites import Suite
from evolvarium.core.arrays import Array
from evolvarium.experiments.results import Row

SHOWN_METRICS = ("upright", "adaptivity", "wall_contacts")


class Entry(NamedTuple):
    """One method's runs."""

    method: str
    runs: list[Row]

    def values(self, column: str) -> Array:
        return np.array([run[column] for run in self.runs if column in run], float)

    def estimate(self, column: str) -> Estimate | None:
        values = self.values(column)
        return estimate(values) if len(values) else None


class Table(NamedTuple):
    """The entries for one task and team size, the best first."""

    title: str
    measure: str
    entries: list[Entry]

    @property
    def metrics(self) -> list[str]:
        return [
            name for name in SHOWN_METRICS if any(name in each.runs[0] for each in self.entries)
        ]

    def rank(self, entry: Entry) -> int:
        """Equal medians share one."""
        own = np.median(entry.values(self.measure))
        return 1 + sum(bool(np.median(each.values(self.measure)) > own) for each in self.entries)


def tables(suite: Suite, runs: Iterable[Row]) -> list[Table]:
    found: dict[tuple[str, int], dict[str, list[Row]]] = {}
    for run in runs:
        found.setdefault((run["task"], run.get("n_agents", 0)), {}).setdefault(
            run["method"], []
        ).append(run)
    ranked = []
    for (task, n_agents), methods in sorted(found.items()):
        title = f"{task}, n_agents = {n_agents}" if n_agents else f"{task}, all conditions"
        measure, entries = suite.ranked_by[task], [Entry(*each) for each in methods.items()]
        ranked.append(
            Table(
                title, measure, sorted(entries, key=lambda each: -np.median(each.values(measure)))
            )
        )
    return ranked
