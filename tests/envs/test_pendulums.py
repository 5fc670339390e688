import json
import math

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import solve_ivp
from scipy.stats import kstest
from support import PENDULUMS, ROOT

import evolvarium

TRACES = json.loads((ROOT / "tests/data/pendulum-traces.json").read_text())
RIGHT, LEFT, REST = [1, -1], [-1, 1], [-1, -1]


def state(env):
    return env.unwrapped.world.snapshot()


@pytest.mark.parametrize("trace", TRACES)
def test_reference_traces(trace):
    env = gym.make(PENDULUMS, n_agents=trace["n_agents"])
    assert np.array_equal(env.reset()[0], np.float32(np.divide(trace["first_sensors"], 127)))
    for step in trace["steps"]:
        observation, reward, terminated, _, info = env.step(np.array(step["levels"]) / 63.5 - 1)
        assert np.array_equal(observation, np.float32(np.divide(step["sensors"], 127)))
        assert reward == pytest.approx(step["reward"], abs=1e-9)
        assert (info["violation"], terminated) == (step["violation"], bool(step["violation"]))


@pytest.mark.parametrize(
    ("motor", "length"), [("speed", 0.5), ("acceleration", 0.5), ("speed", 0.3)]
)
def test_motion_agrees_with_scipy(motor, length):
    def rates(_, y, a):
        _, v, phi, omega = y
        friction = 0.05 * omega + 0.005 * omega * abs(omega)
        return v, a, omega, 1.5 / length * (9.81 * math.sin(phi) - a * math.cos(phi)) - friction

    env = gym.make(PENDULUMS, n_agents=1, motor=motor, pole_length=length, track_length=20)
    env.reset(options={"angles": [2.0]})
    y = [-0.4, 0, 2.0, 0]
    for step in range(200):
        level = round(40 * math.cos(step / 12))
        env.step([[max(level, 0) / 63.5 - 1, max(-level, 0) / 63.5 - 1]])
        u = level / 127
        a = np.clip(30 * (2 * u - y[1]), -7, 7) if motor == "speed" else 7 * u
        y = solve_ivp(rates, (0, 0.01), y, args=(a,), rtol=1e-11, atol=1e-12).y[:, -1]
    ours = [state(env)[name][0] for name in ("x", "v", "phi", "omega")]
    assert ours == pytest.approx([y[0], y[1], y[2] % (2 * math.pi), y[3]], abs=3e-3)


@pytest.mark.parametrize(
    ("options", "action", "violation"),
    [
        ({"n_agents": 1}, [LEFT], "wall"),
        ({}, [RIGHT, LEFT], "collision"),
        ({}, [LEFT, RIGHT], "chain"),
        ({"chain_length": 2}, [LEFT, RIGHT], "wall"),
        ({"n_agents": 1, "motor": "acceleration"}, [RIGHT], "speed"),
    ],
)
def test_violations_end_the_episode_unpaid(options, action, violation):
    env = gym.make(PENDULUMS, **options)
    env.reset()
    terminated = False
    while not terminated:
        _, reward, terminated, truncated, info = env.step(action)
    assert (info["violation"], reward, truncated) == (violation, 0, False)
    assert not info["rewards"].any()


def test_a_short_pole_that_falls_spins_too_fast():
    env = gym.make(PENDULUMS, n_agents=1, pole_length=0.1)
    env.reset(options={"angles": [0.1]})
    while not (step := env.step([REST]))[2]:
        assert abs(state(env)["omega"][0]) <= 5 * math.pi
    assert step[4]["violation"] == "spin"


def test_a_full_episode_is_truncated_and_its_fitness_is_its_return_over_4000():
    env = gym.make(PENDULUMS)
    env.reset()
    steps = [env.step([REST, REST]) for _ in range(4000)]
    assert [step[3] for step in steps] == [False] * 3999 + [True]
    assert steps[-1][4]["fitness"] == pytest.approx(sum(step[1] for step in steps) / 4000)


def test_a_long_row_repeats_the_angles_on_a_longer_track():
    env = gym.make(PENDULUMS, n_agents=64)
    observation, _ = env.reset()
    assert state(env)["x"] == pytest.approx(-0.4 + 0.2 * np.arange(64))
    assert state(env)["phi"] / math.pi == pytest.approx(np.resize([0.8, 0.9, 1, 1.1, 1.2], 64))
    assert round(observation[-1, 5] * 127) == round(observation[0, 4] * 127) == 76


def test_random_starts_follow_the_seed_and_cover_the_circle():
    env = gym.make(PENDULUMS, n_agents=5, start="random")
    angles = [(env.reset(seed=seed), state(env)["phi"])[1] for seed in [*range(200), 0]]
    assert np.array_equal(angles[0], angles[-1])
    assert np.histogram(angles, 4, (0, 2 * math.pi))[0].min() > 200


@given(st.floats(-100, 100))
def test_any_start_angle_is_wrapped(angle):
    env = gym.make(PENDULUMS, n_agents=1)
    env.reset(options={"angles": [angle]})
    phi = state(env)["phi"][0]
    assert 0 <= phi < 2 * math.pi
    assert math.cos(phi) == pytest.approx(math.cos(angle), abs=1e-9)


