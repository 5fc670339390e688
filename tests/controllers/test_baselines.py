import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from support import PENDULUMS

import evolvarium
from evolvarium.controllers.networks.weight_encodings import WeightEncoding, WeightOptions
from evolvarium.envs.catalogue import make_task
from evolvarium.envs.pendulums.task import BODY
from evolvarium.methods.classical import read_angle
from evolvarium.training.settings import Settings


def test_the_perceptron_matches_numpy():
    encoding, rng = (
        WeightEncoding(BODY, WeightOptions(layers=(4,), max_weight=1)),
        np.random.default_rng(0),
    )
    genomes, x = encoding.random(1, rng), rng.random((3, 10), np.float32)
    first, second = genomes[0, :44].reshape(11, 4), genomes[0, 44:].reshape(5, 2)
    expected = np.tanh(np.tanh(x @ first[1:] + first[0]) @ second[1:] + second[0])
    assert encoding.decode(genomes)[0].act(x) == pytest.approx(expected, abs=1e-5)


@given(st.floats(-np.pi, np.pi) | st.sampled_from([np.pi / 2 - 1e-3, np.pi, -np.pi / 2 + 1e-3]))
def test_the_classical_controller_reads_any_angle_from_its_sensors(angle):
    observation, _ = gym.make(PENDULUMS, n_agents=1).reset(options={"angles": [angle]})
    assert abs(np.exp(1j * read_angle(observation[0], angle + 0.15)) - np.exp(1j * angle)) < 0.01


@pytest.mark.parametrize(
    "options", [{"n_agents": 1}, {"n_agents": 2}, {"n_agents": 1, "motor": "acceleration"}]
)
def test_the_classical_controller_swings_up_and_balances(options):
    assert evolvarium.train("classical", "pendulums", **options).fitness >= 0.95


def test_the_classical_controller_refuses_other_tasks():
    with pytest.raises(evolvarium.InputError, match="only the pendulums"):
        evolvarium.train("classical", "tmaze")


def random_experts(task, **options):
    encoding = Settings.resolve("cma-experts", task, **options).method.decoder(make_task(task))
    return encoding, encoding.random(5, np.random.default_rng(0)) / 30


@pytest.mark.parametrize("task", ["pendulums", "tmaze"])
def test_gated_experts_match_numpy(task):
    encoding, genomes = random_experts(task)
    sensors = encoding.body.sensors
    seen = np.random.default_rng(1).random((3, len(sensors)), np.float32)
    inputs = np.c_[np.ones(3), seen / [sensor.high - sensor.low for sensor in sensors]]
    rest = np.array([actuator.rest for actuator in encoding.body.actuators])
    for policy in encoding.decode(genomes):
        sums = np.einsum("eoi,ai->aeo", policy.parameters.reshape(3, -1, 1 + len(sensors)), inputs)
        drive = (expit(sums[..., :1]) * sums[..., 1:]).sum(axis=1)
        expected = np.clip(rest + drive * (1 - rest), -1, 1)
        assert policy.act(seen) == pytest.approx(expected, abs=1e-5)


def test_mirrored_experts_without_bias_act_in_a_mirrored_world_as_their_mirror_image():
    encoding, genomes = random_experts("pendulums", max_bias=1e-12)
    assert genomes.shape[1] == 3 * (5 + 5 + 3)
    assert random_experts("pendulums", mirrored=False)[1].shape[1] == 3 * 3 * 11
    for policy in encoding.decode(genomes):
        envs = [gym.make(PENDULUMS, n_agents=1, track_length=100) for _ in range(2)]
        left, right = (
            env.reset(options={"angles": [angle]})[0]
            for env, angle in zip(envs, (2.0, -2.0), strict=True)
        )
        for _ in range(40):
            action = policy.act(left)
            assert policy.act(right) == pytest.approx(action[:, ::-1], abs=1e-5)
            left, right = envs[0].step(action)[0], envs[1].step(action[:, ::-1])[0]


@pytest.mark.parametrize("carts", [1, 3])
def test_the_neighbour_perceptron_matches_numpy(carts):
    goal = evolvarium.objective("neighbour-mlp", "pendulums", neurons=3, period=2, max_weight=1)
    rng = np.random.default_rng(0)
    genes = rng.uniform(-1, 1, goal.size)
    policy = goal.policy(genes)
    first, second, last = np.split(genes, [3 * 45, 3 * 45 + 3 * 4])
    drive, row = np.zeros((carts, 2)), np.zeros((carts + 2, 11))
    policy.reset()
    for step in range(9):
        seen = np.float32(rng.random((carts, 10)) * (rng.random((carts, 10)) < 0.5))
        if step % 2:
            values = np.c_[seen, (seen > 0) * (1 - seen), drive, row[:-2], row[2:]]
            for weights in first, second:
                values = np.tanh(np.c_[values, np.ones(carts)] @ weights.reshape(3, -1).T)
            change = np.c_[values, np.ones(carts)] @ last.reshape(2, 4).T
            drive = (drive + 0.14 * change.clip(-1, 1)).clip(-1, 1)
        row[1:-1] = np.c_[seen, np.ones(carts)]
        assert policy.act(seen) == pytest.approx((2 * drive - 1).clip(-1, 1), abs=1e-5)


@pytest.mark.parametrize(
    ("mirrors", "message"), [("bz-", "Unknown mirror image 'z'"), ("cc-", "two mirror images")]
)
def test_mirror_images_come_in_pairs(mirrors, message):
    sensors = tuple(
        evolvarium.Sensor(name, mirror=mirror.strip("-") or None)
        for name, mirror in zip("abc", mirrors, strict=True)
    )
    with pytest.raises(evolvarium.InputError, match=message):
        evolvarium.Body(sensors, (evolvarium.Actuator("out"),))
