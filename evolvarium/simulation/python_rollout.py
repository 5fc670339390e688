"""Episodes that are stepped from Python, where a task or a policy has no kernel."""

import contextlib
import itertools
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from functools import partial

from evolvarium.core.arrays import Array
from evolvarium.core.policy import Policy
from evolvarium.core.task import Episodes, Task, World
from evolvarium.kernels.policy import KernelPolicy, reset_with_seed

Outcome = list[float]


def run_from_python(policy: Policy, task: Task, episodes: Episodes) -> list[Outcome]:
    return list(played([policy], task, episodes, range(len(episodes.seeds))))


def played(
    policies: Sequence[Policy] | Mapping[int, Policy],
    task: Task,
    episodes: Episodes,
    jobs: Iterable[int],
) -> Generator[Outcome, None, None]:
    """Job `policy * len(seeds) + episode`. Each policy gets a world of its own."""
    count = len(episodes.seeds)
    for index, own in itertools.groupby(jobs, lambda job: job // count):
        policy = policies[index]
        policy = _Player(policy) if isinstance(policy, KernelPolicy) else policy
        with contextlib.closing(task.world()) as world:
            for job in own:
                yield _play(
                    policy, world, int(episodes.seeds[job % count]), episodes.starts[job % count]
                )


def _play(policy: Policy, world: World, seed: int, start: Array) -> Outcome:
    reset_with_seed(policy, seed)
    if isinstance(policy, _Player):
        return world.episode_outcome_in_place(policy, seed, start)
    return world.episode_outcome(policy.act, seed, start)


class _Player(KernelPolicy):
    """A policy's double, so that its owner does not find it at the end of our last episode."""

    def __init__(self, policy: KernelPolicy) -> None:
        super().__init__(policy.architecture, policy.parameters, policy._is_plain)

    def act_in_place(self, observation: Array) -> tuple[Array, Callable[[], bool]]:
        action = self.act(observation)
        assert self._act is not None
        state = self.parameters, self._memory, self._agents, False, self._seed
        return action, partial(self._act, *state, observation, action)
