"""Contacts and rays on pymunk: the reference engine. The rest of a step is the shared rules.

A block has one lane, and its record holds that trial's space.
"""

import weakref
from collections.abc import Callable
from typing import Any

import numpy as np

from evolvarium.core.arrays import Array, Record, Records
from evolvarium.core.task import Task, TaskKernel
from evolvarium.envs import episode
from evolvarium.envs.kernel_world import KernelWorld, Outcome
from evolvarium.envs.tmaze import rules, senses, space
from evolvarium.envs.tmaze.noise import RulesWithNoise, draw_for_next_step
from evolvarium.kernels.jit import Compiled, kernel

ALONE, IN_A_CROWD = rules.contact_passes(1), rules.contact_passes(2)


class PymunkRules(RulesWithNoise):
    def around(self, rules: TaskKernel) -> TaskKernel:
        shared = (self.rule(each).run for each in (_begin, _drive, _settle, _observe))
        return TaskKernel(*_around_pymunk(*shared), rules.report)

    def allocate(
        self, blocks: int, lanes: int, n_agents: int, shared: dict[str, Any]
    ) -> tuple[Records, Records]:
        assert lanes == 1
        mazes, robots = super().allocate(
            blocks, 1, n_agents, shared | {"space": space.blank_space()}
        )
        spaces = mazes["space"]  # a view that does not keep `mazes` alive
        weakref.finalize(mazes, _close_all.specialised(spaces), spaces).atexit = False
        return mazes, robots


class PymunkMaze(KernelWorld):
    """A copy replays the trial: a copied space would solve a crowd's contacts in another order."""

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self._beginning: tuple[np.uint64, Array] | None = None
        self._actions = bytearray()

    def entry(self, function: Compiled, *examples: Any) -> Callable[..., Any]:
        """Only compiled code can call the space."""
        return function.specialised(*examples)

    def begin(self, seed: np.uint64, start: Array, observation: Array, rewards: Array) -> None:
        self._beginning, self._actions = (seed, start), bytearray()
        super().begin(seed, start, observation, rewards)

    def advance(self, action: Array, observation: Array, rewards: Array) -> Outcome:
        outcome = KernelWorld.advance(self, action, observation, rewards)
        if outcome[-1] >= 0:  # it was not refused
            self._actions += action.data
        return outcome

    def __getstate__(self) -> dict[str, Any]:
        return {
            "task": self.task,
            "beginning": self._beginning,
            "actions": bytes(self._actions),
            "limit": self._episode_steps,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        PymunkMaze.__init__(self, state["task"])
        self.truncate_after(state["limit"])
        if state["beginning"] is not None:
            self.reset(*state["beginning"])
            for action in np.frombuffer(state["actions"], np.float32).reshape(
                -1, *self.action_shape
            ):
                self.step(action)


def _begin(views: episode.Views) -> None:
    episode.clear(views)
    rules.reset(views.task, views.world, views.agents)
    _aim(views)


def _drive(views: episode.Views) -> None:
    episode.clear_rewards(views)
    rules.drive(views.task, views.world, views.agents)


def _settle(views: episode.Views) -> Any:
    rules.after_contacts(views.world, views.stepped_agents)
    _aim(views)
    return episode.tally(views)


def _aim(views: episode.Views) -> None:
    for robot in views.agents:
        robot.rays[0] = senses.ray(views.task, robot, senses.LEFT)
        robot.rays[1] = senses.ray(views.task, robot, senses.RIGHT)


def _observe(views: episode.Views) -> None:
    senses.observe(views.task, views.agents)


def _around_pymunk(*shared: Callable[..., bool]) -> tuple[Callable[..., bool], Callable[..., bool]]:
    begin, drive, settle, observe = shared

    @kernel
    def restart(records: tuple[Record, Records]) -> bool:
        maze, robots = records
        if maze.starting[0]:
            begin(records)
            space.reopen(maze.space)
            _cast_rays(maze.space, robots)
            observe(records)
        return False

    @kernel
    def advance(records: tuple[Record, Records]) -> bool:
        maze, robots = records
        if not maze.space.pointer:  # it has never held a trial
            return False
        draw_for_next_step(maze, robots)
        drive(records)
        _resolve_contacts(maze.space, robots)
        ended = settle(records)
        _cast_rays(maze.space, robots)
        observe(records)
        return ended

    return restart, advance


@kernel
def _where(robot: Record) -> tuple[bool, float, float]:
    return robot.own_present[0] != 0, np.float64(robot.own_x[0]), np.float64(robot.own_y[0])


@kernel
def _resolve_contacts(own: Record, robots: Records) -> None:
    for index in range(len(robots)):
        space.place(own, index, *_where(robots[index]))
    space.resolve_contacts(own, IN_A_CROWD if len(robots) > 1 else ALONE)
    for index in range(len(robots)):
        if own.is_inside[index]:
            robot = robots[index]
            robot.own_x[0], robot.own_y[0] = own.places[index, 0], own.places[index, 1]


@kernel
def _cast_rays(own: Record, robots: Records) -> None:
    for index in range(len(robots)):
        space.show_to_rays(own, index, *_where(robots[index]))
    for index in range(len(robots)):
        if own.is_inside[index]:
            robot = robots[index]
            robot.own_left_ray[0] = _cast(own, index, robot.own_rays[0])
            robot.own_right_ray[0] = _cast(own, index, robot.own_rays[1])


@kernel
def _cast(own: Record, index: int, ray: Array) -> float:
    x, y = np.float64(ray[0, 0]), np.float64(ray[1, 0])
    return space.cast(own, index, x, y, np.float64(ray[2, 0]), np.float64(ray[3, 0]))


@Compiled
def _close_all(spaces: Records) -> None:
    for index in range(len(spaces)):
        space.close(spaces[index])
