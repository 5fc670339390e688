"""The Task contract: a world of identical agents, and the protocol by which they are scored."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, NamedTuple, Protocol, Self, TypeAlias

import numpy as np
from pydantic import ConfigDict, Field

from evolvarium.core.arrays import Array, Records
from evolvarium.core.body import Body
from evolvarium.core.errors import InputError, NotFiniteError, unknown
from evolvarium.core.offers import Analyses
from evolvarium.core.options import Named, Whole
from evolvarium.core.policy import Policy
from evolvarium.core.seeds import Purpose, episode_seed, purpose_of
from evolvarium.core.transitions import Info, Snapshot, Transition, not_finite_in

MOST_AGENTS = 64
MOST_EPISODE_STEPS = 10_000_000

Act: TypeAlias = Callable[[Any], Any]  # from an observation to an action


class TaskKernel(NamedTuple):
    """A task's rules for a block of lanes. Each takes the pair (world, agents)."""

    restart: Callable[..., bool]  # starts the episodes that were opened, up to their observations
    advance: Callable[..., bool]  # from actions to observations; says whether an episode ended
    report: Callable[..., bool]  # fills in the outcome so far


class Episodes(NamedTuple):
    seeds: Array  # [episode]
    starts: Array  # [episode, number], as `Task.start_numbers` gives them


class Scene(Protocol):
    def draw(self, snapshot: Snapshot) -> Array:
        """An RGB frame."""


class World(ABC):
    """One episode at a time, stepped from Python."""

    def __init__(self, task: "Task") -> None:
        self.task = task
        self.running = False
        self.action_shape = (task.n_agents, len(task.body.actuators))

    @abstractmethod
    def reset(self, seed: int, start: Array) -> tuple[Array, Info]: ...

    @abstractmethod
    def step(self, action: Any) -> Transition: ...

    def truncate_after(self, steps: int) -> None:
        """Let episodes run on beyond the task's `episode_steps`."""
        self.task = self.task.model_copy(update={"episode_steps": steps})

    def check_finite(self, observation: Array, reward: float, seed: int, step: int) -> None:
        if what := not_finite_in(observation, reward):
            self.running = False
            raise self.task.not_finite(what, seed, step)

    def tallied(self, info: Info) -> list[float]:
        """The task's `tallies` so far, given the last step's `info`."""
        return [info[name] for name in self.task.tallies]

    def global_state(self) -> Any:
        """What `env.state()` gives: numbers, always as many, that say all about this moment.

        None means that this world gives none.
        """
        return None

    def snapshot(self) -> Snapshot:
        return {}

    def close(self) -> None:  # noqa: B027
        """Release what the world holds outside Python."""


