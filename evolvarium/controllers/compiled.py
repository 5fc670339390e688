"""A `Controller`'s rules for one agent, as kernels for whole teams in a block of lanes."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from evolvarium.core.arrays import Array, Fields, Records
from evolvarium.core.errors import InputError, unknown
from evolvarium.core.offers import Analyses
from evolvarium.core.policy import Gauge, Policy
from evolvarium.kernels.jit import kernel
from evolvarium.kernels.lanes import allocate, allocate_block, layout
from evolvarium.kernels.noise import Bits
from evolvarium.kernels.policy import Architecture, KernelPolicy, PolicyKernel
from evolvarium.kernels.rules import parts
from evolvarium.kernels.rules.parts import Members, once_for_each, our_fields, own_fields
from evolvarium.kernels.rules.rule import Rule, made_once
from evolvarium.kernels.rules.views import Outline, with_bools

BLOCK, OWN, PORTS = range(3)
INBOXES, OUTBOXES = ("from_left", "from_right"), ("to_left", "to_right")
RULES = dict.fromkeys(("start", "act"), "genes, memory, agent")
FIRST_STREAM = 1 << 33  # far from the draws that tasks make
STATUS: Fields = {"seed": np.uint64, "starting": np.int32, "playing": np.int32}

Shapes = Mapping[str, tuple[int, ...]]


def split_rows(rows: Array, shapes: Shapes) -> dict[str, Array]:
    """Views, each [row, *shape], of the arrays that lie one after another in every row."""
    views, first = {}, 0
    for name, shape in shapes.items():
        stop = first + math.prod(shape)
        views[name], first = rows[:, first:stop].reshape(len(rows), *shape), stop
    return views


class Memory(NamedTuple):
    block: Records  # one record: the options, and each lane's genes
    own: Records  # [agent]


def control(self: Any, genes: Any, memories: Any, agents: Any, block: Any, team: Any) -> None:
    """One step of a team. `team` is the agents again, with all their fields open to change."""
    if block.starting:
        block.starting = 0
        for index, member in enumerate(team):
            for name in block.remembered:
                setattr(memories[index], name, 0)
            for name in block.boxes:
                setattr(member, name, 0)
            parts.open_stream(member, block.seed, FIRST_STREAM + index)
            self.start(genes, memories[index], agents[index])
    for index, member in enumerate(team):
        member.action = 0
        for name in block.boxes[len(INBOXES) :]:
            setattr(member, name, 0)
        returned = self.act(genes, memories[index], agents[index])
        assert returned is None, "act() must return nothing. Set agent.action instead."
        for actuator, rest in enumerate(block.rest):
            value = member.action[actuator]
            assert not block.refuses_nan or value == value, "act() set an action to NaN."
            member.action[actuator] = min(max(value, -1), 1) if value == value else rest
    if block.passes_messages:
        for index in range(1, len(team)):
            team[index].from_left = team[index - 1].to_right
            team[index - 1].from_right = team[index].to_left


@kernel
def begin(parameters: Array, memory: Memory, lane: int, policy: int, seed: Bits) -> None:
    block = memory.block[0]
    block.seed[lane] = seed
    block.starting[lane] = block.playing[lane] = 1
    for index in range(len(block.genes)):
        block.genes[index, lane] = parameters[policy, index]


@kernel
def end(memory: Memory, lane: int) -> None:
    memory.block[0].playing[lane] = 0


@cache
def _as_kernel(run: Callable[..., bool]) -> PolicyKernel:
    @kernel
    def act(parameters: Array, memory: Memory, agents: Records) -> None:
        run((memory.block[0], memory.own, agents))

    return PolicyKernel(begin, act, end)


class Built(NamedTuple):
    rule: Rule
    members: Members
    memory: Fields
    own_record: Fields


@dataclass(frozen=True, eq=False)
class CompiledController(Architecture):
    """A row of parameters holds the arrays in `shapes`, one after another."""

    suits_gpu = True
    is_written_as_rules = True

    controller: Any = None
    base: type = object  # the class whose attributes rules cannot read
    constants: Mapping[str, Any] = field(default_factory=dict)
    shapes: Shapes = field(default_factory=dict)
    passes_messages: bool = True
    refuses_nan: bool = False  # evolution should outlive a genome that diverges

    @property
    def built(self) -> Built:
        return _built(self)

    @property
    def kernel(self) -> PolicyKernel:  # type: ignore[override]
        return _as_kernel(self.built.rule.run)

    @property
    def row_size(self) -> int:
        return max(sum(map(math.prod, self.shapes.values())), 1)

    def _identity(self) -> tuple[Any, ...]:
        numbers = (np.asarray(value).tobytes() for value in self.built.members.numbers.values())
        return self.body, self.built.rule, *self.built.own_record.items(), *numbers

    def __eq__(self, other: object) -> bool:
        return isinstance(other, CompiledController) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self.built.rule)

    def allocate(self, parameters: Array, n_agents: int, lanes: int) -> Memory:
        genes = {"genes": (self.controller.precision, (self.row_size,))}
        return Memory(
            allocate_block(lanes, STATUS | genes, self.built.members.numbers),
            allocate(layout(lanes, self.built.own_record), n_agents),
        )

    def blank_records(self, lanes: int) -> tuple[Any, ...]:
        """Like those that the rule runs on."""
        memory = self.allocate(np.empty(0), 1, lanes)
        return memory.block[0], memory.own, allocate(layout(lanes, self.body.ports), 1)

    def inspect(self, parameters: Array, memory: Memory) -> dict[str, Gauge]:
        arrays = {
            name: with_bools(memory.own[parts.stored_name(name)][..., 0].copy())
            for name in self.built.memory
        }
        return self.controller.gauges(SimpleNamespace(**arrays))

    def analyses(self) -> Analyses:
        return self.controller.analyses()

    def ablations(self, parameters: Array) -> dict[str, Policy]:
        variants: dict[str, Policy] = {}
        for part, changes in self.controller.ablations().items():
            changed = parameters.copy()
            places = split_rows(changed, self.shapes)
            for name, value in changes.items():
                if name not in places:
                    raise InputError(unknown("gene", name, places))
                places[name][0] = np.broadcast_to(value, self.shapes[name])
            variants[part] = KernelPolicy(self, changed)
        if self.body.has_neighbours and INBOXES[0] in self.built.own_record:
            variants["messages"] = KernelPolicy(replace(self, passes_messages=False), parameters)
        return variants


@once_for_each
def _built(architecture: CompiledController) -> Built:
    controller, body = architecture.controller, architecture.body
    members = Members.of(controller, architecture.base, RULES, architecture.constants)
    precision = controller.precision
    memory = parts.declared(controller.memory(body), "memory()", precision)
    message = parts.checked_shape(controller.message_size(body), "a message")
    boxes = dict.fromkeys(INBOXES + OUTBOXES, (precision, message)) if math.prod(message) else {}

    stream, draws = parts.random_stream(OWN, precision)
    team = our_fields(body.ports, PORTS) | our_fields(boxes, OWN) | stream
    agent = team | our_fields(["observation"], PORTS, False)
    agent |= our_fields(INBOXES if boxes else (), OWN, False)
    facts = {
        "remembered": (*memory,),
        "boxes": (*boxes,),
        "refuses_nan": architecture.refuses_nan,
        "rest": tuple(float(actuator.rest) for actuator in body.actuators),
        "passes_messages": bool(boxes) and body.has_neighbours and architecture.passes_messages,
    }
    outlines = (
        Outline("genes", BLOCK, parts.windows(architecture.shapes, BLOCK, "genes"), {}),
        Outline("memory", OWN, own_fields(memory, OWN), {}),
        Outline("agent", OWN, agent, draws),
        Outline("block", BLOCK, our_fields(STATUS, BLOCK), facts),
        Outline("agent", OWN, team, {}),
    )
    key = members.version, repr(outlines)
    compiled = made_once(key, lambda: Rule(control, members.outline, *outlines))
    return Built(compiled, members, memory, parts.stored(memory) | boxes | parts.STREAM)
