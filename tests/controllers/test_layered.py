import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy.special import expit

from evolvarium.controllers.networks.layered import LayeredNetwork
from evolvarium.core.seeds import Purpose
from evolvarium.envs.catalogue import make_task
from evolvarium.envs.pendulums.task import BODY
from evolvarium.kernels.policy import PolicyBatch
from evolvarium.simulation.rollout import Simulator, run_from_python

FUNCTIONS = {"tanh": np.tanh, "relu": lambda x: x.clip(0), "clip": lambda x: x.clip(-1, 1)}
NETWORKS = st.builds(
    LayeredNetwork,
    st.just(BODY),
    layers=st.lists(st.integers(1, 20), max_size=3).map(tuple),
    hidden=st.sampled_from(list(FUNCTIONS)),
    output=st.sampled_from(["tanh", "clip"]),
    lstm=st.integers(0, 5),
)


def random_batch(network, count):
    rows = np.random.default_rng(0).normal(0, 0.4, (count, network.size))
    return PolicyBatch(network, rows.astype(np.float32))


@settings(max_examples=25)
@given(NETWORKS, st.integers(1, 3))
def test_any_layers_act_and_show_what_numpy_computes(network, n_agents):
    policy = random_batch(network, 1)[0]
    shapes = [(2, 10), (11 + network.lstm, 4 * network.lstm)]
    widths = [network.lstm or 10, *network.layers, 2]
    shapes += zip(np.add(widths[:-1], 1), widths[1:], strict=True)
    pieces = np.split(policy.parameters[0], np.cumsum(np.prod(shapes, axis=1))[:-1])
    (shift, scale), gates, *matrices = map(np.reshape, pieces, shapes)
    cells = output = np.zeros((n_agents, network.lstm))
    for observation in np.random.default_rng(1).random((3, n_agents, 10)):
        units = (observation - shift) * scale
        if network.lstm:
            admit, keep, new, show = np.hsplit(gates[0] + np.c_[units, output] @ gates[1:], 4)
            cells = expit(keep) * cells + expit(admit) * np.tanh(new)
            units = output = expit(show) * np.tanh(cells)
        for matrix in matrices:
            activation = network.output if matrix is matrices[-1] else network.hidden
            units = FUNCTIONS[activation](matrix[0] + units @ matrix[1:])
        assert policy.act(observation) == pytest.approx(units, abs=1e-4)
        assert policy.state()["actions"].values == pytest.approx(units, abs=1e-4)
        if network.lstm:
            assert policy.state()["memory"].values == pytest.approx(output, abs=1e-4)


@settings(max_examples=15)
@given(NETWORKS, st.integers(1, 5))
@example(LayeredNetwork(BODY, (16, 8, 19), lstm=3), 3)
def test_lanes_that_are_filled_again_give_the_bits_of_one_lane(network, n_agents):
    task = make_task("pendulums", n_agents=n_agents, episode_steps=25)
    batch, episodes = random_batch(network, task.lanes + 3), task.episodes_for(Purpose.TRAINING)
    alone = [run_from_python(policy, task, episodes) for policy in batch]
    assert np.array_equal(Simulator().run(batch, task, episodes), alone)
