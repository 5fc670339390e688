import dataclasses
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evolvarium import Actuator, Body, InputError, Sensor
from evolvarium.controllers.hormones.curve_encodings import (
    DirectTableEncoding,
    DirectTableOptions,
    FourierEncoding,
    FourierOptions,
)
from evolvarium.controllers.hormones.rule_encoding import RuleEncoding, RuleOptions
from evolvarium.controllers.hormones.tables import by_hormone
from evolvarium.envs.pendulums.task import BODY as CART
from evolvarium.envs.tmaze.task import BODY as ROBOT
from evolvarium.kernels.policy import KernelPolicy

PLAIN = {"max_dose": 1, "sensor_scale": 1, "actuator_scale": 0.25}


def policy_of(hormones, rules, body=CART, **options):
    encoding = RuleEncoding(
        body, RuleOptions(hormones=len(hormones), rules=len(rules), **PLAIN | options)
    )
    return encoding.decode(encoding.parse({"hormones": hormones, "rules": rules}))[0]


def levels(policy):
    return policy.state()["hormones"].values


def next_step(genome, body, old, observation, snap):
    """Equations 3 to 9 as printed, for levels [agent, side, hormone]. `snap` rounds to a table."""

    def pair(index):
        below = math.floor(index)
        return [
            (whole, weight)
            for whole, weight in ((below, 1 - (index - below)), (below + 1, index - below))
            if weight
        ]

    def theta(x):
        return (eta - abs(x - zeta)) / eta if abs(x - zeta) < eta else 0

    rows = old.reshape(1 if body.has_neighbours else len(old), -1, old.shape[2])
    padded = np.pad(rows, ((0, 0), (1, 1), (0, 0)), "edge")
    alpha, mu, diffusion = np.transpose(genome["hormones"])
    new = (
        old
        + alpha
        - mu * old
        + diffusion * (padded[:, 2:] + padded[:, :-2] - 2 * rows).reshape(old.shape)
    )
    drives = []
    for *weights, zeta, eta, dependent, fixed, s, a, h, k in genome["rules"]:
        acting, sensing, linear, nonlinear, _ = np.divide(weights, sum(weights))
        drives.append((acting, zeta, eta, dependent, fixed, a, k))
        for agent in range(len(old)):
            for target, part in pair(h):
                for index, share in pair(s):
                    sensor = body.sensors[index]
                    x = snap((observation[agent, index] - sensor.low) / (sensor.high - sensor.low))
                    new[agent, sensor.side or 0, target] += (
                        part * share * sensing * theta(x) * (2 * x * dependent + fixed)
                    )
                for source, share in pair(k):
                    for side, own in enumerate(old[agent]):
                        x = snap(own[source])
                        dose = linear * (x * dependent + fixed) + nonlinear * (
                            x * own[target] * dependent + fixed
                        )
                        new[agent, side, target] += part * share * theta(x) * dose

    def actions(now):
        nonlocal zeta, eta
        total = np.zeros((len(now), len(body.actuators)))
        for acting, zeta, eta, dependent, fixed, a, k in drives:  # noqa: B007
            for index, part in pair(a):
                for source, share in pair(k):
                    for agent in range(len(now)):
                        x = snap(now[agent, body.actuators[index].side or 0, source])
                        total[agent, index] += (
                            part * share * acting * theta(x) * (x * dependent + fixed)
                        )
        rest = np.array([actuator.rest for actuator in body.actuators])
        return (rest + 3 * total * (1 - rest)).clip(-1, 1)

    return new.clip(0, 1), actions


