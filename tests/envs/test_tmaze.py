import math

import gymnasium as gym
import numpy as np
import pytest
from support import TMAZE, play

import evolvarium
from evolvarium.core.seeds import Purpose
from evolvarium.envs.catalogue import make_task
from evolvarium.simulation.rollout import Simulator

ENGINES = ["pymunk", "compiled"]


def state(env):
    return env.unwrapped.world.snapshot()


def clearance(x, y):
    """From a centre to the nearest wall, worked out from the walls' line segments."""
    corners = np.array(
        [(8, 0), (8, 32), (32, 32), (32, 48), (-32, 48), (-32, 32), (-8, 32), (-8, 0)]
    )
    along = np.roll(corners, -1, axis=0) - corners
    share = ((((x, y) - corners) * along).sum(axis=1) / (along**2).sum(axis=1)).clip(0, 1)
    inside = (abs(x) <= 8 and 0 <= y <= 48) or (abs(x) <= 32 and 32 <= y <= 48)
    return np.hypot(*(corners + share[:, None] * along - (x, y)).T).min() if inside else -1


def steer(now, goals):
    error = np.arctan2(goals[:, 1] - now["y"], goals[:, 0] - now["x"]) - now["heading"]
    return -3 * ((error[:, None] + math.pi) % (2 * math.pi) - math.pi)


@pytest.mark.parametrize("physics", ENGINES)
@pytest.mark.parametrize("n_agents", [1, 4])
@pytest.mark.parametrize("goal", [(-50, 15), (20, -20), (9, 31), (0, 90), (0, 25)])
def test_ramming_never_gets_through(physics, n_agents, goal):
    env = gym.make(TMAZE, physics=physics, n_agents=n_agents)
    env.reset(seed=1)
    now, nearest_wall, nearest_robot = state(env), math.inf, math.inf
    for _ in range(3000):
        env.step(steer(now, np.array([goal])))
        now = state(env)
        places = np.c_[now["x"], now["y"]][now["present"] > 0]
        for index, place in enumerate(places):
            nearest_wall = min(nearest_wall, clearance(*place))
            nearest_robot = min([nearest_robot, *np.hypot(*(places[:index] - place).T)])
    assert nearest_wall > (3.699 if n_agents == 1 else 3.0)
    assert nearest_robot > 6.5


@pytest.mark.parametrize("walls", ["slide", "block"])
@pytest.mark.parametrize("seed", range(3))
def test_the_engines_agree_on_replayed_actions(walls, seed):
    envs = [gym.make(TMAZE, physics=physics, walls=walls) for physics in ENGINES]
    for env in envs:
        env.reset(seed=seed)
    for action in np.random.default_rng(seed).uniform(-0.45, 0.45, (600, 1, 1)).repeat(5, axis=0):
        reference, compiled = (env.step(action) for env in envs)
        assert compiled[0] == pytest.approx(reference[0], abs=1e-3)
        assert compiled[1] == reference[1]
        for name in ("x", "y", "heading"):
            assert state(envs[1])[name] == pytest.approx(state(envs[0])[name], abs=1e-3)
    assert reference[4]["wall_contacts"] == compiled[4]["wall_contacts"] > 100


@pytest.fixture(scope="module")
def evolved():
    from evolvarium.training.run import Training
    from evolvarium.training.settings import Settings

    training = Training(Settings.resolve("modular-age", "tmaze", population=300), Simulator())
    for _ in range(25):
        training.advance()
    return training.champion()


@pytest.mark.parametrize(
    ("n_agents", "sets", "tolerance"), [(1, 3, 0.02), (2, 4, 0.05), (4, 12, 0.05)]
)
@pytest.mark.parametrize("which", ["hand-set", "evolved"])
def test_the_engines_agree_in_mean_fitness(which, n_agents, sets, tolerance, evolved):
    policy = evolved if which == "evolved" else evolvarium.load("zoo:tmaze-reference")
    tasks = [make_task("tmaze", n_agents=n_agents, physics=physics) for physics in ENGINES]
    episodes = tasks[0].episodes_for(Purpose.TRAINING, sets=sets)
    reference, compiled = (
        Simulator().run([policy.controller], task, episodes)[..., 0].mean() for task in tasks
    )
    assert reference > 100
    assert compiled == pytest.approx(reference, rel=tolerance)


