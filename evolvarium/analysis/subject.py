"""What every analysis starts from: a policy, and the task to try it on."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

from evolvarium.core.errors import InputError
from evolvarium.core.policy import Policy
from evolvarium.core.task import Episodes, Task
from evolvarium.simulation.rollout import Simulator
from evolvarium.simulation.scores import Scores
from evolvarium.training.champion import Location, TrainedPolicy
from evolvarium.training.evaluation import as_policy, controller_of, task_for

Source = Policy | Location


class NotApplicableError(InputError):
    """The analysis makes no sense for this policy or this task."""


class Subject(NamedTuple):
    policy: Policy
    controller: Policy
    task: Task

    @classmethod
    def of(cls, source: Source, task: str | Task | None, options: dict[str, Any]) -> Self:
        policy = as_policy(source)
        return cls(policy, controller_of(policy), task_for([policy], task, options))


def trained(source: Source) -> TrainedPolicy:
    policy = as_policy(source)
    if not isinstance(policy, TrainedPolicy):
        raise NotApplicableError("This needs a genome, as policies from train() and load() have.")
    return policy


def scored(policies: Sequence[Policy], task: Task, episodes: Episodes) -> Scores:
    with Simulator(workers=None) as simulator:
        return Scores.of(simulator.run(policies, task, episodes), task)
