"""A compiled task's records, and the views of them that its rules get."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from evolvarium.core.arrays import Array, Fields, Records
from evolvarium.core.body import Body
from evolvarium.core.errors import InputError, brief
from evolvarium.core.task import TaskKernel
from evolvarium.core.transitions import Snapshot
from evolvarium.envs import episode
from evolvarium.kernels.lanes import allocate, allocate_block, layout
from evolvarium.kernels.rules import parts
from evolvarium.kernels.rules.parts import our_fields, own_fields
from evolvarium.kernels.rules.rule import Rule
from evolvarium.kernels.rules.views import Field, Method, Outline, View, view_of, with_bools

WORLD, AGENTS = range(2)
MOST_VIOLATIONS = 12
OF_EVERY_AGENT = ("observation", "action", "reward")
OF_EVERY_WORLD = ("seed", "steps")
WORLDS_NAMES = (*OF_EVERY_WORLD, "uniform", "normal", "end", "has_ended", "fitness", "violation")


class Declarations(NamedTuple):
    """A task's attributes that shape its records."""

    body: Body
    agent_state: Any
    world_state: Any
    precision: type
    violations: tuple[str, ...]
    counters: tuple[str, ...]
    descriptors: tuple[str, ...]
    reset_options: tuple[str, ...]
    may_give_nan: bool


