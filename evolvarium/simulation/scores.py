"""What episodes add up to."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from evolvarium.core.arrays import Array
from evolvarium.core.notebook import html_table
from evolvarium.core.task import Task
from evolvarium.envs.episode import FIRST_COUNTER, FITNESS, STEPS


@dataclass(frozen=True, eq=False)
class Scores:
    """Arrays with one entry for each policy.

    Attributes:
        fitness: the mean over episodes, and then over conditions.
        steps: world steps, summed over episodes.
        episode_fitness: [policy, episode].
        metrics: the task's, by name, such as "upright".
        engine: on which they were measured.
        by_condition: where the above are means over conditions, each one's own scores.
    """

    fitness: Array
    steps: Array
    episode_fitness: Array
    metrics: dict[str, Array]
    engine: str
    by_condition: tuple["Scores", ...] = ()

    @classmethod
    def of(cls, outcomes: Array, task: Task) -> Self:
        places = {name: FIRST_COUNTER + at for at, name in enumerate(task.tallies)}
        if task.descriptors:
            outcomes = outcomes.copy()
            agent_steps = outcomes[..., STEPS] * task.n_agents
            for name in task.descriptors:
                outcomes[..., places[name]] /= agent_steps
        # A running sum has one order of addition, whatever the number of policies.
        sums = np.cumsum(outcomes, axis=1)[:, -1]
        means = sums / outcomes.shape[1]
        counts = {name: means[:, place] for name, place in places.items()}
        return cls(
            means[:, FITNESS],
            sums[:, STEPS].astype(np.int64),
            outcomes[..., FITNESS],
            task.metrics(counts),
            task.engine,
        )

    @classmethod
    def mean_of(cls, conditions: Sequence[Self]) -> Self:
        """Each condition counts the same, however many episodes it has."""
        if len(conditions) == 1:
            return conditions[0]

        def mean(arrays: Iterable[Array]) -> Array:
            return np.cumsum([*arrays], axis=0)[-1] / len(conditions)

        shared = [
            name
            for name in conditions[0].metrics
            if all(name in each.metrics for each in conditions)
        ]
        return cls(
            mean(each.fitness for each in conditions),
            np.sum([each.steps for each in conditions], axis=0),
            np.hstack([each.episode_fitness for each in conditions]),
            {name: mean(each.metrics[name] for each in conditions) for name in shared},
            " and ".join(dict.fromkeys(each.engine for each in conditions)),
            tuple(conditions),
        )

    def _repr_html_(self) -> str:
        rows = [
            {
                "policy": at,
                "fitness": float(fitness),
                **self.metrics_of(at),
                "steps": self.steps[at],
            }
            | {
                f"condition {number}": float(each.fitness[at])
                for number, each in enumerate(self.by_condition)
            }
            for at, fitness in enumerate(self.fitness)
        ]
        return html_table(rows)

    def metrics_of(self, policy: int) -> dict[str, float]:
        """Return the metrics of one `policy`, given as its index."""
        return {name: float(values[policy]) for name, values in self.metrics.items()}