class Task(Named):
    """Subclasses give `body` and `world`; their fields are the task's options."""

    model_config = ConfigDict(ignored_types=(Body,))  # so that `body` can be a constant

    violations: ClassVar[tuple[str, ...]] = ()  # why an episode can end early, gravest first
    counters: ClassVar[tuple[str, ...]] = ()  # events that `info` counts over an episode
    descriptors: ClassVar[tuple[str, ...]] = ()  # sums that are reported per agent and step
    traced: ClassVar[tuple[str, ...]] = ()  # the agents' fields in a snapshot that are worth a plot
    characters: ClassVar[tuple[str, ...]] = ()  # the metrics whose joint change is pleiotropy
    reset_options: ClassVar[tuple[str, ...]] = ()
    fastest: ClassVar[dict[str, Any]] = {}  # the defaults of `train` and `evaluate`
    former_defaults: ClassVar[dict[str, Any]] = {}  # what a file means by leaving an option out
    steps_per_second: ClassVar[int] = 30
    playback_speed: ClassVar[float] = 1.0  # the default of `watch`
    disturbance_keys: ClassVar[str] = ""  # tells a person which keys and clicks it takes
    lanes: ClassVar[int] = 16  # episodes that the kernels run side by side
    validation_sets: ClassVar[int] = 16
    test_sets: ClassVar[int] = 100

    n_agents: Whole = Field(1, ge=1, le=MOST_AGENTS)
    episode_steps: Whole = Field(1000, ge=1, le=MOST_EPISODE_STEPS)

    @property
    @abstractmethod
    def body(self) -> Body: ...

    @abstractmethod
    def world(self) -> World:
        """A new simulation of one episode at a time."""

    def scene(self) -> Scene | None:
        return None

    def analyses(self) -> Analyses:
        """More sections for `analyze`."""
        return {}

    def disturb(self, world: Any, key: str) -> None:
        """Answer a key that a person pressed while watching `world`."""

    def disturb_by_mouse(
        self, world: Any, start: tuple[float, float], end: tuple[float, float]
    ) -> None:
        """Answer the mouse, whose button a person pressed at `start` and let go at `end`.

        Both are (x, y) in the pixels of the task's own picture. For a click, they are the same.
        """

    def act_in_own_env(self, policy: Policy) -> Act:
        """A policy's `act` for one episode, in the terms of the env that this task stands for."""
        return policy.act

    def own_seed(self, seed: int) -> int:
        """An episode's seed as that env is given it."""
        return seed

    def not_finite(self, what: str, seed: int, step: int) -> NotFiniteError:
        """The error for `what` in an episode. Step 0 is its reset."""
        return NotFiniteError(
            f"The task '{self.name}' gave {what} {f'at step {step}' if step else 'at the reset'} "
            f"of the {purpose_of(seed).name.lower()} episode with seed {self.own_seed(seed)}."
        )

    @property
    def kernel(self) -> TaskKernel | None:
        """With one, whole rollouts are compiled. It needs `allocate` and `snapshot`."""
        return None

    @property
    def library_kernel(self) -> TaskKernel | None:
        """In place of `kernel`, one that calls a C library.

        It cannot run on a GPU, and its records hold pointers, so they cannot be copied.
        """
        return None

    def allocate(self, blocks: int, lanes: int) -> tuple[Records, Records]:
        """What the kernels work on: worlds [block] and agents [block, agent]."""
        raise NotImplementedError(f"{self.name} has no kernel.")

    def snapshot(self, worlds: Records, agents: Records, block: int, lane: int) -> Snapshot:
        raise NotImplementedError(f"{self.name} has no kernel.")

    def check(self) -> None:
        """Raise InputError, before any work starts, if the task could not be played."""

    @property
    def engine(self) -> str:
        return "compiled" if self.kernel else "python"

    @property
    def is_random(self) -> bool:
        """Whether an episode depends on its seed."""
        return True

    @property
    def fitness_scale(self) -> float:
        """An episode's fitness is its return over this."""
        return 1.0

    @property
    def trials(self) -> list[dict[str, Any]]:
        """The reset options of each episode of one evaluation, whose mean is the fitness."""
        return [{}]

    def metrics(self, counts: Mapping[str, Array]) -> dict[str, Array]:
        """What to report beside fitness, from each counter's mean over episodes.

        `counts` also has each descriptor's, as a mean over an episode's agents and steps.
        """
        return dict(counts)

    @property
    def tallies(self) -> tuple[str, ...]:
        """What an episode's outcome holds, after its fitness and its steps."""
        return (*self.counters, *self.descriptors)

    @classmethod
    def most_agents(cls) -> int:
        rules = cls.model_json_schema()["properties"]["n_agents"]
        return int(rules.get("maximum", rules.get("const", MOST_AGENTS)))

    def on_reference_engine(self) -> Self:
        return self

    def for_final_fitness(self) -> Self:
        return self.on_reference_engine()

    def for_held_out_score(self) -> Self:
        return self.on_reference_engine()

    def start_numbers(self, options: Mapping[str, Any]) -> Array:
        """Reset options as a fixed count of numbers; NaN leaves one to the seed."""
        return np.empty(0)

    def checked_start(self, options: Mapping[str, Any] | None) -> Array:
        for key in options or {}:
            if key not in self.reset_options:
                raise InputError(unknown("reset option", key, self.reset_options))
        return self.start_numbers(options or {})

    def episodes_for(self, purpose: Purpose, first_set: int = 0, sets: int = 1) -> Episodes:
        """Consecutive sets of `trials`, each episode with a seed of its own."""
        starts = [self.start_numbers(options) for options in self.trials] * sets
        first = first_set * (len(starts) // sets)
        seeds = [episode_seed(purpose, first + index) for index in range(len(starts))]
        return Episodes(np.array(seeds, np.uint64), np.array(starts, np.float64))

    def test_episodes(self, sets: int | None = None) -> Episodes:
        """The first `sets` of them, by default all. If episodes are not random, one set is all."""
        if sets is not None and sets < 1:
            raise InputError(f"sets must be at least 1, not {sets}.")
        sets = (sets or self.test_sets) if self.is_random else 1
        return self.episodes_for(Purpose.TEST, sets=sets)
