"""The bookkeeping of episodes in lanes, around any task's own rules."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from evolvarium.core.arrays import Array, Fields, Record, Records
from evolvarium.kernels.jit import kernel
from evolvarium.kernels.maths import ONE, clip
from evolvarium.kernels.noise import Bits
from evolvarium.kernels.rules.parts import STREAM, open_stream

FITNESS, STEPS, FIRST_COUNTER = range(3)  # the places in an episode's outcome
SPARE = 1  # at the end of a record's `start`, since no field may be empty
RANDOM_STREAM = 1 << 31  # far from the draws that rules number themselves

EPISODE: Fields = STREAM | {
    "seed": np.uint64,
    "steps": np.int32,
    "episode_steps": np.int32,
    "reward": np.float64,  # the team's, in the last step
    "total": np.float64,
    "endings": np.int32,  # a bit for each of the task's `violations`, then one for a plain end
    "starting": np.int32,
    "playing": np.int32,
    "job": np.int64,  # which episode of which policy, in a rollout
    "ended": np.int32,  # in the last step
}


class Views(NamedTuple):
    """What the rules below are given. A task's own rules may change less than `ledger` can."""

    task: Any
    ledger: Any
    team: Any
    world: Any
    agents: Any
    stepped_world: Any  # it can end the episode
    stepped_agents: Any  # they can be rewarded


def with_views(function: Callable[[Views], Any]) -> Callable[..., Any]:
    return lambda *views: function(Views(*views))


def clear(views: Views) -> None:
    ledger = views.ledger
    ledger.steps = ledger.endings = ledger.ended = ledger.starting = 0
    ledger.reward = ledger.total = 0
    open_stream(views.world, ledger.seed, RANDOM_STREAM)
    for name in ledger.own:
        setattr(views.world, name, 0)
    for agent in views.team:
        for name in agent.all:
            setattr(agent, name, 0)


def restart(views: Views) -> None:
    if views.ledger.starting:
        clear(views)
        views.task.reset(views.world, views.agents)
        returned = views.task.sense(views.world, views.agents)
        assert returned is None, "sense() must return nothing. Set agent.observation instead."
        stop_at_nan(views)


def stop_at_nan(views: Views) -> None:
    """A NaN spoils the return and ends the episode, so that the outcome shows its step."""
    ledger = views.ledger
    if ledger.may_give_nan:
        is_sound = abs(ledger.total) < np.inf
        for agent in views.team:
            for value in agent.observation:
                is_sound &= value == value
        if not is_sound:
            ledger.total, ledger.ended = np.nan, ledger.playing


def clear_rewards(views: Views) -> None:
    for agent in views.team:
        agent.reward = 0


def tally(views: Views) -> Any:
    """After a step: the team's reward, the return, and whether the episode has ended."""
    ledger, team = views.ledger, views.team
    ledger.reward = team[0].reward
    if len(team) > 1:
        ledger.reward = sum((agent.reward for agent in team[1:]), ledger.reward) / len(team)
    ledger.total += ledger.reward
    ledger.steps += 1
    is_over = (ledger.endings != 0) | (ledger.steps >= ledger.episode_steps)
    ledger.ended = ledger.playing if is_over else 0
    return ledger.ended


def advance(views: Views) -> Any:
    clear_rewards(views)
    returned = views.task.step(views.stepped_world, views.stepped_agents)
    assert returned is None, "step() must return nothing. Set agent.reward, or call world.end()."
    tally(views)
    views.task.sense(views.world, views.agents)
    stop_at_nan(views)
    return views.ledger.ended


def report(views: Views) -> None:
    ledger = views.ledger
    ledger.outcome[FITNESS], ledger.outcome[STEPS] = ledger.total, ledger.steps
    place = FIRST_COUNTER
    for name in ledger.tallies:
        ledger.outcome[place] = getattr(views.world, name)
        place += 1


def end(world: Any, violation: str | None = None) -> None:
    assert violation in world._reasons, "end() takes one of the task's `violations`, or nothing."
    world._endings |= 1 << world._reasons.index(violation)


def has_ended(world: Any) -> Any:
    return world._endings != 0


@cache
def violation_names(violations: tuple[str, ...]) -> tuple[str | None, ...]:
    """For each pattern of endings, the gravest violation in it."""
    reasons, patterns = (*violations, None), range(1, 2 << len(violations))
    return (None, *(reasons[(bits & -bits).bit_length() - 1] for bits in patterns))


@kernel
def open_episode(world: Record, agents: Records, lane: int, seed: Bits, start: Array) -> None:
    """Mark a lane for the next `restart`. `start` holds the world's numbers, then each agent's."""
    world.seed[lane] = seed
    world.starting[lane] = world.playing[lane] = 1
    of_world, of_each = len(world.start) - SPARE, len(agents[0].start) - SPARE
    for place in range(of_world):
        world.start[place, lane] = start[place]
    for index in range(len(agents)):
        for place in range(of_each):
            agents[index].start[place, lane] = start[of_world + index * of_each + place]


@kernel
def read_lane(agents: Records, lane: int, observation: Any, rewards: Any) -> None:
    for index in range(len(agents)):
        agent = agents[index]
        rewards[index] = agent.reward[lane]
        for sensor in range(len(agent.observation)):
            observation[index, sensor] = agent.observation[sensor, lane]


@kernel
def write_lane(agents: Records, lane: int, action: Any) -> bool:
    """Hand an action to the agents, clipped, and say whether it is finite."""
    finite = True
    for index in range(len(agents)):
        agent = agents[index]
        for actuator in range(len(agent.action)):
            agent.action[actuator, lane] = clip(action[index, actuator], -ONE, ONE)
            finite &= np.isfinite(action[index, actuator])
    return finite
