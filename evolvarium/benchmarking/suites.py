"""The named suites, and the built-in methods' published runs on them."""

import csv
from pathlib import Path
from typing import Any, NamedTuple

from evolvarium.core.errors import InputError, unknown
from evolvarium.core.options import Options
from evolvarium.core.registry import canonical
from evolvarium.envs.catalogue import task_class
from evolvarium.experiments.folder import ExperimentFolder
from evolvarium.experiments.results import Results, Row
from evolvarium.training.budget import Budget
from evolvarium.training.catalogue import METHODS

PUBLISHED = Path(__file__).parent / "published"
TEXT_COLUMNS = ("task", "method")
WHOLE_COLUMNS = ("n_agents", "replicate", "seed", "evaluations", "steps")
UNPUBLISHED = ("label", "conditions", "seconds", "simulated_steps", "engine", "folder")


class Suite(NamedTuple):
    name: str
    purpose: str
    keys: dict[str, Any]  # of an experiment file; a method may change none of them
    ranked_by: dict[str, str]  # the measure, by task
    population: int | None = None  # for a method that has one and is given none

    def experiment(self, method: str, replicates: int, options: dict[str, Any]) -> dict[str, Any]:
        if self.population and "population" in METHODS[method].model_fields:
            options = {"population": self.population} | options
        return self.keys | {
            "task": list(self.ranked_by),
            "methods": [method],
            "replicates": replicates,
            "options": {method: options},
        }

    def sets(self, option: str) -> bool:
        parts: list[type[Options]] = [Budget, *map(task_class, self.ranked_by)]
        return option in ("seed", "conditions", "start_from") or any(
            option in part.model_fields for part in parts
        )

    @property
    def file(self) -> Path:
        return PUBLISHED / f"{self.name}.csv"

    def published(self) -> list[Row]:
        rows = csv.DictReader(self.file.read_text(encoding="utf-8").splitlines())
        return [{key: _typed(key, text) for key, text in row.items() if text} for row in rows]


def runs_of(results: Results) -> list[Row]:
    """As they are published: without what depends on the machine."""
    plan = ExperimentFolder(results.folder).plan()
    return [
        {"task": cell.task} | {key: row[key] for key in row if key not in UNPUBLISHED}
        for cell in plan.cells
        for row in results.of(cell)
    ]


def _typed(column: str, text: str) -> str | int | float:
    return text if column in TEXT_COLUMNS else int(text) if column in WHOLE_COLUMNS else float(text)


SUITES = {
    suite.name: suite
    for suite in (
        Suite(
            "paper",
            "The pendulums from the paper's start, at the hormone paper's budget of 20,000 "
            "evaluations. Each number of carts has runs of its own.",
            {"n_agents": [1, 2, 5], "evaluations": 20_000, "seed": 1},
            {"pendulums": "fitness"},
        ),
        Suite(
            "any-start",
            "One controller for 1 to 5 carts, trained on random starts and scored on others. The "
            "budget is 333 million world steps, or about a billion agent-steps.",
            {
                "conditions": [{"n_agents": carts} for carts in range(1, 6)],
                "start": "random",
                "steps": 333_000_000,
                "seed": 2,
            },
            {"pendulums": "held_out"},
        ),
        Suite(
            "tmaze",
            "The T-maze with walls that block, so that scraping along them does not pay. The "
            "budget is 1.2 billion steps.",
            {"walls": "block", "steps": 1_200_000_000, "seed": 3},
            {"tmaze": "held_out"},
        ),
        Suite(
            "few-steps",
            "Both tasks in 500,000 world steps, where reinforcement learning competes. Evolution "
            "has a population of 10, since one usual generation would use the budget up.",
            {"steps": 500_000, "seed": 8},
            {"pendulums": "fitness", "tmaze": "held_out"},
            population=10,
        ),
    )
}


def suite_named(name: str) -> Suite:
    if canonical(name) not in SUITES:
        raise InputError(unknown("suite", name, SUITES))
    return SUITES[canonical(name)]