@pytest.mark.parametrize("angles", [[1.0], [1.0, math.nan], ["a", "b"], 3, [[1, 2]], [1, [2]]])
def test_bad_start_angles_are_refused(angles):
    with pytest.raises(evolvarium.InputError, match="2 finite numbers"):
        gym.make(PENDULUMS).reset(options={"angles": angles})


DISTURBED = {"sensor_noise": 0.02, "shove_rate": 2.0, "shove_strength": 0.3}


def recorded(policy, seed, **options):
    """An episode through gym.make: its last info, and its fields as [step, cart]."""
    env = gym.make(PENDULUMS, **options)
    observation, _ = env.reset(seed=seed)
    policy.reset()
    states = []
    while env.unwrapped.world.running:
        observation, *_, info = env.step(policy.act(observation))
        states.append(state(env))
    return info, {name: np.array([each[name] for each in states]) for name in ("phi", "omega", "v")}


class Uncompiled:
    def __init__(self, policy):
        self.reset, self.act = policy.reset, policy.act


@pytest.mark.parametrize("disturbance", [{}, DISTURBED])
def test_descriptors_agree_with_numpy_and_have_the_same_bits_everywhere(disturbance):
    policy = evolvarium.load("zoo:pendulums-2")
    options = {"n_agents": 3, "start": "random", "episode_steps": 700} | disturbance
    scores, from_python = (
        evolvarium.evaluate(each, "pendulums", seed=0, episodes=4, **options)
        for each in (policy, Uncompiled(policy))
    )
    infos, episodes = zip(*(recorded(policy, seed, **options) for seed in range(4)), strict=True)
    expected = {
        "upright": [(np.cos(each["phi"]) >= math.cos(0.2)).mean() for each in episodes],
        "spin": [abs(each["omega"]).mean() for each in episodes],
        "speed": [abs(each["v"]).mean() for each in episodes],
    }
    assert len({len(each["v"]) for each in episodes}) > 1
    assert max(expected["upright"]) > 0
    assert scores.metrics_of(0) == pytest.approx({k: np.mean(v) for k, v in expected.items()})
    assert scores.metrics_of(0) == from_python.metrics_of(0)
    assert scores.episode_fitness[0].tolist() == [info["fitness"] for info in infos]


def test_sensor_noise_is_gaussian_and_moves_nothing():
    clean, noisy = (gym.make(PENDULUMS, track_length=1.2, sensor_noise=each) for each in (0, 0.02))
    clean.reset(seed=0), noisy.reset(seed=0)
    exact, seen = (
        np.array([env.step([REST] * 2)[0] for _ in range(1000)]) for env in (clean, noisy)
    )
    errors = (seen - exact)[:, :, 4:6].reshape(-1, 4)  # the distances are far from 0 and 1
    assert kstest(errors.ravel() / 0.02, "norm").pvalue > 0.01
    assert np.corrcoef(errors.T) == pytest.approx(np.eye(4), abs=0.1)
    assert (seen.min(), state(noisy)["phi"].tolist()) == (0, state(clean)["phi"].tolist())


def test_shoves_come_at_their_rate_and_strength_whatever_the_noise():
    def jumps(**options):
        env = gym.make(PENDULUMS, shove_rate=5, shove_strength=0.3, pole_length=10, **options)
        env.reset(seed=1)
        spins = [(env.step([REST] * 2), state(env)["omega"])[1] for _ in range(2000)]
        return np.diff(spins, axis=0)

    quiet = jumps()
    shoved = abs(quiet) > 0.1
    assert abs(quiet[shoved]) == pytest.approx(0.3, abs=0.02)
    assert [(quiet > 0.1).sum(), (quiet < -0.1).sum()] == pytest.approx([100, 100], abs=30)
    assert shoved.all(axis=1).sum() < 15
    assert np.array_equal(quiet, jumps(sensor_noise=0.02))


@pytest.mark.parametrize("options", [{"sensor_noise": 0.02}, {"shove_rate": 2.0}])
def test_a_disturbed_task_is_random_from_the_papers_start(options):
    env = gym.make(PENDULUMS, **options)
    env.reset(seed=0)
    assert state(env)["phi"] / math.pi == pytest.approx([0.8, 0.9])
    assert env.unwrapped.task.is_random


def test_a_shove_strength_without_shoves_is_refused():
    with pytest.raises(evolvarium.InputError, match="without a shove_rate"):
        gym.make(PENDULUMS, shove_strength=1)


def test_angle_sensors_follow_table_2_at_and_around_the_quarters():
    quarters = np.array([whole + part for whole in range(4) for part in (0, 1e-15, 0.3, 1 - 1e-15)])
    env = gym.make(PENDULUMS, n_agents=len(quarters))
    seen = env.reset(options={"angles": quarters * math.pi / 2})[0][:, :4]
    q = state(env)["phi"] * (2 / math.pi)
    shares = np.transpose([1 - q, (q - 2) * (q < 3), (2 - q) * (q >= 1), q - 3]).clip(0, 1)
    assert seen.tobytes() == np.float32(np.floor(127 * shares + 0.5) / 127).tobytes()
