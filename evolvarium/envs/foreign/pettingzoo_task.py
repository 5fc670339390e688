"""A PettingZoo parallel environment of like agents as a task."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import Field

from evolvarium.core.arrays import Array
from evolvarium.core.errors import InputError, brief
from evolvarium.core.options import Whole
from evolvarium.core.policy import Policy
from evolvarium.core.task import MOST_AGENTS, MOST_EPISODE_STEPS, Act
from evolvarium.envs.foreign.spaces import AgentSpaces
from evolvarium.envs.foreign.task import Facts, ForeignTask, ForeignWorld, as_reward


def from_pettingzoo(make_env: Callable[..., Any]) -> type["PettingZooTask"]:
    """Make a PettingZoo `ParallelEnv` a task. Its fitness is the mean of the agents' returns.

    Args:
        make_env: a function that makes the env, whose agents must all have the same spaces. It
            gets the task's `env_options`, and `render_mode` if it takes that.

    Returns:
        A task's class, as for `register("spread", from_pettingzoo(make_env))`.

    Raises:
        InputError: `make_env` is no function; and later, if its env does not suit.
    """
    if not callable(make_env):
        raise InputError(
            "from_pettingzoo takes a function that makes the env, such as "
            f"simple_spread_v4.parallel_env, not {brief(make_env)}."
        )

    class FromPettingZoo(PettingZooTask):
        """A PettingZoo environment. Its fitness is the mean of its agents' returns."""

        factory = staticmethod(make_env)

    return FromPettingZoo


class PettingZooTask(ForeignTask):
    factory: ClassVar[Callable[..., Any]]

    episode_steps: Whole = Field(10_000, ge=1, le=MOST_EPISODE_STEPS)  # most envs end sooner

    def model_post_init(self, _: Any) -> None:
        """The env decides the size of the team."""
        size = len(self.facts.agents)
        if "n_agents" in self.model_fields_set and self.n_agents != size:
            raise InputError(
                f"The env of {self.name} has {size} agents, not {self.n_agents}. If it has an "
                "argument for their number, give that in env_options."
            )
        vars(self)["n_agents"] = size

    def replace(self, /, **changes: Any) -> Self:
        return type(self)(**(self.model_dump(exclude={"n_agents"}) | changes))

    @classmethod
    def most_agents(cls) -> int:
        """There is no choice among sizes."""
        return 1

    def make(self, **options: Any) -> Any:
        return type(self).factory(**options)

    def inspect(self, env: Any) -> Facts:
        if hasattr(env, "agent_iter") or not hasattr(env, "possible_agents"):
            raise InputError(
                f"{self.name} needs a ParallelEnv with possible_agents, not {brief(env)}. "
                "Most PettingZoo modules make one with parallel_env()."
            )
        agents = tuple(env.possible_agents)
        if not 1 <= len(agents) <= MOST_AGENTS:
            raise InputError(f"{self.name} has {len(agents)} agents; the limit is {MOST_AGENTS}.")
        for space in env.observation_space, env.action_space:
            for other in agents:
                if space(other) != space(agents[0]):
                    raise InputError(
                        f"All agents run one policy, so they need the same spaces. But in "
                        f"{self.name}, {agents[0]} has {brief(space(agents[0]))}, and {other} "
                        f"{brief(space(other))}. SuperSuit's pad wrappers can make them alike."
                    )
        spaces = AgentSpaces(
            self.name, env.observation_space(agents[0]), env.action_space(agents[0])
        )
        return Facts(spaces, (type(env), type(getattr(env, "unwrapped", env))), agents)

    def own_code(self) -> tuple[Any, ...]:
        return type(self).factory, *self.facts.classes

    def world(self) -> "PettingZooWorld":
        return PettingZooWorld(self)

    def act_in_own_env(self, policy: Policy) -> Act:
        return _Driver(self.facts, policy)


def _readings(spaces: AgentSpaces, team: Sequence[Any], observations: Mapping[Any, Any]) -> Array:
    """An agent that has left, or has yet to come, senses zeros."""
    readings = np.zeros((len(team), len(spaces.body.sensors)), np.float32)
    for seat, agent in enumerate(team):
        if agent in observations:
            readings[seat] = spaces.readings(observations[agent])
    return readings


class PettingZooWorld(ForeignWorld):
    """An episode lasts while any agent does."""

    def begin(self, seed: int, start: Array) -> Array:
        self._team = self.task.facts.agents
        observations, _ = self.env.reset(seed=self.task.own_seed(seed))
        return _readings(self.spaces, self._team, observations)

    def advance(self, action: Array) -> tuple[Array, list[float], bool]:
        present = set(self.env.agents)
        observations, rewards, terminations, truncations, _ = self.env.step(
            {
                agent: self.spaces.own_action(values)
                for agent, values in zip(self._team, action, strict=True)
                if agent in present
            }
        )
        staying = {
            agent
            for agent in self.env.agents
            if not (terminations.get(agent) or truncations.get(agent))
        }
        self.truncated = not staying and any(
            is_cut and not terminations.get(agent) for agent, is_cut in truncations.items()
        )
        return (
            _readings(self.spaces, self._team, observations),
            [as_reward(rewards.get(agent, 0)) for agent in self._team],
            not (staying or self.truncated),
        )


class _Driver:
    """From a dict of observations to one of actions. Arrays pass as they do for any task."""

    def __init__(self, facts: Facts, policy: Policy) -> None:
        self._facts, self._policy = facts, policy
        self._team: Sequence[Any] = ()

    def __call__(self, observations: Any) -> Any:
        if not isinstance(observations, Mapping):
            return self._policy.act(observations)
        spaces, known = self._facts.spaces, self._facts.agents
        # In a larger team than in training, each newcomer gets a seat too.
        self._team = self._team or (*known, *(name for name in observations if name not in known))
        if strangers := observations.keys() - set(self._team):
            raise InputError(f"{brief(strangers)} joined within an episode. Call reset() first.")
        readings = _readings(spaces, self._team, observations)
        actions = spaces.own_actions(self._policy.act(readings), len(readings))
        return {
            agent: action
            for agent, action in zip(self._team, actions, strict=True)
            if agent in observations
        }
