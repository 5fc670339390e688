"""What fitness is lost when one part of a controller is switched off."""

from typing import Any, NamedTuple

from evolvarium.analysis.subject import Source, Subject, scored
from evolvarium.core.arrays import Array
from evolvarium.core.body import Sensor
from evolvarium.core.offers import offered
from evolvarium.core.policy import Policy
from evolvarium.core.task import Task


class Ablations(NamedTuple):
    intact: float
    losses: dict[str, float]  # by part; a negative one is a gain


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
    """Of each sensor, and of each part that the policy's own `ablations()` switch off.

    All play the same episodes: on a random task `sets` of its test trials, by default all.
    """
    subject = Subject.of(policy, task, task_options)
    variants = {
        f"sensor {sensor.name}": _Blinded(subject.controller, index, sensor)
        for index, sensor in enumerate(subject.task.body.sensors)
    } | offered(subject.policy, "ablations")
    episodes = subject.task.test_episodes(sets)
    intact, *rest = scored([subject.controller, *variants.values()], subject.task, episodes).fitness
    return Ablations(float(intact), dict(zip(variants, (intact - rest).tolist(), strict=True)))
