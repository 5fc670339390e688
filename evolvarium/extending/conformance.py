"""`check`: tells the author of a part what is wrong with it."""

import contextlib
import copy
import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from evolvarium.controllers.hormones.rule_encoding import RuleEncoding, RuleOptions
from evolvarium.core.arrays import Array
from evolvarium.core.body import Body
from evolvarium.core.encoding import Encoding
from evolvarium.core.errors import InputError, brief
from evolvarium.core.policy import Policy
from evolvarium.core.search import Search
from evolvarium.core.seeds import Purpose
from evolvarium.core.task import Task
from evolvarium.envs.adapters.gymnasium_env import spaces
from evolvarium.simulation.rollout import Simulator, run_from_python
from evolvarium.training.budget import Budget
from evolvarium.training.champion import TrainedPolicy
from evolvarium.training.files import packed, unpacked
from evolvarium.training.method import Method
from evolvarium.training.run import Training
from evolvarium.training.settings import Settings, fastest_task
from evolvarium.training.wrapped_methods import new_policy

POPULATION, STEPS = 8, 30


class ConformanceError(InputError):
    pass


def check(part: Any, task: str | Task = "pendulums") -> None:
    """Raise an error that says what is wrong with a policy, Encoding, Search, Method or Task.

    Give the class, or for a policy, method or task an instance. The others are tried on `task`.
    """
    kind = part if isinstance(part, type) else type(part)
    with _attempt(f"Making a {kind.__name__}"):
        if issubclass(kind, Task | Method) and part is kind:
            part = kind()
    if isinstance(part, Task):
        _check_task(part)
        return
    task = fastest_task(task, episode_steps=STEPS)
    if isinstance(part, Method):
        _check_method(part, task)
    elif issubclass(kind, Search):
        _check_search(kind, task)
    elif issubclass(kind, Encoding):
        with _attempt(f"{kind.__name__}(body)"):
            encoding = kind(task.body) if part is kind else part
        _check_encoding(encoding, task)
    elif issubclass(kind, Policy):
        with _attempt(f"Making a {kind.__name__}"):
            policy = new_policy(kind, task.body) if part is kind else part
        _check_policy(policy, task)
    else:
        raise ConformanceError(
            f"{brief(part)} is no Task, Method, Encoding or Search, and lacks reset() or act()."
        )


@contextlib.contextmanager
def _attempt(what: str) -> Iterator[None]:
    try:
        yield
    except ConformanceError:
        raise
    except Exception as error:
        raise ConformanceError(f"{what} raised {type(error).__name__}: {error}") from error


def _require(holds: Any, otherwise: str) -> None:
    if not holds:
        raise ConformanceError(otherwise)


def _observations(body: Body, n_agents: int) -> Array:
    space = spaces(body, STEPS, n_agents)[0]
    uniform = np.random.default_rng(0).uniform(space.low.clip(-5, 5), space.high.clip(-5, 5))
    return uniform.astype(np.float32)


def _actions(policy: Policy, observations: Array) -> Array:
    with _attempt("reset()"):
        policy.reset()
    with _attempt(f"act(), on an observation of shape {observations.shape[1:]},"):
        return np.array([np.array(policy.act(observation), float) for observation in observations])


def _check_policy(policy: Policy, task: Task) -> None:
    for n_agents in (1, 4):
        observations = _observations(task.body, n_agents)
        given = observations.copy()
        actions = _actions(policy, given)
        wanted = (n_agents, len(task.body.actuators))
        _require(
            actions.shape[1:] == wanted, f"act() returned shape {actions.shape[1:]}, not {wanted}."
        )
        _require((abs(actions) <= 1).all(), "act() returned NaN, or a value outside [-1, 1].")
        _require(
            np.array_equal(given, observations), "act() changed the observation that it was given."
        )
        _require(
            np.array_equal(actions, _actions(policy, observations)),
            "The same observations gave other actions after reset(). "
            "Clear all memory there, and seed any noise.",
        )
    # News may travel one agent a step, so the last of four cannot reach the first in three.
    unreached = 3 if task.body.has_neighbours else STEPS
    observations[:, -1] = observations[::-1, -1]
    _require(
        np.array_equal(actions[:unreached, 0], _actions(policy, observations)[:unreached, 0]),
        "An agent's action depends on the sensors of an agent that is not its neighbour.",
    )