@pytest.mark.parametrize("physics", ENGINES)
def test_a_reset_after_a_crash_equals_a_fresh_env(physics):
    crashed, fresh = (gym.make(TMAZE, physics=physics, n_agents=3) for _ in range(2))
    crashed.reset(seed=9)
    for _ in range(200):
        info = crashed.step(steer(state(crashed), np.array([(9, 20)])))[4]
    assert info["wall_contacts"] > 0
    assert np.array_equal(crashed.reset(seed=3)[0], fresh.reset(seed=3)[0])
    for action in np.random.default_rng(0).uniform(-0.4, 0.4, (400, 3, 1)):
        assert np.array_equal(crashed.step(action)[0], fresh.step(action)[0])


@pytest.mark.parametrize("physics", ENGINES)
def test_driving_and_turning_worked_by_hand(physics):
    env = gym.make(TMAZE, physics=physics, wheel_noise=0)
    env.reset(seed=0)
    heading = state(env)["heading"][0]
    assert abs(heading - math.pi / 2) <= math.pi / 4
    env.step([[0.3]])
    place = pytest.approx([1.28 * math.cos(heading), 6 + 1.28 * math.sin(heading)], abs=1e-5)
    assert [state(env)["x"][0], state(env)["y"][0]] == place
    env.step([[0.31]])
    assert [state(env)["x"][0], state(env)["y"][0]] == place
    assert state(env)["heading"][0] == pytest.approx(heading - 12.8 / 5.1 * 0.1, abs=1e-5)


@pytest.mark.parametrize("physics", ENGINES)
@pytest.mark.parametrize(("angle", "ahead", "aside"), [(45, 2.3, 2.6), (18, 3.35, 1.05)])
def test_senses_match_marching_along_each_ray(physics, angle, ahead, aside):
    def response(origin, direction, others):
        distance = 0.0
        while distance < 12:
            point = origin + distance * direction
            free = min([clearance(point.real, point.imag), *(abs(others - point) - 3.7)])
            if free < 1e-5:
                return 0.61 / (max(distance - 0.3, 0) ** 2 + 0.61)
            distance += free
        return 0.0

    env = gym.make(TMAZE, physics=physics, n_agents=3, ir_noise=0, ir_angle=angle)
    policy, (observation, _) = evolvarium.load("zoo:tmaze-reference"), env.reset(seed=2)
    sightings = []
    for _ in range(150):
        observation, now = env.step(policy.act(observation))[0], state(env)
        places = now["x"].astype(float) + 1j * now["y"]
        assert not observation[now["present"] == 0].any()
        for robot in np.flatnonzero(now["present"]):
            facing = np.exp(1j * float(now["heading"][robot]))
            others = places[(now["present"] > 0) & (np.arange(3) != robot)]
            left, right = (
                response(
                    places[robot] + facing * (ahead + 1j * side * aside),
                    facing * np.exp(1j * side * math.radians(angle)),
                    others,
                )
                for side in (1, -1)
            )
            assert observation[robot, 0] == pytest.approx(left - right, abs=2e-3)
            lens = places[robot] + 3.7 * facing
            in_view = abs(48j - lens) <= 14 and abs(np.angle((48j - lens) / facing, deg=True)) <= 30
            hidden = (abs(np.linspace(lens, 48j, 500)[:, None] - others) < 3.7).any()
            assert observation[robot, 1] == (in_view and not hidden)
            sightings.append(observation[robot, 1])
    assert any(sightings)