@pytest.mark.parametrize("phenotype", ["tables", "rules"])
@pytest.mark.parametrize(("body", "hormones"), [(CART, 1), (CART, 3), (ROBOT, 1)])
@given(seed=st.integers(0, 10**6), n_agents=st.integers(1, 3))
def test_every_step_follows_the_papers_equations(phenotype, body, hormones, seed, n_agents):
    options = RuleOptions(
        hormones=hormones,
        rules=8,
        max_production=0.3,
        max_dose=1,
        sensor_scale=2,
        actuator_scale=3,
        phenotype=phenotype,
    )
    encoding, rng = RuleEncoding(body, options), np.random.default_rng(seed)
    genomes = encoding.random(1, rng)
    policy, genome = encoding.decode(genomes)[0], encoding.dump(genomes[0])
    snap = (
        (lambda x: math.floor(np.float32(127 * np.float32(x) + 0.5)) / 127)
        if phenotype == "tables"
        else float
    )
    old = np.zeros((n_agents, 1 + body.has_sides, hormones))
    for observation in rng.random((4, n_agents, len(body.sensors)), np.float32):
        action = policy.act(observation)
        expected, actions = next_step(genome, body, old, observation, snap)
        old = levels(policy).reshape(old.shape).astype(float)
        assert old == pytest.approx(expected, abs=1e-4)
        assert action == pytest.approx(actions(old), abs=1e-3)


def test_one_rule_worked_by_hand():
    # Each weight is 1/5. zeta = 0.4, eta = 0.5, lambda = 1, kappa = 0.5; sensor 2, actuator 0.
    rule = [1, 1, 1, 1, 1, 0.4, 0.5, 1, 0.5, 2, 0, 0, 0]
    policy = policy_of([[0.1, 0.5, 0.25]], [rule], phenotype="rules")
    action = policy.act(np.full((1, 10), 0.6))
    # theta(0) = 0.2, so L = N = 0.2 * 0.2 * 0.5 = 0.02; theta(0.6) = 0.6, so S = 0.2 * 0.6 * 1.1.
    assert levels(policy)[0] == pytest.approx([0.1 + 0.04 + 0.132, 0.1 + 0.04])
    # theta(0.272) = 0.744, so A = 0.2 * 0.744 * 0.772; the right actuator has no rule, and rests.
    assert action[0] == pytest.approx([-1 + 0.25 * 0.1148736 * 2, -1])
    policy.act(np.full((1, 10), 1.0))
    # Right side: theta(0.14) = 0.48, L = 0.096 * 0.64, N = 0.096 * 0.5196, diffusion 0.25 * 0.132.
    assert levels(policy)[0, 1] == pytest.approx(0.14 + 0.1 - 0.07 + 0.033 + 0.06144 + 0.0498816)


def test_diffusion_keeps_the_total_and_moves_one_compartment_a_step():
    policy = policy_of([[0, 0, 0.25]], [[0, 1, 0, 0, 0, 1, 0.5, 0, 0.8, 1, 0, 0, 0]])
    policy.act(np.float32([[1] * 10, [0] * 10]))
    assert levels(policy).ravel() == pytest.approx([0, 0.8, 0, 0])
    policy.act(np.zeros((2, 10)))
    assert levels(policy).ravel() == pytest.approx([0.2, 0.4, 0.2, 0])
    for _ in range(100):
        policy.act(np.zeros((2, 10)))
    assert levels(policy).ravel() == pytest.approx([0.2] * 4)


def test_an_unbounded_sensor_is_squashed():
    body = Body((Sensor("x", -math.inf, math.inf),), (Actuator("a"),))
    policy = policy_of([[0, 1, 0]], [[0, 1, 0, 0, 0, 1, 1, 0, 1, 0, 0, 0, 0]], body)
    policy.act([[-math.inf], [-3], [0], [1], [math.inf]])
    assert levels(policy).ravel() == pytest.approx([0, 0.125, 0.5, 0.75, 1], abs=0.005)


def test_hormone_noise_is_uniform_and_follows_the_seed():
    quiet = policy_of([[0.5, 1, 0]], [[0] * 13])
    noisy = KernelPolicy(dataclasses.replace(quiet.architecture, noise=0.05), quiet.parameters)
    runs = []
    for seed in (1, 1, 2):
        noisy.reset(seed)
        runs.append(
            np.array([(noisy.act(np.zeros((5, 10))), levels(noisy))[1] for _ in range(300)]) - 0.5
        )
    assert np.array_equal(runs[0], runs[1])
    assert not np.array_equal(runs[0], runs[2])
    assert [runs[0].min(), runs[0].max(), runs[0].std()] == pytest.approx(
        [-0.05, 0.05, 0.1 / 12**0.5], abs=1e-3
    )


