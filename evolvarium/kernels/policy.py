"""Policies that offer a kernel, alone and in batches."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar, NamedTuple, Self, overload

import numpy as np

from evolvarium.core.arrays import Array, Records
from evolvarium.core.body import Body
from evolvarium.core.errors import InputError
from evolvarium.core.offers import Analyses
from evolvarium.core.policy import Gauge, Policy
from evolvarium.kernels.jit import Compiled, kernel
from evolvarium.kernels.lanes import allocate, layout
from evolvarium.kernels.rules.plain import is_plain


@kernel
def _carry_on(memory: Any, lane: int) -> None:
    """Vector code gains nothing by leaving a lane out."""


class PolicyKernel(NamedTuple):
    """A family of policies as kernels over a block of lanes. See docs/architecture.md."""

    begin: Callable[..., None]  # (parameters, memory, lane, policy, seed)
    act: Callable[..., None]  # (parameters, memory, agents): sets actions, within [-1, 1]
    end: Callable[..., None] = _carry_on  # (memory, lane): `act` may now skip this lane


@dataclass(frozen=True)
class Architecture(ABC):
    """What policies must share to run side by side. Each is then one row of `parameters`."""

    kernel: ClassVar[PolicyKernel]
    suits_gpu: ClassVar[bool] = False
    is_written_as_rules: ClassVar[bool] = False  # and so can run in plain Python
    body: Body

    @abstractmethod
    def allocate(self, parameters: Records, n_agents: int, lanes: int) -> Any:
        """The kernels' `memory`: an array or a tuple of arrays."""

    def inspect(self, parameters: Records, memory: Any) -> dict[str, Gauge]:
        """The state of a one-lane memory."""
        return {}

    def analyses(self) -> Analyses:
        return {}

    def ablations(self, parameters: Records) -> dict[str, Policy]:
        """One row's policy without each of its parts."""
        return {}

    def for_gpu(self, parameters: Records) -> tuple[Self, Array]:
        """This with a memory whose size does not depend on the rows, and which rows fit in it."""
        return self, np.full(len(parameters), self.suits_gpu)

    def running_order(self, parameters: Records) -> Array:
        """The order in which rows run fastest; it never changes a result."""
        return np.arange(len(parameters))


class KernelPolicy:
    """One row of parameters, run on one lane. It acts for any number of agents."""

    def __init__(
        self, architecture: Architecture, parameters: Records, plain: bool = False
    ) -> None:
        self._is_plain = plain  # whatever the process-wide switch says
        self.architecture = architecture
        self.parameters = parameters
        self.reset()

    def reset(self, seed: int = 0) -> None:
        """`seed` opens the policy's own random stream, if it has one."""
        self._seed = np.uint64(seed)
        self._agents: Records = None
        self._memory: Any = None
        self._act: Callable[..., bool] | None = None

    def act(self, observation: Array) -> Array:
        observation = np.ascontiguousarray(observation, np.float32)
        body = self.architecture.body
        if (
            observation.ndim != 2
            or observation.shape[1] != len(body.sensors)
            or not observation.size
        ):
            raise InputError(
                f"The observation has shape {observation.shape}, but this policy takes "
                f"(n_agents, {len(body.sensors)})."
            )
        starting = self._agents is None
        if starting:
            self._agents = allocate(layout(1, body.ports), len(observation))
            self._memory = self.architecture.allocate(self.parameters, len(observation), 1)
        elif len(observation) != len(self._agents):
            raise InputError("The number of agents changed within an episode. Call reset() first.")
        action = np.empty((len(observation), len(body.actuators)), np.float32)
        arguments = (
            self.parameters, self._memory, self._agents, starting, self._seed, observation, action
        )  # fmt: skip
        if self._act is None:
            act_once = _act_once(self.architecture.kernel)
            is_interpreted = self.architecture.is_written_as_rules and (
                self._is_plain or is_plain()
            )
            self._act = act_once.interpreted if is_interpreted else act_once.specialised(*arguments)
        if not self._act(*arguments):
            raise InputError("The observation holds NaN.")
        return action

    def state(self) -> dict[str, Gauge]:
        """What the policy holds in mind after its last action."""
        if self._memory is None:
            return {}
        return self.architecture.inspect(self.parameters, self._memory)

    def analyses(self) -> Analyses:
        return self.architecture.analyses()

    def ablations(self) -> dict[str, Policy]:
        return self.architecture.ablations(self.parameters)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_act": None}


@dataclass(frozen=True, eq=False)
class PolicyBatch(Sequence[KernelPolicy]):
    """Many policies of one architecture. Rows may be padded with zeros along a second axis."""

    architecture: Architecture
    parameters: Records

    def __len__(self) -> int:
        return len(self.parameters)

    @overload
    def __getitem__(self, index: int) -> KernelPolicy: ...
    @overload
    def __getitem__(self, index: slice) -> "PolicyBatch": ...
    def __getitem__(self, index: int | slice) -> "KernelPolicy | PolicyBatch":
        if isinstance(index, slice):
            return PolicyBatch(self.architecture, self.parameters[index].copy())
        return KernelPolicy(self.architecture, self.parameters[[index]])


def reset_with_seed(policy: Policy, seed: int) -> None:
    """A plain policy's `reset` takes none."""
    if isinstance(policy, KernelPolicy):
        policy.reset(seed)
    else:
        policy.reset()


def stacked(parts: Sequence[KernelPolicy | PolicyBatch]) -> PolicyBatch:
    """Policies, or batches, of one architecture as one batch."""
    rows = [part.parameters for part in parts]
    widest = max(each.shape[1:] for each in rows)
    parameters, first = np.zeros((sum(map(len, rows)), *widest), rows[0].dtype), 0
    for each in rows:
        # As bytes, because numpy copies records field by field.
        place = parameters[first : first + len(each)].view(np.uint8).reshape(len(each), -1)
        content = np.ascontiguousarray(each).view(np.uint8).reshape(len(each), -1)
        place[:, : content.shape[1]] = content
        first += len(each)
    return PolicyBatch(parts[0].architecture, parameters)


@cache
def _act_once(policy: PolicyKernel) -> Compiled:
    begin, act, _ = policy

    def act_once(
        parameters: Records,
        memory: Any,
        agents: Records,
        starting: bool,
        seed: np.uint64,
        observation: Array,
        action: Array,
    ) -> bool:
        if starting:
            begin(parameters, memory, 0, 0, seed)
        for agent in range(len(agents)):
            for sensor in range(observation.shape[1]):
                if np.isnan(observation[agent, sensor]):
                    return False
                agents[agent].observation[sensor, 0] = observation[agent, sensor]
        act(parameters, memory, agents)
        for agent in range(len(agents)):
            for actuator in range(action.shape[1]):
                action[agent, actuator] = agents[agent].action[actuator, 0]
        return True

    return Compiled(act_once)
