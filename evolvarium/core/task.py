"""The Task contract: a world of identical agents, and the protocol by which they are scored."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, NamedTuple, Protocol, Self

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

type Act = Callable[[Any], Any]  # from an observation to an action


class TaskKernel(NamedTuple):
    """A task's rules for a block of lanes. Each takes the pair (world, agents)."""

    restart: Callable[..., bool]  # starts the episodes that were opened, up to their observations
    advance: Callable[..., bool]  # from actions to observations; says whether an episode ended
    report: Callable[..., bool]  # fills in the outcome so far


class Episodes(NamedTuple):
    """Episodes to play, as `Task.episodes_for` makes them.

    Attributes:
        seeds: one for each episode.
        starts: [episode, number], each one's reset options as `Task.start_numbers` gives them.
    """

    seeds: Array
    starts: Array


class Scene(Protocol):
    """Draws a task: anything with `draw`. `Task.scene` returns one."""

    def draw(self, snapshot: Snapshot) -> Array:
        """Paint one moment, usually on a new `Canvas`.

        Args:
            snapshot: what `World.snapshot` returned.

        Returns:
            An array [height, width, 3] of uint8, as from `Canvas.frame`, always of one size.
        """


class InPlacePolicy(Policy, Protocol):
    """Its actions are sure to be float32, and within [-1, 1]."""

    def act_in_place(self, observation: Array) -> tuple[Array, Callable[[], bool]]:
        """The first action, and a call that fills that array anew from what `observation` holds.

        The call returns False if that is NaN.
        """


class World(ABC):
    """A task's simulation, which plays one episode at a time. For your own, see `PythonWorld`.

    A `CompiledTask`'s also has `state` and `agents`, whose fields `disturb` may change.

    Args:
        task: the one whose `world()` makes it. It is kept as `self.task`.

    Attributes:
        running: whether an episode is under way.
        action_shape: the numbers of agents and of actuators.
    """

    def __init__(self, task: "Task") -> None:
        self.task = task
        self.running = False
        self.action_shape = (task.n_agents, len(task.body.actuators))

    @abstractmethod
    def reset(self, seed: int, start: Array) -> tuple[Array, Info]:
        """Start an episode.

        Args:
            seed: decides the episode's random numbers.
            start: the reset options, as `Task.start_numbers` gives them.

        Returns:
            The observation [agent, sensor], and an info as from `step`.
        """

    @abstractmethod
    def step(self, action: Any) -> Transition:
        """Make one step.

        Args:
            action: [agent, actuator]. It is clipped to [-1, 1].

        Returns:
            The observation, the agents' mean reward, terminated, truncated, and an info. That has
            each agent's "rewards", the "fitness" so far, the "violation" and the task's counters.

        Raises:
            InputError: no episode is running, or the action has another shape or is not finite.
        """

    def episode_outcome(self, act: Act, seed: int, start: Array) -> list[float]:
        """A whole episode's fitness, steps and `tallies`."""
        observation, info = self.reset(seed, start)
        steps = 0
        while self.running:
            observation, _, _, _, info = self.step(act(observation))
            steps += 1
        return [info["fitness"], steps, *self.tallied(info)]

    def episode_outcome_in_place(
        self, policy: InPlacePolicy, seed: int, start: Array
    ) -> list[float]:
        """The same, for a world that can gain by a policy that needs no checks."""
        return self.episode_outcome(policy.act, seed, start)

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
        """Return what the `Scene` needs to draw this moment, and the task's `traced`, by name."""
        return {}

    def close(self) -> None:  # noqa: B027
        """Release what the world holds outside Python."""


