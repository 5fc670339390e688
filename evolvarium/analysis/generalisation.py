"""Other team sizes than in training (hormone paper, Figure 16)."""

from collections.abc import Iterable
from typing import Any

from evolvarium.analysis.subject import Source, Subject, scored
from evolvarium.core.task import Task

LARGEST_USUAL_TEAM = 5


def transfer(
    policy: Source,
    task: str | Task | None = None,
    *,
    sizes: Iterable[int] | None = None,
    sets: int | None = None,
    **task_options: Any,
) -> dict[int, float]:
    """Score a policy in teams of other sizes, with no further training.

    Args:
        policy: a policy, or anything that `load` takes.
        task: a task or its name; by default the one that the policy was trained on.
        sizes: numbers of agents; by default 1 to 5, or as many as the task takes.
        sets: of a random task's test trials; by default all of them.
        **task_options: such as `episode_steps`.

    Returns:
        The fitness by the number of agents.

    Raises:
        InputError: an argument is wrong, or the policy does not fit the task.
    """
    _, controller, task = Subject.of(policy, task, task_options)
    if sizes is None:
        sizes = range(1, min(task.most_agents(), LARGEST_USUAL_TEAM) + 1)
    teams = {size: task.replace(n_agents=size) for size in sizes}
    return {
        size: float(scored([controller], team, team.test_episodes(sets)).fitness[0])
        for size, team in teams.items()
    }