def _check_encoding(encoding: Encoding, task: Task) -> None:
    def made_by(name: str, *arguments: Any) -> Array:
        before = copy.deepcopy(arguments)
        with _attempt(f"{name}()"):
            first, second = (
                getattr(encoding, name)(*arguments, np.random.default_rng(1)) for _ in range(2)
            )
        _require(
            isinstance(first, np.ndarray)
            and first.shape[:1] == (POPULATION,)
            and not first.dtype.hasobject,
            f"{name}() must return an array of numbers with one genome in each row.",
        )
        _require(
            all(map(np.array_equal, before, arguments)),
            f"{name}() changed the genomes that it was given.",
        )
        _require(
            np.array_equal(first, second),
            f"{name}() must draw only from the generator that it is given.",
        )
        return first

    genomes = made_by("random", POPULATION)
    for name, arguments in (("mutate", [genomes]), ("recombine", [genomes, genomes[::-1].copy()])):
        children = made_by(name, *arguments)
        same_kind = (children.shape, children.dtype) == (genomes.shape, genomes.dtype)
        _require(same_kind, f"{name}() changed the genomes' shape or dtype.")
    with _attempt("decode()"):
        policies = encoding.decode(genomes)
        _require(len(policies) == POPULATION, "decode() must return one policy for each genome.")
    _check_policy(policies[0], task)
    with _attempt("Storing a genome as JSON, with dump() and parse(),"):
        stored = encoding.decode(encoding.parse(json.loads(json.dumps(encoding.dump(genomes[0])))))[
            0
        ]
    observations = _observations(task.body, 2)
    _require(
        np.array_equal(_actions(policies[0], observations), _actions(stored, observations)),
        "A genome acts differently after dump() and parse().",
    )


def _check_search(kind: type[Search], task: Task) -> None:
    encoding = RuleEncoding(task.body, RuleOptions())

    def last_asked(search: Search) -> Array:
        for _ in range(3):
            asked = np.array(search.ask())
            _require(asked.ndim == 2, "propose() must return an array with one genome in each row.")
            search.tell(asked[:, 0])
        return asked

    with _attempt("Asking and telling"):
        search, twin, resumed = (
            kind(encoding, POPULATION, np.random.default_rng(0)) for _ in range(3)
        )
        _require(
            np.array_equal(last_asked(search), last_asked(twin)),
            "Two searches with one seed differ. Draw only from self.rng.",
        )
    with _attempt("Saving and restoring the search"):
        resumed.restore(unpacked(packed(search.state())))
        _require(
            np.array_equal(last_asked(search), last_asked(resumed)),
            "A restored search goes another way. List all that changes in `remembered`.",
        )


def _check_method(method: Method, task: Task) -> None:
    small = {"population": POPULATION} if "population" in type(method).model_fields else {}
    settings = Settings(method.replace(**small), task, 0, Budget(generations=4, steps=20_000))

    def advanced(checkpoint: bytes | None, until: float) -> Training:
        training = Training(settings, simulator, checkpoint)
        while training.progress < until:
            training.advance()
        return training

    with Simulator() as simulator, _attempt("Training"):
        run, again = advanced(None, 1).finish(), advanced(None, 1)
        _require(run.history == again.history, "Two runs with one seed differ.")
        resumed = advanced(advanced(None, 0.5).checkpoint(), 1)
        _require(
            run.history == resumed.history,
            "A run that is resumed from its state() goes another way.",
        )
    with _attempt("Storing the champion as JSON"):
        champion = TrainedPolicy(settings, json.loads(run.champion.to_text())["genome"])
    _check_policy(champion, task)


def _check_task(task: Task) -> None:
    with _attempt("Reading the task's body and trials"):
        space = spaces(task.body, task.n_agents)[0]
        start = task.episodes_for(Purpose.TRAINING).starts[0]

    def played(world: Any, seed: int) -> list[Any]:
        rng = np.random.default_rng(0)
        with _attempt("Resetting the world"):
            record = [world.reset(seed, start)[0]]
        while world.running and len(record) < 2 * STEPS:
            with _attempt("Stepping the world"):
                observation, _, _, _, info = world.step(rng.uniform(-1, 1, world.action_shape))
            rewards = info["rewards"]
            _require(
                rewards.shape == (task.n_agents,),
                f"There must be one reward for each agent, not {brief(rewards)}.",
            )
            _require(np.isfinite(rewards).all(), "A reward is NaN or infinite.")
            record += [rewards, observation]
        for observation in record[::2]:
            _require(
                observation.shape == space.shape,
                f"An observation has shape {observation.shape}, not {space.shape}.",
            )
            _require(
                observation in space,
                f"An observation lies outside its sensors' bounds: {brief(observation)}.",
            )
        return [part.tolist() for part in record]

    with _attempt("world()"):
        world = task.world()
    with contextlib.closing(world):
        first, other, again = played(world, 0), played(world, 1), played(world, 0)
    _require(
        first == again,
        "One seed gave two different episodes. Set all state, and seed all noise, on reset.",
    )
    _require(
        task.is_random or first == other, "is_random is False, but episodes depend on their seed."
    )
    if task.kernel is not None:
        _check_kernel(task.replace(episode_steps=min(task.episode_steps, 10 * STEPS)))


def _check_kernel(task: Task) -> None:
    encoding = RuleEncoding(task.body, RuleOptions())
    batch = encoding.decode(encoding.random(POPULATION, np.random.default_rng(0)))
    episodes = task.episodes_for(Purpose.TRAINING)
    with Simulator() as simulator, _attempt("The compiled rollout"):
        compiled = simulator.run(batch, task, episodes)
    _require(
        np.array_equal(compiled, [run_from_python(policy, task, episodes) for policy in batch]),
        "The task's kernel and its world() give different results. If only world() is right, "
        "make `kernel` None.",
    )
