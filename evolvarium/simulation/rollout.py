"""Running episodes: compiled where task and policy both offer kernels, else from Python."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, Self

import numpy as np

from evolvarium.core.arrays import Array, Records
from evolvarium.core.errors import InputError, brief
from evolvarium.core.policy import Policy
from evolvarium.core.task import Episodes, Task, TaskKernel
from evolvarium.envs.episode import FIRST_COUNTER, FITNESS, STEPS, open_episode
from evolvarium.kernels.jit import Compiled, kernel
from evolvarium.kernels.policy import (
    Architecture,
    KernelPolicy,
    PolicyBatch,
    PolicyKernel,
    reset_with_seed,
    stacked,
)
from evolvarium.kernels.simd import align_stack
from evolvarium.simulation.python_rollout import run_from_python
from evolvarium.simulation.python_workers import PythonWorkers

MOST_WORKERS = 1024


def worker_count(workers: int | None) -> int:
    """None means all the cores that this process may use."""
    if workers is None:
        cores = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else ()
        return len(cores) or os.cpu_count() or 1
    if not isinstance(workers, int | np.integer) or not 1 <= workers <= MOST_WORKERS:
        raise InputError(f"workers must be from 1 to {MOST_WORKERS}, not {brief(workers)}.")
    return int(workers)


class Simulator:
    """Runs every policy on every episode. Threads share compiled rollouts, and processes others."""

    def __init__(self, workers: int | None = 1) -> None:
        self._workers = worker_count(workers)
        self._threads = ThreadPoolExecutor(self._workers)
        self._python = PythonWorkers(self._workers)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._threads.shutdown()
        self._python.close()

    @property
    def on_cpu(self) -> "Simulator":
        return self

    def run(self, policies: Sequence[Policy], task: Task, episodes: Episodes) -> Array:
        if isinstance(policies, PolicyBatch):
            return self.run_rows(policies, np.arange(len(policies)), task, episodes)
        outcomes = blank_outcomes(policies, task, episodes)
        batches: dict[Architecture, dict[int, KernelPolicy]] = {}
        others: dict[int, Policy] = {}
        for index, policy in enumerate(policies):
            if isinstance(policy, KernelPolicy) and (task.kernel or task.library_kernel):
                batches.setdefault(policy.architecture, {})[index] = policy
            else:
                if isinstance(policy, KernelPolicy):
                    check_fit(policy.architecture, task)
                others[index] = policy
        if others:
            played = self.on_cpu._python.run(list(others.values()), task, episodes)
            outcomes[list(others)] = np.reshape(played, (-1, *outcomes.shape[1:]))
        for batch in batches.values():
            outcomes[list(batch)] = self.run(stacked(list(batch.values())), task, episodes)
        return outcomes

    def run_rows(self, batch: PolicyBatch, rows: Array, task: Task, episodes: Episodes) -> Array:
        """Some of a batch's policies. They are run where they lie, since a row can be large."""
        if not (task.kernel or task.library_kernel):
            return self.run([batch[row] for row in rows], task, episodes)
        check_fit(batch.architecture, task)
        outcomes = blank_outcomes(batch, task, episodes)
        order = batch.architecture.running_order(batch.parameters)
        is_wanted = np.bincount(rows, minlength=len(batch)) > 0
        simulator = self if task.kernel else self.on_cpu
        simulator.play(batch, order[is_wanted[order]], task, episodes, outcomes)
        for row, episode in np.argwhere(np.isnan(outcomes[..., FITNESS])):
            seed, step = int(episodes.seeds[episode]), int(outcomes[row, episode, STEPS])
            alone = Episodes(episodes.seeds[[episode]], episodes.starts[[episode]])
            run_from_python(batch[int(row)], task, alone)  # which says what was not finite
            raise task.not_finite("an infinite return", seed, step)
        outcomes[..., FITNESS] /= task.fitness_scale
        return outcomes[rows]

    def play(
        self, batch: PolicyBatch, rows: Array, task: Task, episodes: Episodes, outcomes: Array
    ) -> None:
        """Run these rows in this order, and fill in their outcomes, with returns for fitness."""
        architecture, parameters = batch.architecture, np.ascontiguousarray(batch.parameters)
        rollout = _compiled_rollout(task.kernel or task.library_kernel, architecture.kernel)
        per_policy = len(episodes.seeds)
        jobs = rows[:, None] * per_policy + np.arange(per_policy)

        def run_share(share: Array) -> None:
            worlds, agents = task.allocate(1, task.lanes)
            memory = architecture.allocate(parameters, task.n_agents, task.lanes)
            rollout(worlds, agents, parameters, memory, share.flatten(), *episodes, outcomes)

        threads = max(min(self._workers, jobs.size // task.lanes), 1)
        if len(jobs) < threads:
            jobs = jobs.ravel()
        others = [self._threads.submit(run_share, jobs[at::threads]) for at in range(1, threads)]
        run_share(jobs[::threads])
        for other in others:
            other.result()


def check_fit(architecture: Architecture, task: Task) -> None:
    body = architecture.body
    if body != task.body:
        raise InputError(
            f"This policy was made for another body ({len(body.sensors)} sensors, "
            f"{len(body.actuators)} actuators) than that of the task '{task.name}'."
        )


def reset_policy(policy: Policy, task: Task, seed: int) -> None:
    if isinstance(policy, KernelPolicy):
        check_fit(policy.architecture, task)
    reset_with_seed(policy, seed)


def blank_outcomes(policies: Sequence[Policy], task: Task, episodes: Episodes) -> Array:
    return np.zeros((len(policies), len(episodes.seeds), FIRST_COUNTER + len(task.tallies)))


@cache
def fused_rollout(task: TaskKernel, policy: PolicyKernel) -> Callable[..., None]:
    restart, advance, report = task
    begin, act, end = policy

    def rollout(
        worlds: Records,
        teams: Records,
        parameters: Records,
        memory: Any,
        jobs: Array,
        seeds: Array,
        starts: Array,
        outcomes: Array,
    ) -> None:
        """Play each job, a (policy, episode) pair, refilling a lane as soon as its episode ends."""
        world, agents = worlds[0], teams[0]
        align_stack(world)
        started = finished = 0
        while finished < len(jobs):
            for lane in range(len(world.lanes)):
                if not world.playing[lane] and started < len(jobs):
                    world.job[lane] = jobs[started]
                    row, episode = divmod(jobs[started], len(seeds))
                    open_episode(world, agents, lane, seeds[episode], starts[episode])
                    begin(parameters, memory, lane, row, seeds[episode])
                    started += 1
            restart((world, agents))
            while True:
                act(parameters, memory, agents)
                if advance((world, agents)):
                    break
            report((world, agents))
            for lane in range(len(world.lanes)):
                if world.ended[lane]:
                    row, episode = divmod(world.job[lane], len(seeds))
                    for place in range(len(world.outcome)):
                        outcomes[row, episode, place] = world.outcome[place, lane]
                    world.playing[lane] = 0
                    end(memory, lane)
                    finished += 1

    return kernel(rollout)


@cache
def _compiled_rollout(task: TaskKernel, policy: PolicyKernel) -> Compiled:
    return Compiled(fused_rollout(task, policy))