class Task(Named):
    """A world of identical agents, and how they are scored. Registered, it has every interface.

    Give `body` and `world`, and `scene` to draw it. `CompiledTask` is much faster, where its
    rules suffice. A field with a type, such as `speed: float = 0.1`, is an option. Options are
    given as keywords, and never change. Set the other attributes in the class, without a type.

    Attributes:
        n_agents: an option; 1 by default.
        episode_steps: an option, the step that truncates an episode; 1,000 by default.
        counters: names of events that the world counts. They appear in `info` and in `metrics`.
        descriptors: names of sums that describe behaviour, to which each agent adds in each step.
            `metrics` has their means over agents and steps.
        reset_options: the names that `env.reset(options=...)` takes. See `start_numbers`.
        validation_sets: how many sets of `trials` pick a random task's champion; 16 by default.
        test_sets: how many give its held-out score; 100 by default.
        traced: entries of a snapshot, each with a number for each agent, that `analyze` plots.
        characters: the metrics whose joint change by a mutation counts as pleiotropy.
        steps_per_second: in real time, for `watch`; 30 by default.
        playback_speed: the default `speed` of `watch` and `record`.
        disturbance_keys: a hint that `watch` shows, on the keys and clicks that the task takes.
        demo: a `Demo` for `evolvarium demo`.

    Raises:
        InputError: an option is unknown, or its value is not allowed.
    """

    model_config = ConfigDict(ignored_types=(Body,))  # so that `body` can be a constant

    violations: ClassVar[tuple[str, ...]] = ()  # why an episode can end early, gravest first
    counters: ClassVar[tuple[str, ...]] = ()
    descriptors: ClassVar[tuple[str, ...]] = ()
    traced: ClassVar[tuple[str, ...]] = ()
    characters: ClassVar[tuple[str, ...]] = ()
    reset_options: ClassVar[tuple[str, ...]] = ()
    fastest: ClassVar[dict[str, Any]] = {}  # the defaults of `train` and `evaluate`
    resets_fully: ClassVar[bool] = True  # so a policy's episodes can be played in different worlds
    repeat_options: ClassVar[tuple[str, ...]] = ()  # those that only repeat the same trial
    steps_per_second: ClassVar[int] = 30
    playback_speed: ClassVar[float] = 1.0
    disturbance_keys: ClassVar[str] = ""
    lanes: ClassVar[int] = 16  # episodes that the kernels run side by side
    validation_sets: ClassVar[int] = 16
    test_sets: ClassVar[int] = 100

    n_agents: Whole = Field(1, ge=1, le=MOST_AGENTS)
    episode_steps: Whole = Field(1000, ge=1, le=MOST_EPISODE_STEPS)

    @property
    @abstractmethod
    def body(self) -> Body:
        """One agent's sensors and actuators. Give it as a constant, or as a property."""

    @abstractmethod
    def world(self) -> World:
        """Return a new simulation of this task, such as `MyPythonWorld(self)`."""

    def scene(self) -> Scene | None:
        """Return a new `Scene` for `watch`, `record` and `env.render()`; by default None."""
        return None

    def analyses(self) -> Analyses:
        """Return more sections for `analyze`.

        Returns:
            By title, a function from an `analysis.Explanation` to a matplotlib figure and caption.
        """
        return {}

    def disturb(self, world: Any, key: str) -> None:
        """Change the `world` for a `key` that `watch` has no use for, such as "a" or "1"."""

    def disturb_by_mouse(
        self, world: Any, start: tuple[float, float], end: tuple[float, float]
    ) -> None:
        """Answer the mouse, whose button went down at `start` and up at `end`, over `world`.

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
        """Whether an episode depends on its seed; True by default. If not, results are reused."""
        return True

    @property
    def fitness_scale(self) -> float:
        """An episode's fitness is the sum of the agents' mean rewards over this; 1 by default."""
        return 1.0

    @property
    def trials(self) -> list[dict[str, Any]]:
        """The reset options of each episode of one evaluation, whose mean is the fitness.

        These episodes are one *set*. By default it is a single one, without options.
        """
        return [{}]

    def metrics(self, counts: Mapping[str, Array]) -> dict[str, Array]:
        """Return what to report beside fitness, by name. By default that is `counts`.

        Args:
            counts: each counter's mean over episodes, as an array over policies. For a descriptor
                it is a mean over agents and steps too.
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
        """Return the task on which `held_out` is measured, such as a harder one."""
        return self.on_reference_engine()

    def start_numbers(self, options: Mapping[str, Any]) -> Array:
        """Return reset `options` as the `start` of `PythonWorld.begin`: always as many numbers.

        Give NaN for one that is left to the seed. A `CompiledTask` does all this itself.
        """
        return np.empty(0)

    def checked_start(self, options: Mapping[str, Any] | None) -> Array:
        for key in options or {}:
            if key not in self.reset_options:
                raise InputError(unknown("reset option", key, self.reset_options))
        return self.start_numbers(options or {})

    def episodes_for(self, purpose: Purpose, first_set: int = 0, sets: int = 1) -> Episodes:
        """Return episodes to score policies on, each with a seed of its own.

        Args:
            purpose: `Purpose.TRAINING` for all that a method learns from.
            first_set: any number from 0. The same one gives the same episodes.
            sets: how many consecutive sets of `trials`.
        """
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