class TaskRules:
    """Tasks that differ only in real numbers, such as a length, or in size share one."""

    def __init__(self, task: Outline, given: Declarations) -> None:
        if len(given.violations) > MOST_VIOLATIONS:
            raise InputError(f"A task may name up to {MOST_VIOLATIONS} violations.")
        precision, counters = given.precision, dict.fromkeys(given.counters, int)
        self._agent = parts.declared(given.agent_state, "agent_state", precision, OF_EVERY_AGENT)
        self._world = parts.declared(counters, "counters", precision, WORLDS_NAMES)
        sums, taken = dict.fromkeys(given.descriptors, np.float64), (*WORLDS_NAMES, *counters)
        self._world |= parts.declared(sums, "descriptors", precision, taken)
        self._world |= parts.declared(given.world_state, "world_state", precision, WORLDS_NAMES)
        self._tallies = (*counters, *sums)
        for name in (name for name in self._tallies if self._world[name][1]):
            raise InputError(f"The counter '{name}' must be one number, not an array.")
        for name in set(given.reset_options) - self._world.keys() - self._agent.keys():
            raise InputError(f"The reset option '{name}' needs a field in the state to hold it.")
        self._starts = [
            {name: fields.pop(name)[1] for name in given.reset_options if name in fields}
            for fields in (self._world, self._agent)
        ]
        world_start, agent_start = (
            {"start": (np.float64, (sum(map(math.prod, shapes.values())) + episode.SPARE,))}
            for shapes in self._starts
        )
        outcome = {"outcome": (np.float64, (episode.FIRST_COUNTER + len(self._tallies),))}
        self._world_record = episode.EPISODE | outcome | world_start | parts.stored(self._world)
        ports: Fields = given.body.ports | {"reward": precision}
        self._agent_record = ports | agent_start | parts.stored(self._agent)
        self._outlines = (task, *self._outline_views(given))
        self._rules: dict[object, Rule] = {}
        steps = episode.restart, episode.advance, episode.report
        self.kernel = self.around(TaskKernel(*(self.rule(each).run for each in steps)))

    def around(self, rules: TaskKernel) -> TaskKernel:
        """A subclass can add work on raw lanes."""
        return rules

    def _outline_views(self, given: Declarations) -> tuple[Outline, ...]:
        """As `episode.Views` lists them."""
        stream, draws = parts.random_stream(WORLD, given.precision)
        world = own_fields(self._world, WORLD) | our_fields(OF_EVERY_WORLD, WORLD, False) | stream
        agent = own_fields(self._agent, AGENTS) | our_fields(OF_EVERY_AGENT, AGENTS, False)
        agent |= our_fields(["observation"], AGENTS)
        team = agent | our_fields(OF_EVERY_AGENT, AGENTS)
        world |= parts.windows(self._starts[WORLD], WORLD, "start")
        agent |= parts.windows(self._starts[AGENTS], AGENTS, "start")
        ledger = our_fields([*episode.EPISODE, "outcome"], WORLD)
        endings = {"_endings": Field(WORLD, "endings", True)}
        ending = {"end": Method(episode.end), "has_ended": Method(episode.has_ended)}
        reasons = {"_reasons": (*given.violations, None)}
        return (
            Outline(
                "ledger",
                WORLD,
                ledger,
                {
                    "own": (*self._world,),
                    "tallies": self._tallies,
                    "may_give_nan": given.may_give_nan,
                },
            ),
            Outline("agent", AGENTS, team, {"all": (*team,)}),
            Outline("world", WORLD, world, draws),
            Outline("agent", AGENTS, agent, {}),
            Outline("world", WORLD, world | endings, draws | ending | reasons),
            Outline("agent", AGENTS, agent | our_fields(["reward"], AGENTS), {}),
        )

    def rule(self, function: Callable[[episode.Views], Any]) -> Rule:
        if function not in self._rules:
            self._rules[function] = Rule(episode.with_views(function), *self._outlines)
        return self._rules[function]

    def allocate(
        self, blocks: int, lanes: int, n_agents: int, shared: dict[str, Any]
    ) -> tuple[Records, Records]:
        worlds = allocate_block(lanes, self._world_record, shared, blocks)
        return worlds, allocate(layout(lanes, self._agent_record), blocks, n_agents)

    def start_numbers(self, options: Mapping[str, Any], n_agents: int) -> Array:
        def row(shapes: dict[str, tuple[int, ...]], *team: int) -> Array:
            given = [_start(options, name, (*team, *shape)) for name, shape in shapes.items()]
            return np.hstack([np.empty((*team, 0)), *(one.reshape(*team, -1) for one in given)])

        of_world, of_agents = self._starts
        return np.append(row(of_world), row(of_agents, n_agents))

    def live_views(self, worlds: Records, agents: Records) -> tuple[Any, ...]:
        """Of the first lane's world and agents."""
        views = episode.Views(*self._outlines)
        return tuple(view_of(each, (worlds[0], agents[0])) for each in (views.world, views.agents))

    def batch_views(self, worlds: Records, agents: Records, count: int) -> tuple[View, View]:
        """The first `count` lanes' fields, as arrays [episode, ...] and [episode, agent, ...]."""

        def view(label: str, records: Records, fields: Mapping[str, Field]) -> View:
            arrays = {}
            for name, field in fields.items():
                array = records[field.name]
                array = array.transpose(0, -1, *range(1, array.ndim - 1)).copy()
                array = array.reshape(len(array) * array.shape[1], *array.shape[2:])[:count]
                if field.window:
                    first, shape = field.window
                    array = array[..., first : first + math.prod(shape)]
                    array = array.reshape(*array.shape[:-1], *shape)
                arrays[name] = with_bools(array)
            return View(label, arrays)

        views = episode.Views(*self._outlines)
        return view("world", worlds, views.world.fields), view(
            "agents", agents, views.agents.fields
        )

    def snapshot(self, worlds: Records, agents: Records, block: int, lane: int) -> Snapshot:
        """One lane's fields by name. The agents' have an agent axis, and hide the world's."""

        def copied(records: Records, own: Fields, ours: tuple[str, ...]) -> dict[str, Array]:
            names = {name: parts.stored_name(name) for name in own} | {name: name for name in ours}
            return {
                name: with_bools(records[field][block, ..., lane].copy())
                for name, field in names.items()
            }

        world = copied(worlds, self._world, OF_EVERY_WORLD)
        team = copied(agents, self._agent, OF_EVERY_AGENT)
        ledger = copied(worlds, {}, ("total", "endings"))
        return world | team | {"world state": world, "agent state": team, "ledger": ledger}


def _start(options: Mapping[str, Any], name: str, shape: tuple[int, ...]) -> Array:
    if name not in options:
        return np.full(shape, np.nan)
    given = np.asarray(options[name], object)
    are_numbers = all(isinstance(each, int | float | np.number) for each in given.flat)
    if given.shape != shape or not (are_numbers and np.isfinite(given.astype(float)).all()):
        wanted = f"{' x '.join(map(str, shape))} finite numbers" if shape else "a finite number"
        raise InputError(f"{name} must be {wanted}, not {brief(options[name])}.")
    return given.astype(np.float64)