def test_sensor_and_wheel_noise_have_the_stated_size():
    noisy, quiet = (gym.make(TMAZE, physics="compiled", ir_noise=sd) for sd in (0.003, 0))
    noisy.reset(seed=0), quiet.reset(seed=0)
    errors, headings = [], []
    for _ in range(3000):
        errors.append(noisy.step([[1]])[0][0, 0] - quiet.step([[1]])[0][0, 0])
        headings.append(state(quiet)["heading"][0])
    assert np.std(errors) == pytest.approx(0.003, rel=0.05)
    slips = -np.diff(np.unwrap(np.float64(headings))) / (12.8 / 5.1 * 0.1) - 1
    assert np.std(slips) == pytest.approx(0.1 / math.sqrt(24), rel=0.05)


@pytest.mark.parametrize("physics", ENGINES)
@pytest.mark.parametrize(("side", "sign"), [("right", 1), ("left", -1)])
def test_arrivals_pay_by_side_until_the_one_swap(physics, side, sign):
    env = gym.make(TMAZE, physics=physics)
    observation, _ = env.reset(seed=4, options={"high_side": side})
    policy, arrived, as_at_first = evolvarium.load("zoo:tmaze-reference"), False, {}
    for step in range(1, 3001):
        observation, reward, terminated, truncated, info = env.step(policy.act(observation))
        x, y = state(env)["x"][0], state(env)["y"][0]
        assert not arrived or (x, y) == (0, 6)
        arrived = abs(x) >= 22
        assert observation[0, 2:].tolist() == [np.float32(reward / 10), arrived]
        if arrived:
            as_at_first[step] = reward == (10 if x * sign > 0 else 1)
        assert (terminated, truncated) == (False, step == 3000)
    assert list(as_at_first.values()) == sorted(as_at_first.values(), reverse=True)
    assert 1250 <= min(step for step, same in as_at_first.items() if not same) <= 1810
    assert info["fitness"] == 10 * info["high_rewards"] + info["low_rewards"]


@pytest.mark.parametrize("physics", ENGINES)
def test_a_robot_that_blocks_the_start_goes_to_the_back_after_50_steps(physics):
    env = gym.make(TMAZE, physics=physics, n_agents=3)
    env.reset(seed=0)
    inside = []
    for _ in range(151):
        inside.append(np.flatnonzero(state(env)["present"]).tolist())
        env.step(np.ones((3, 1)))
    assert inside == [[0]] * 50 + [[1]] * 50 + [[2]] * 50 + [[0]]


def test_blocking_walls_stop_a_robot_that_sliding_walls_let_through():
    class Straight:
        reset = staticmethod(lambda: None)
        act = staticmethod(lambda _: [[0.0]])

    assert play(gym.make(TMAZE), Straight, seed=0)["fitness"] > 0
    assert play(gym.make(TMAZE, walls="block"), Straight, seed=0)["fitness"] == 0


def test_each_interface_has_its_default_engine():
    assert (
        gym.make(TMAZE).unwrapped.task.engine
        == evolvarium.parallel_env("tmaze").task.engine
        == "pymunk"
    )
    assert gym.make_vec(TMAZE).task.engine == "pymunk"
    assert evolvarium.evaluate("zoo:tmaze-reference", "tmaze").engine == "compiled"
    run = evolvarium.train("age", "tmaze", generations=1, population=4, episode_steps=20)
    assert (run.settings.task.engine, run.engine) == ("compiled", "pymunk")


@pytest.mark.parametrize("seeds", [[0], [5] * 64, [1, 2, 3, 4] * 17])
def test_a_trials_noise_does_not_depend_on_its_company(seeds):
    options = {"n_agents": 2, "physics": "compiled", "episode_steps": 75}
    together, apart = (
        gym.make_vec(TMAZE, len(seeds), vectorization_mode=mode, **options)
        for mode in ("vector_entry_point", "sync")
    )
    assert np.array_equal(together.reset(seed=seeds)[0], apart.reset(seed=seeds)[0])
    last = np.arange(len(seeds)) == min(len(seeds), 64) - 1
    actions = np.random.default_rng(0).uniform(-0.35, 0.35, (100, len(seeds), 2, 1))
    for step, action in enumerate(actions.astype(np.float32)):
        assert np.array_equal(together.step(action)[0], apart.step(action)[0])
        if step == 40:
            for envs in (together, apart):
                envs.reset(seed=seeds, options={"reset_mask": last})
