"""The kernels that call Chipmunk, against pymunk's own Python interface."""

import copy
import gc
import pickle

import gymnasium as gym
import numpy as np
import pymunk
import pytest
from support import TMAZE, play

import evolvarium
from evolvarium.envs.tmaze import space
from evolvarium.envs.tmaze.task import TMaze
from evolvarium.kernels.jit import Compiled

ROBOTS = 4


@Compiled
def through_kernels(spaces, moves, results):
    own = spaces[0]
    space.reopen(own)
    for step in range(len(moves)):
        for robot in range(ROBOTS):
            move = moves[step, robot]
            space.place(own, robot, move[0] > 0, move[1], move[2])
        space.resolve_contacts(own, 4)
        for robot in range(ROBOTS):
            move, result = moves[step, robot], results[step, robot]
            if move[0] > 0:
                x, y = own.places[robot, 0], own.places[robot, 1]
                result[0], result[1] = x, y
                result[2] = space.cast(own, robot, x, y, move[3], move[4])
    space.close(own)


def through_pymunk(moves):
    world = pymunk.Space()
    world.collision_slop = world.collision_bias = 0
    world.add(*(pymunk.Poly(world.static_body, box) for box in space.wall_boxes()))
    discs = [pymunk.Circle(pymunk.Body(1, np.inf), space.RADIUS) for _ in range(ROBOTS)]
    for index, disc in enumerate(discs):
        disc.filter = pymunk.ShapeFilter(group=index + 1)
    for step in moves.tolist():
        for disc, (present, x, y, _, _) in zip(discs, step, strict=True):
            if present:
                pymunk.Body.update_position(disc.body, 0)
                disc.body.position = x, y
            if bool(present) != (disc.space is not None):
                (world.add if present else world.remove)(disc.body, disc)
        for _ in range(5):
            world.step(space.DT)
        for disc, (present, _, _, dx, dy) in zip(discs, step, strict=True):
            x, y = disc.body.position
            hit = world.segment_query_first((x, y), (x + 12 * dx, y + 12 * dy), 0, disc.filter)
            yield [x, y, 12 * hit.alpha if hit else 12] if present else [0, 0, 0]


def test_a_crowd_in_the_junction_has_pymunks_own_bits():
    rng, shape = np.random.default_rng(0), (400, ROBOTS)
    angles = rng.uniform(0, 2 * np.pi, shape)
    places = rng.uniform(-7, 7, shape), rng.uniform(25, 46, shape)
    moves = np.dstack([rng.random(shape) < 0.9, *places, np.cos(angles), np.sin(angles)])
    results = np.zeros((*shape, 3))
    through_kernels(space.blank_space().reshape(1).copy(), moves, results)
    assert results.reshape(-1, 3).tolist() == list(through_pymunk(moves))
    assert (results[..., 0] != moves[..., 0] * moves[..., 1]).mean() > 0.3


def test_compiled_rollouts_on_threads_have_the_bits_of_single_envs():
    policy, options = evolvarium.load("zoo:tmaze-reference"), {"n_agents": 3, "episode_steps": 400}
    scores = evolvarium.evaluate(policy, "tmaze", physics="pymunk", seed=0, workers=2, **options)
    infos = [
        play(gym.make(TMAZE, **options), policy, seed=seed, options=trial)
        for seed, trial in enumerate(TMaze().trials)
    ]
    assert scores.episode_fitness[0].tolist() == [info["fitness"] for info in infos]
    assert min(info["fitness"] for info in infos) > 0


@pytest.mark.parametrize("copied", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_of_envs_in_different_episodes_outlives_them(copied):
    envs = copied(gym.make_vec(TMAZE, 3, n_agents=4, episode_steps=60))
    actions = np.random.default_rng(0).normal(0, 0.2, (240, 3, 4, 1))
    envs.reset(seed=0)
    for step, action in enumerate(actions[:160]):
        envs.step(action)
        if step in (20, 135):
            envs.reset(options={"reset_mask": np.arange(3) == step % 3, "high_side": "left"})
    twin = copied(envs)
    expected = [(envs.step(action), envs.state()) for action in actions[160:]]
    del envs
    gc.collect()
    np.testing.assert_equal(
        [(twin.step(action), twin.state()) for action in actions[160:]], expected
    )


def test_spaces_are_freed_with_their_env():
    envs = gym.make_vec(TMAZE, 2)
    envs.reset()
    pointers = envs._worlds["space"]["pointer"]
    assert pointers.all()
    del envs
    assert not pointers.any()


def test_it_runs_beside_rules_in_plain_python():
    usual = evolvarium.evaluate("zoo:tmaze-reference", "tmaze", physics="pymunk", episode_steps=3)
    with evolvarium.plain_python():
        plain = evolvarium.evaluate(
            "zoo:tmaze-reference", "tmaze", physics="pymunk", episode_steps=3
        )
    assert (plain.steps[0], plain.metrics_of(0)) == (12, usual.metrics_of(0))
