import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import PENDULUMS

import evolvarium
from evolvarium.controllers.classical import read_angle
from evolvarium.controllers.networks.weight_encodings import WeightEncoding, WeightOptions
from evolvarium.envs.pendulums.task import BODY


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
    assert abs(np.exp(1j * read_angle(observation.T, 0, angle + 0.15)) - np.exp(1j * angle)) < 0.01


@pytest.mark.parametrize(
    "options", [{"n_agents": 1}, {"n_agents": 2}, {"n_agents": 1, "motor": "acceleration"}]
)
def test_the_classical_controller_swings_up_and_balances(options):
    assert evolvarium.train("classical", "pendulums", **options).fitness >= 0.95


def test_the_classical_controller_refuses_other_tasks():
    with pytest.raises(evolvarium.InputError, match="only the pendulums"):
        evolvarium.train("classical", "tmaze")
