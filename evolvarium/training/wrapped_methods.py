"""A user's plain policy or encoding as a whole method."""

import inspect
from collections.abc import Sequence
from typing import Any

from evolvarium.core.body import Body
from evolvarium.core.encoding import Decoder, Encoding
from evolvarium.core.errors import InputError
from evolvarium.core.policy import Policy
from evolvarium.core.seeds import Purpose
from evolvarium.core.task import Task
from evolvarium.simulation.evaluator import Evaluator
from evolvarium.training.budget import Budget
from evolvarium.training.evolutionary import EncodedMethod
from evolvarium.training.method import Generation, Method, Trainer


def as_method(name: str, part: Any) -> type[Method]:
    if isinstance(part, type):
        if issubclass(part, Method):
            return part.called(name)
        for kind, adapt in ((Encoding, _evolving), (Policy, _playing)):
            if issubclass(part, kind):
                method = adapt(part).called(name)
                method.__doc__ = part.__doc__
                return method
    raise InputError(
        f"'{name}' must be a class: a Controller, Task, Method, Encoding or Search, "
        "or one with reset() and act()."
    )


def new_policy(kind: type[Any], body: Body) -> Policy:
    """A policy's class takes the body, or nothing."""
    return kind(body=body) if "body" in inspect.signature(kind).parameters else kind()


def _evolving(encoding: type[Any]) -> type[Method]:
    class Evolving(EncodedMethod):
        def decoder(self, task: Task) -> Encoding:
            return encoding(task.body)

        def own_code(self) -> tuple[Any, ...]:
            return (encoding,)

    return Evolving


def _playing(policy: type[Any]) -> type[Method]:
    class Playing(Method):
        default_budget = Budget(generations=1)

        def decoder(self, task: Task) -> Decoder:
            return _NoGenome(task.body, policy)

        def trainer(self, evaluator: Evaluator, seed: int, budget: Budget) -> Trainer:
            return _Replay(evaluator, new_policy(policy, evaluator.task.body))

        def own_code(self) -> tuple[Any, ...]:
            return (policy,)

    return Playing


class _NoGenome(Decoder):
    def __init__(self, body: Body, policy: type[Any]) -> None:
        super().__init__(body)
        self._policy = policy

    def decode(self, genomes: list[None]) -> Sequence[Policy]:
        return [new_policy(self._policy, self.body) for _ in genomes]

    def dump(self, genome: None) -> None:
        return genome

    def parse(self, stored: object) -> list[None]:
        return [None]


class _Replay(Trainer):
    """There is nothing to learn, so the policy is scored once and the run is over."""

    def __init__(self, evaluator: Evaluator, policy: Policy) -> None:
        self._evaluator, self._policy = evaluator, policy

    def advance(self, generation: int) -> Generation:
        scores = self._evaluator.score(
            [self._policy], self._evaluator.task.episodes_for(Purpose.TRAINING), False
        )
        self.is_done = True
        fitness = dict.fromkeys(("best_fitness", "mean_fitness"), float(scores.fitness[0]))
        return Generation([None], fitness | scores.metrics_of(0), is_exact=True)
