"""The bookkeeping of episodes in lanes, shared by every task and every interface."""

from functools import cache
from typing import Any

import numpy as np

from evolvarium.core.arrays import Fields, Record, Records
from evolvarium.core.task import Task
from evolvarium.core.transitions import Snapshot
from evolvarium.kernels.jit import kernel
from evolvarium.kernels.lanes import allocate, allocate_block, layout
from evolvarium.kernels.noise import Bits
from evolvarium.kernels.simd import each_lane

EPISODE: Fields = {
    "seed": np.uint64,
    "steps": np.int32,
    "reward": np.float64,  # the team's, in the last step
    "total": np.float64,
    "violations": np.int32,  # a bit for each of the task's `violations`
    "playing": np.int32,
    "job": np.int64,  # which episode of which policy, in a rollout
    "ended": np.int32,  # in the last step
}


def allocate_lanes(
    task: Task, blocks: int, lanes: int, agent: Fields, world: Fields, settings: dict[str, Any]
) -> tuple[Records, Records]:
    """Records with a task's own fields and the ones that every task has.

    `settings` are numbers that all lanes share. The agent's fields may retype "reward".
    """
    settings = settings | {"episode_steps": np.int32(task.episode_steps)}
    counts = {"counts": (np.int32, (max(len(task.counters), 1),))}
    worlds = allocate_block(lanes, EPISODE | counts | world, settings, blocks)
    agent = task.body.ports | {"reward": np.float64} | agent
    return worlds, allocate(layout(lanes, agent), blocks, task.n_agents)


def snapshot(worlds: Records, agents: Records, block: int, lane: int) -> Snapshot:
    """One lane's fields by name; those of the agents have an agent axis."""
    world = worlds[block]
    of_world = {name: world[name][..., lane] for name in world.dtype.names if world[name].ndim}
    of_agents = {name: agents[block][name][..., lane] for name in agents.dtype.names}
    fields = of_world | of_agents
    return {name: value.copy() for name, value in fields.items() if name != "padding"}


@cache
def violation_names(violations: tuple[str, ...]) -> tuple[str | None, ...]:
    """For each pattern of bits, the gravest violation in it."""
    patterns = range(1, 1 << len(violations))
    return (None, *(violations[(bits & -bits).bit_length() - 1] for bits in patterns))


@kernel
def open_episode(world: Record, agents: Records, lane: int, seed: Bits) -> None:
    world.seed[lane] = seed
    world.steps[lane] = world.violations[lane] = world.ended[lane] = 0
    world.reward[lane] = world.total[lane] = 0.0
    world.playing[lane] = 1
    for counter in range(len(world.counts)):
        world.counts[counter, lane] = 0
    for index in range(len(agents)):
        agents[index].reward[lane] = 0


@kernel
def tally(world: Record, agents: Records) -> None:
    """After a step: the team's reward, the return, and which episodes ended."""
    each_lane(_take_reward, world, agents[0])
    for index in range(1, len(agents)):
        each_lane(_add_reward, world, agents[index])
    if len(agents) > 1:
        each_lane(_share_reward, world, float(len(agents)))
    each_lane(_add_to_return, world)
    each_lane(_close_step, world)


@kernel
def has_ended(lane: int, world: Record) -> bool:
    return world.ended[lane] != 0


@kernel
def _take_reward(lane: int, world: Record, agent: Record) -> None:
    world.reward[lane] = agent.reward[lane]


@kernel
def _add_reward(lane: int, world: Record, agent: Record) -> None:
    world.reward[lane] += agent.reward[lane]


@kernel
def _share_reward(lane: int, world: Record, n_agents: float) -> None:
    world.reward[lane] /= n_agents


@kernel
def _add_to_return(lane: int, world: Record) -> None:
    world.total[lane] += world.reward[lane]


@kernel
def _close_step(lane: int, world: Record) -> None:
    world.steps[lane] += 1
    over = (world.violations[lane] != 0) | (world.steps[lane] >= world.episode_steps)
    world.ended[lane] = world.playing[lane] if over else 0


@kernel
def read_lane(agents: Records, lane: int, observation: Any, rewards: Any) -> None:
    for index in range(len(agents)):
        agent = agents[index]
        rewards[index] = agent.reward[lane]
        for sensor in range(len(agent.observation)):
            observation[index, sensor] = agent.observation[sensor, lane]


@kernel
def write_lane(agents: Records, lane: int, action: Any) -> bool:
    """Hand an action to the agents, and say whether it is finite."""
    finite = True
    for index in range(len(agents)):
        agent = agents[index]
        for actuator in range(len(agent.action)):
            agent.action[actuator, lane] = action[index, actuator]
            finite &= np.isfinite(action[index, actuator])
    return finite
