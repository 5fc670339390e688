"""What fitness is lost when one part of a controller is switched off."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from evolvarium.analysis.subject import Source, Subject, scored
from evolvarium.analysis.wiring import network
from evolvarium.controllers.hormones.system import HormoneSystem
from evolvarium.controllers.neat.interpreted import InterpretedNetwork
from evolvarium.controllers.networks import entries as e
from evolvarium.controllers.networks.graph import GraphNetwork
from evolvarium.core.arrays import Array
from evolvarium.core.body import Sensor
from evolvarium.core.policy import Policy
from evolvarium.core.task import Task
from evolvarium.kernels.policy import KernelPolicy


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
    """Of each sensor, and of each module, diffusion, messages and plasticity where there are any.

    All play the same episodes: on a random task `sets` of its test trials, by default all.
    """
    subject = Subject.of(policy, task, task_options)
    variants = dict(_variants(subject))
    episodes = subject.task.test_episodes(sets)
    intact, *rest = scored([subject.controller, *variants.values()], subject.task, episodes).fitness
    return Ablations(float(intact), dict(zip(variants, (intact - rest).tolist(), strict=True)))


def _variants(subject: Subject) -> Iterator[tuple[str, Policy]]:
    controller = subject.controller
    for index, sensor in enumerate(subject.task.body.sensors):
        yield f"sensor {sensor.name}", _Blinded(controller, index, sensor)
    if isinstance(controller, InterpretedNetwork) and controller.passes_messages:
        yield "messages", controller.without_messages()
    if not isinstance(controller, KernelPolicy):
        return
    architecture, parameters = controller.architecture, controller.parameters
    if isinstance(architecture, HormoneSystem):
        still = parameters.copy()
        still["diffusion"] = 0
        yield "diffusion", KernelPolicy(architecture, still)
    if not isinstance(architecture, GraphNetwork):
        return

    def without(unwanted: Array) -> Policy:
        kept = parameters.copy()
        kept["kind"][unwanted] = e.PADDING
        return KernelPolicy(architecture, kept)

    modules = network(subject.policy).modules
    for number, module in enumerate(modules, 1):
        if module.neurons and len(modules) > 1:
            inputs = np.isin(parameters["target"], module.neurons) & (parameters["kind"] >= e.LINK)
            yield f"module {number}", without(inputs)
    if architecture.passes_messages:
        yield "messages", KernelPolicy(replace(architecture, passes_messages=False), parameters)
    if (modulations := parameters["kind"] == e.MODULATION).any():
        yield "plasticity", without(modulations)
