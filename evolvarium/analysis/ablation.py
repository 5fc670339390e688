"""What fitness is lost when one part of a controller is switched off."""

from typing import Any, NamedTuple

from evolvarium.analysis.subject import Source, Subject, scored
from evolvarium.core.arrays import Array
from evolvarium.core.body import Sensor
from evolvarium.core.offers import offered
from evolvarium.core.policy import Policy
from evolvarium.core.task import Task


class Ablations(NamedTuple):
    """What `ablations` found.

    Attributes:
        intact: the fitness with nothing switched off.
        losses: the fitness that is lost without each part, by name. A negative one is a gain.
    """

    intact: float
    losses: dict[str, float]


class _Blinded:
    def __init__(self, policy: Policy, index: int, sensor: Sensor) -> None:
        self._policy, self._index = policy, index
        self._silence = min(max(0, sensor.low), sensor.high)

    def reset(self) -> None:
        self._policy.reset()

    def act(self, observation: Array) -> Array:
        observation = observation.copy()
        observation[:, self._index] = self._silence
        return self._policy.act(observation)


def ablations(
    policy: Source, task: str | Task | None = None, *, sets: int | None = None, **task_options: Any
) -> Ablations:
    """Switch off each sensor in turn, and each part that the policy's own `ablations()` names.

    Args:
        policy: a policy, or anything that `load` takes.
        task: a task or its name; by default the one that the policy was trained on.
        sets: of a random task's test trials, which all play; by default all of them.
        **task_options: such as `n_agents`.

    Returns:
        The fitness that each loss costs.

    Raises:
        InputError: an argument is wrong, or the policy does not fit the task.
    """
    subject = Subject.of(policy, task, task_options)
    variants = {
        f"sensor {sensor.name}": _Blinded(subject.controller, index, sensor)
        for index, sensor in enumerate(subject.task.body.sensors)
    } | offered(subject.policy, "ablations")
    episodes = subject.task.test_episodes(sets)
    intact, *rest = scored([subject.controller, *variants.values()], subject.task, episodes).fitness
    return Ablations(float(intact), dict(zip(variants, (intact - rest).tolist(), strict=True)))
