"""The checks of policies, encodings, searches, methods and controllers."""

import copy
import json
from dataclasses import replace
from typing import Any

import numpy as np

from evolvarium.controllers.hormones.rule_encoding import RuleEncoding, RuleOptions
from evolvarium.core.arrays import Array
from evolvarium.core.body import Body
from evolvarium.core.encoding import Encoding
from evolvarium.core.policy import Policy
from evolvarium.core.search import Search
from evolvarium.core.task import Task
from evolvarium.extending.checks.reporting import (
    POPULATION,
    STEPS,
    attempt,
    note_slow_lines,
    require,
)
from evolvarium.extending.checks.tasks import check_lanes
from evolvarium.kernels.policy import KernelPolicy
from evolvarium.simulation.rollout import Simulator
from evolvarium.training.budget import Budget
from evolvarium.training.champion import TrainedPolicy
from evolvarium.training.controller import Controller
from evolvarium.training.files import packed, unpacked
from evolvarium.training.method import Method
from evolvarium.training.run import Training
from evolvarium.training.settings import Settings

LONG_EPISODE = 1000  # steps


def _observations(body: Body, n_agents: int, steps: int = STEPS) -> Array:
    return body.sample_observations(np.random.default_rng(0), steps, n_agents)


def _actions(policy: Policy, observations: Array) -> Array:
    with attempt("reset()"):
        policy.reset()
    with attempt(f"act(), on an observation of shape {observations.shape[1:]},"):
        return np.array([np.array(policy.act(observation), float) for observation in observations])


def check_policy(policy: Policy, task: Task) -> None:
    for n_agents in (1, 4):
        observations = _observations(task.body, n_agents)
        given = observations.copy()
        actions = _actions(policy, given)
        wanted = (n_agents, len(task.body.actuators))
        require(
            actions.shape[1:] == wanted, f"act() returned shape {actions.shape[1:]}, not {wanted}."
        )
        require((abs(actions) <= 1).all(), "act() returned NaN, or a value outside [-1, 1].")
        require(
            np.array_equal(given, observations), "act() changed the observation that it was given."
        )
        _actions(policy, _observations(task.body, n_agents, LONG_EPISODE))
        require(
            np.array_equal(actions, _actions(policy, observations)),
            "The same observations gave other actions after reset(), so something leaks from one "
            "episode to the next. Clear all memory there, and seed any noise.",
        )
    # News may travel one agent a step, so the last of four cannot reach the first in three.
    unreached = 3 if task.body.has_neighbours else STEPS
    observations[:, -1] = observations[::-1, -1]
    require(
        np.array_equal(actions[:unreached, 0], _actions(policy, observations)[:unreached, 0]),
        "An agent's action depends on the sensors of an agent that is not its neighbour.",
    )


def check_encoding(encoding: Encoding, task: Task) -> None:
    def made_by(name: str, *arguments: Any) -> Array:
        before = copy.deepcopy(arguments)
        with attempt(f"{name}()"):
            first, second = (
                getattr(encoding, name)(*arguments, np.random.default_rng(1)) for _ in range(2)
            )
        require(
            isinstance(first, np.ndarray)
            and first.shape[:1] == (POPULATION,)
            and not first.dtype.hasobject,
            f"{name}() must return an array of numbers with one genome in each row.",
        )
        require(
            all(map(np.array_equal, before, arguments)),
            f"{name}() changed the genomes that it was given.",
        )
        require(
            np.array_equal(first, second),
            f"{name}() must draw only from the generator that it is given.",
        )
        return first

    genomes = made_by("random", POPULATION)
    for name, arguments in (("mutate", [genomes]), ("recombine", [genomes, genomes[::-1].copy()])):
        children = made_by(name, *arguments)
        same_kind = (children.shape, children.dtype) == (genomes.shape, genomes.dtype)
        require(same_kind, f"{name}() changed the genomes' shape or dtype.")
    with attempt("decode()"):
        policies = encoding.decode(genomes)
        require(len(policies) == POPULATION, "decode() must return one policy for each genome.")
    check_policy(policies[0], task)
    with attempt("Storing a genome as JSON, with dump() and parse(),"):
        stored = encoding.decode(encoding.parse(json.loads(json.dumps(encoding.dump(genomes[0])))))[
            0
        ]
    observations = _observations(task.body, 2)
    require(
        np.array_equal(_actions(policies[0], observations), _actions(stored, observations)),
        "A genome acts differently after dump() and parse().",
    )


def check_search(kind: type[Search], task: Task) -> None:
    encoding = RuleEncoding(task.body, RuleOptions())

    def last_asked(search: Search) -> Array:
        for _ in range(3):
            asked = np.array(search.ask())
            require(asked.ndim == 2, "propose() must return an array with one genome in each row.")
            search.tell(asked[:, 0])
        return asked

    with attempt("Asking and telling"):
        search, twin, resumed = (
            kind(encoding, POPULATION, np.random.default_rng(0)) for _ in range(3)
        )
        require(
            np.array_equal(last_asked(search), last_asked(twin)),
            "Two searches with one seed differ. Draw only from self.rng.",
        )
    with attempt("Saving and restoring the search"):
        resumed.restore(unpacked(packed(search.state())))
        require(
            np.array_equal(last_asked(search), last_asked(resumed)),
            "A restored search goes another way. List all that changes in `remembered`.",
        )


def check_method(method: Method, task: Task) -> None:
    small = {"population": POPULATION} if "population" in type(method).model_fields else {}
    settings = Settings(method.replace(**small), task, 0, Budget(generations=4, steps=20_000))

    def advanced(checkpoint: bytes | None, until: float) -> Training:
        training = Training(settings, simulator, checkpoint)
        while training.progress < until:
            training.advance()
        return training

    with Simulator() as simulator, attempt("Training"):
        run, again = advanced(None, 1).finish(), advanced(None, 1)
        require(run.history == again.history, "Two runs with one seed differ.")
        resumed = advanced(advanced(None, 0.5).checkpoint(), 1)
        require(
            run.history == resumed.history,
            "A run that is resumed from its state() goes another way.",
        )
    with attempt("Storing the champion as JSON"):
        champion = TrainedPolicy(settings, json.loads(run.champion.to_text())["genome"])
    check_policy(champion, task)
    if isinstance(champion.controller, KernelPolicy):
        check_lanes([champion.controller], task)


def check_rules(controller: Controller, task: Task) -> None:
    controller.check(task)
    encoding, rng = controller.decoder(task), np.random.default_rng(0)
    architecture, batch = encoding.architecture, encoding.decode(encoding.random(1, rng))
    note_slow_lines(architecture.built.rule, architecture.blank_records(task.lanes))
    strict = KernelPolicy(replace(architecture, refuses_nan=True), batch.parameters, plain=True)
    _actions(strict, task.body.sample_observations(rng, STEPS, 2))
