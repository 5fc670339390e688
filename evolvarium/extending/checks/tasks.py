"""The checks of a task."""

import contextlib
import copy
from collections.abc import Sequence
from typing import Any

import numpy as np

from evolvarium.controllers.hormones.rule_encoding import RuleEncoding, RuleOptions
from evolvarium.core.arrays import Array
from evolvarium.core.errors import brief
from evolvarium.core.policy import Policy
from evolvarium.core.seeds import Purpose
from evolvarium.core.task import Task, World
from evolvarium.envs import episode
from evolvarium.envs.adapters.gymnasium_env import spaces
from evolvarium.envs.compiled_task import CompiledTask
from evolvarium.extending.checks.reporting import (
    STEPS,
    attempt,
    note_slow_lines,
    require,
)
from evolvarium.simulation.rollout import Simulator, run_from_python

LONGEST_EPISODE = 5000  # steps


def check_task(task: Task) -> None:
    task.check()
    if isinstance(task, CompiledTask):
        worlds, agents = task.allocate(1, task.lanes)
        note_slow_lines(task.compiled.rule(episode.advance), (worlds[0], agents[0]))
    with attempt("Reading the task's body and trials"):
        space = spaces(task.body, task.n_agents)[0]
        start = task.episodes_for(Purpose.TRAINING).starts[0]

    def played(world: Any, seed: int) -> list[Any]:
        rng = np.random.default_rng(0)
        with attempt("Resetting the world"):
            record = [world.reset(seed, start)[0]]
        while world.running and len(record) < 2 * LONGEST_EPISODE:
            with attempt("Stepping the world"):
                observation, _, _, _, info = world.step(rng.uniform(-1, 1, world.action_shape))
            rewards = info["rewards"]
            require(
                rewards.shape == (task.n_agents,),
                f"There must be one reward for each agent, not {brief(rewards)}.",
            )
            require(np.isfinite(rewards).all(), "A reward is NaN or infinite.")
            record += [rewards, observation]
        for observation in record[::2]:
            require(
                observation.shape == space.shape,
                f"An observation has shape {observation.shape}, not {space.shape}.",
            )
            require(
                observation in space,
                f"An observation lies outside its sensors' bounds: {brief(observation)}.",
            )
        return [part.tolist() for part in record]

    with _new_world(task) as world, _new_world(task) as second_world:
        first, other, again = played(world, 0), played(world, 1), played(world, 0)
        require(
            first == again and other == played(second_world, 1),
            "One seed gave two different episodes, so something leaks from one episode to the "
            "next. Set all state, and seed all noise, on reset.",
        )
        _check_scene(task, world, start)
    require(
        task.is_random or first == other, "is_random is False, but episodes depend on their seed."
    )
    encoding = RuleEncoding(task.body, RuleOptions())
    check_lanes([*encoding.decode(encoding.random(3, np.random.default_rng(0)))], task)


def _new_world(task: Task) -> contextlib.closing[World]:
    with attempt("world()"):
        return contextlib.closing(task.world())


def _check_scene(task: Task, world: World, start: Array) -> None:
    """At the start, after a step, and at the end of an episode."""
    with attempt("Drawing the scene"):
        scene, rng = task.scene(), np.random.default_rng(0)
        if scene is None and not task.traced:
            return
        world.reset(0, start)
        snapshots = [copy.deepcopy(world.snapshot())]
        for step in range(LONGEST_EPISODE):
            world.step(rng.uniform(-1, 1, world.action_shape))
            if step == 0 or not world.running:
                snapshots.append(copy.deepcopy(world.snapshot()))
            if not world.running:
                break
        frames = [scene.draw(snapshot) for snapshot in snapshots] if scene else []
    for name in task.traced:
        require(
            np.shape(snapshots[0].get(name, ())) == (task.n_agents,),
            f"`traced` names '{name}', which is no field with one number for each agent.",
        )
    for frame in frames:
        require(
            isinstance(frame, np.ndarray) and frame.dtype == np.uint8 and frame.shape[2:] == (3,),
            "The scene must draw an array of uint8 with shape (height, width, 3).",
        )
        require(frame.shape == frames[0].shape, "The scene's frames must all have one size.")
    require(
        not frames or any(np.ptp(frame, (0, 1)).any() for frame in frames), "The scene is blank."
    )


def check_lanes(policies: Sequence[Policy], task: Task) -> None:
    """With more episodes than lanes, so that each lane is used again."""
    if task.kernel is None:
        return
    task = task.replace(episode_steps=min(task.episode_steps, 10 * STEPS))
    episodes, copies = task.episodes_for(Purpose.TRAINING), 2 * task.lanes
    with Simulator() as simulator, attempt("The compiled rollout"):
        compiled = simulator.run([*policies] * copies, task, episodes)
    require(
        np.array_equal(
            compiled, [run_from_python(one, task, episodes) for one in policies] * copies
        ),
        "The task's kernel and its world() give different results. If only world() is right, "
        "make `kernel` None.",
    )
