import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from plastic_reference import PlasticReference

import evolvarium
from evolvarium.controllers.networks.hand_set import HandSetDecoder
from evolvarium.envs.tmaze.task import BODY

SENSORS = ["IR", "Cam", "Reward", "End"]


def network(neurons):
    decoder = HandSetDecoder(BODY)
    return decoder.decode(decoder.parse({"neurons": neurons}))[0]


def steering(**inputs):
    return network({"out": {"slope": 3, "drives": "Out", "inputs": inputs}})


@pytest.mark.parametrize(
    ("policy", "fitness", "adaptivity"),
    [
        (steering(), 150, 0.5),
        (steering(IR=10, Cam=2), 320, 0.5),
        ("zoo:tmaze-reference", 565, 0.97),
    ],
)
def test_the_hand_set_networks_reach_their_known_scores(policy, fitness, adaptivity):
    scores = [evolvarium.evaluate(policy, "tmaze", seed=seed) for seed in range(40)]
    assert np.mean([each.fitness for each in scores]) == pytest.approx(fitness, abs=15)
    assert np.mean([each.metrics["adaptivity"] for each in scores]) == pytest.approx(
        adaptivity, abs=0.03
    )


def test_a_low_reward_turns_the_learners_weights_by_hand():
    learner = evolvarium.load("zoo:tmaze-reference")
    learner.act([[0, 0, 1, 1], [0, 0, 0.1, 1]])
    change = -4 * np.tanh(1.5 * 2.7) * np.tanh(1.5 * 2)
    weights = learner.state()["plastic weights"].values
    assert weights == pytest.approx(
        np.array([[10, 2, 2], [10 + change, 2 + change, 2 + change]]), abs=1e-5
    )
    learner.reset()
    learner.act([[0, 0, 0, 0]])
    assert learner.state()["plastic weights"].values.tolist() == [[10, 2, 2]]


def random_neurons(rng):
    names = ["out", *(f"n{index}" for index in range(rng.integers(5)))]
    neurons = {
        name: {
            "slope": rng.uniform(0.5, 2),
            "inputs": {
                source: rng.normal() for source in ["Bias", *SENSORS, *names] if rng.random() < 0.6
            },
        }
        | ({"rule": rng.uniform(-1, 1, 5).tolist()} if name != "out" and rng.random() < 0.6 else {})
        for name in names
    }
    neurons["out"]["drives"] = "Out"
    return neurons


@given(st.integers(0, 10**6))
def test_any_network_follows_the_equations(seed):
    rng = np.random.default_rng(seed)
    neurons = random_neurons(rng)
    ours, reference = network(neurons), PlasticReference(neurons, SENSORS)
    for observation in rng.random((8, 4), np.float32):
        assert ours.act([observation])[0, 0] == pytest.approx(
            reference.act(observation.tolist()), abs=1e-3
        )


def test_plastic_weights_stop_at_30():
    modulator = {"slope": 5, "inputs": {"Bias": 9}, "rule": [10, 0, 0, 0, 1]}
    policy = network({"out": {"slope": 1, "inputs": {"IR": 1, "mod": 2}}, "mod": modulator})
    for _ in range(3):
        policy.act(np.zeros((1, 4)))
    assert policy.state()["plastic weights"].values.tolist() == [[30]]


def test_a_networks_score_does_not_depend_on_its_company():
    rng = np.random.default_rng(0)
    policies = [network(random_neurons(rng)) for _ in range(60)] + [steering(IR=60, Cam=45)]
    together = evolvarium.evaluate(policies, "tmaze", n_agents=2, episode_steps=600)
    for policy, contacts in zip(policies, together.metrics["wall_contacts"], strict=True):
        alone = evolvarium.evaluate(policy, "tmaze", n_agents=2, episode_steps=600)
        assert alone.metrics["wall_contacts"][0] == contacts
    assert len(set(together.metrics["wall_contacts"])) > 10