def test_mutation_moves_one_gene_in_four_of_ten_rules():
    encoding, rng = RuleEncoding(CART, RuleOptions(hormones=2)), np.random.default_rng(0)
    parents = encoding.random(2000, rng)
    mutants = encoding.mutate(parents, rng)
    moves = abs(mutants - parents) / (encoding.high - encoding.low)
    for units in (moves[:, :6].reshape(-1, 3), moves[:, 6:].reshape(-1, 13)):
        assert np.count_nonzero(units, axis=1).max() == 1
        assert units.any(axis=1).mean() == pytest.approx(0.4, abs=0.02)
    assert 0.59 < moves.max() <= 0.6
    assert ((encoding.low <= mutants) & (mutants <= encoding.high)).all()


def test_recombination_cuts_once_between_rules():
    encoding = RuleEncoding(CART, RuleOptions())
    children = encoding.recombine(
        np.zeros((500, 393)), np.ones((500, 393)), np.random.default_rng(0)
    )
    assert (np.diff(children) >= 0).all()
    assert set(children.argmax(axis=1)) == set(range(3 + 13, 393, 13))


def curves_in(tables):
    sensing, reaction = by_hormone(tables)
    sensing = sensing[:, :, 0].transpose(1, 0, 2).reshape(10, 128)
    return np.vstack([sensing, reaction[0, :, :, 0], tables["actuating"][:, 0]])


def test_a_direct_table_is_its_genes_with_the_papers_320_mutations():
    encoding, rng = DirectTableEncoding(CART, DirectTableOptions()), np.random.default_rng(0)
    genomes = encoding.random(200, rng)
    assert curves_in(encoding.decode(genomes).parameters[0]).ravel() == pytest.approx(
        genomes[0, 3:], abs=1e-5
    )
    assert len(encoding.choose_genes(200, rng)[1]) / 200 == pytest.approx(320, rel=0.02)


@pytest.mark.parametrize(
    ("levels", "bins", "expected"), [(None, None, 8), (4, None, 4), (1000, None, 128), (4, 32, 32)]
)
def test_a_direct_table_has_a_bin_for_each_sensor_level(levels, bins, expected):
    sensors = tuple(dataclasses.replace(sensor, levels=levels) for sensor in CART.sensors)
    body = dataclasses.replace(CART, sensors=sensors)
    encoding = DirectTableEncoding(body, DirectTableOptions(bins=bins))
    genomes = encoding.random(1, np.random.default_rng(0))
    steps = genomes[0, 3:].reshape(13, expected).repeat(128 // expected, axis=1)
    assert curves_in(encoding.decode(genomes).parameters[0]) == pytest.approx(steps, abs=1e-5)


@pytest.mark.parametrize("levels", [1, 0, 2.5, True])
def test_a_sensor_has_at_least_two_levels(levels):
    with pytest.raises(InputError, match="levels of 'eye'"):
        Body((Sensor("eye", levels=levels),), (Actuator("out"),))


@pytest.mark.parametrize("falloff", [0, 1, 4])
def test_fourier_tables_follow_equation_15(falloff):
    encoding = FourierEncoding(CART, FourierOptions(falloff=falloff))
    genomes, k = encoding.random(1, np.random.default_rng(0)), np.arange(1, 25)
    genes, kx = genomes[0, 3:].reshape(13, 49), np.outer(k, np.linspace(0, 2 * np.pi, 128))
    a, b = genes[:, 1::2] / k**falloff, genes[:, 2::2] / k**falloff
    expected = genes[:, :1] / 2 + a @ np.cos(kx) + b @ np.sin(kx)
    assert curves_in(encoding.decode(genomes).parameters[0]) == pytest.approx(expected, abs=1e-5)
