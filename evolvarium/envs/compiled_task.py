"""`CompiledTask`: a task as state and three plain rules."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from pydantic import model_validator

from evolvarium.core.arrays import Array, Records
from evolvarium.core.errors import InputError
from evolvarium.core.task import MOST_EPISODE_STEPS, Scene, Task, TaskKernel, World
from evolvarium.core.transitions import Snapshot
from evolvarium.envs import episode
from evolvarium.envs.episode import open_episode, violation_names
from evolvarium.envs.kernel_world import KernelWorld
from evolvarium.envs.task_rules import Declarations, TaskRules
from evolvarium.kernels.fingerprint import is_ours
from evolvarium.kernels.rules.parts import Members, once_for_each
from evolvarium.kernels.rules.plain import is_plain
from evolvarium.kernels.rules.rule import made_once
from evolvarium.kernels.rules.trial import TRIAL_STEPS, trial
from evolvarium.kernels.rules.views import View

if TYPE_CHECKING:
    from evolvarium.viewing.canvas import Canvas

MOST_AGENTS = 4096
RULES = dict.fromkeys(("reset", "sense", "step"), "world, agents")


class CompiledTask(Task):
    """A task whose rules are plain Python for one episode, and are compiled for many at once.

    Give a `body`, the state, and the rules `reset`, `sense` and `step`. Fields are options, as in
    any `Task`, and rules read them from `self`. See docs/own-task.md.

    A rule gets the `world` and a sequence of `agents`, with their state as attributes. `world`
    also has `steps`, `seed`, and the random numbers `uniform(low, high)` and
    `normal(mean, deviation)`.

    Attributes:
        agent_state: by name, a type (float, int or bool), a shape, or both as `(int, 3)`.
        world_state: the same, for what is no agent's.
        precision: what `float` means there, `np.float64` by default, or the faster `np.float32`.
        violations: the names of the ways in which an episode can fail, gravest first.
        counters: more fields of the world, which are reported as metrics. They are whole numbers,
            unless `world_state` says otherwise.
        descriptors: floats of the world, reported as means over an episode's agents and steps.
        reset_options: fields of the state that hold those options of `env.reset`, or else NaN.
        canvas_size: the width and height for `draw`; (960, 528) by default.

    Raises:
        RuleError: a rule has a mistake. The message names the line.
    """

    agent_state: ClassVar[Any] = {}
    world_state: ClassVar[Any] = {}
    precision: ClassVar[type] = np.float64
    canvas_size: ClassVar[tuple[int, int]] = (960, 528)

    @abstractmethod
    def reset(self, world: Any, agents: Any) -> None:
        """Set up the `world` and its `agents` for an episode. Their state starts at zero."""

    @abstractmethod
    def sense(self, world: Any, agents: Any) -> None:
        """Fill in the `observation` of each of the `agents`, after `world` is reset or stepped."""

    @abstractmethod
    def step(self, world: Any, agents: Any) -> None:
        """Move the `world` and its `agents` on by one step.

        Read each agent's `action`, which is within [-1, 1], and set its `reward`, which is 0.
        `world.end()` ends the episode, and `world.end(name)` does so for one of the `violations`.
        """

    def draw(self, canvas: "Canvas", world: Any, agents: Any) -> None:
        """Paint the `world` and its `agents` on a new `canvas`, in ordinary Python.

        Here `world` also has `fitness` and `violation`. Without this, the task cannot be watched.
        """
        raise NotImplementedError

    def global_state(self, world: Any, agents: Any) -> Sequence[Any]:
        """The parts of `env.state()`, in ordinary numpy, for many episodes at once.

        A field of `world` is an array [episode, ...], and one of `agents` [episode, agent, ...].
        Each part has that first axis. By default they are the agents' fields, the world's, the
        counters, and the share of the episode that has passed, with 0 for NaN.
        """
        fields = [getattr(agents, name) for name in self.agent_state]
        fields += [
            getattr(world, name) for name in dict.fromkeys([*self.world_state, *self.counters])
        ]
        return [
            *(np.nan_to_num(np.float32(each)) for each in fields),
            world.steps / self.episode_steps,
        ]

    def states_of(self, worlds: Records, agents: Records, count: int) -> Array:
        """`global_state` of the first `count` lanes, one row for each."""
        parts = self.global_state(*self.compiled.batch_views(worlds, agents, count))
        if not isinstance(parts, Sequence) or {np.shape(part)[:1] for part in parts} != {(count,)}:
            raise InputError(
                f"{type(self).__name__}.global_state must return a list of arrays, each with the "
                "episode as its first axis."
            )
        return np.hstack([np.reshape(part, (count, -1)) for part in parts], dtype=np.float32)

    @model_validator(mode="after")
    def _has_sizes_in_range(self) -> Self:
        """A subclass that gives these fields other defaults also drops their bounds."""
        for name, most in (("n_agents", MOST_AGENTS), ("episode_steps", MOST_EPISODE_STEPS)):
            if not 1 <= getattr(self, name) <= most:
                raise InputError(f"{name} must be from 1 to {most:,}, not {getattr(self, name)}")
        return self

    def _rules_class(self) -> type[TaskRules]:
        return TaskRules

    @property
    def may_give_nan(self) -> bool:
        """The built-in tasks cannot, and are spared the check in every step."""
        return not is_ours(type(self))

    @property
    def compiled(self) -> TaskRules:
        return _built(self)[0]

    @property
    def kernel(self) -> TaskKernel | None:
        return None if is_plain() else self.compiled.kernel

    def allocate(self, blocks: int, lanes: int) -> tuple[Records, Records]:
        rules, numbers = _built(self)
        worlds, agents = rules.allocate(blocks, lanes, self.n_agents, numbers)
        worlds["episode_steps"] = self.episode_steps
        return worlds, agents

    def snapshot(self, worlds: Records, agents: Records, block: int, lane: int) -> Snapshot:
        return self.compiled.snapshot(worlds, agents, block, lane)

    def start_numbers(self, options: Mapping[str, Any]) -> Array:
        return self.compiled.start_numbers(options, self.n_agents)

    def world(self) -> World:
        return KernelWorld(self)

    def scene(self) -> Scene | None:
        return None if type(self).draw is CompiledTask.draw else _Drawing(self)

    def check(self) -> None:
        if is_ours(type(self)) or is_plain():
            return
        worlds, agents = self.allocate(1, 1)
        world = worlds.view(np.recarray)[0]
        restart, advance = map(self.compiled.rule, (episode.restart, episode.advance))
        open_episode(world, agents.view(np.recarray)[0], 0, 0, self.checked_start(self.trials[0]))
        rng = np.random.default_rng(0)
        with trial([restart, advance], (world, agents[0])):
            restart.run((world, agents[0]))
            for _ in range(TRIAL_STEPS):
                agents["action"] = rng.uniform(-1, 1, agents["action"].shape)
                if advance.run((world, agents[0])):
                    break


@once_for_each
def _built(task: CompiledTask) -> tuple[TaskRules, dict[str, Any]]:
    """The rules, and the numbers that they read from `self`."""
    members = Members.of(task, CompiledTask, RULES, {})
    given = Declarations(*(getattr(task, name) for name in Declarations._fields))
    key = task._rules_class(), members.version, given.body, repr(given[1:])
    return made_once(key, lambda: task._rules_class()(members.outline, given)), members.numbers


class _Drawing:
    def __init__(self, task: CompiledTask) -> None:
        self._task = task

    def draw(self, snapshot: Snapshot) -> Array:
        from evolvarium.viewing.canvas import Canvas

        task, team, ledger = self._task, snapshot["agent state"], snapshot["ledger"]
        outcome = {
            "fitness": ledger["total"] / task.fitness_scale,
            "violation": violation_names(task.violations)[ledger["endings"]],
        }
        agents = tuple(
            View("agent", {name: values[index, ...] for name, values in team.items()})
            for index in range(task.n_agents)
        )
        canvas = Canvas(*task.canvas_size)
        task.draw(canvas, View("world", snapshot["world state"], outcome), agents)
        return canvas.frame()
