import dataclasses

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evolvarium
from evolvarium import analysis
from evolvarium.training.settings import Settings

X = np.linspace(0, 1, 128)
ROUND_SCALES = {"sensor_scale": 4, "actuator_scale": 0.5, "max_production": 1, "max_diffusion": 1}


def with_rules(rules, hormones=((0, 0, 0),), task="pendulums", **options):
    """Rules are rows of the five weights, zeta, eta, lambda, kappa, s, a, h and k."""
    options = ROUND_SCALES | options
    settings = Settings.resolve("ahhs", task, rules=len(rules), hormones=len(hormones), **options)
    return evolvarium.TrainedPolicy(settings, {"hormones": hormones, "rules": rules})


def random_controller(seed, method="ahhs", task="pendulums", **options):
    settings = Settings.resolve(method, task, episode_steps=40, **options)
    encoding = settings.method.decoder(settings.task)
    genome = encoding.random(1, np.random.default_rng(seed))[0]
    return evolvarium.TrainedPolicy(settings, encoding.dump(genome))


@pytest.mark.parametrize("phenotype", ["tables", "rules"])
def test_mappings_are_the_papers_equations(phenotype):
    rules = [
        [1, 1, 1, 1, 0, 0.4, 0.2, 1, -0.2, 3, 1, 0, 0],
        [0, 0, 1, 0, 0, 0.9, 1, 0, 1, 0, 0, 0, 0],
    ]
    curves = analysis.mappings(with_rules(rules, phenotype=phenotype))
    tent, wide = np.maximum(1 - abs(X - 0.4) / 0.2, 0), 1 - abs(X - 0.9)
    assert curves.sensing[3, 0] == pytest.approx(tent * (4 * X - 0.2) / 4, abs=1e-6)
    assert not np.delete(curves.sensing, 3, axis=0).any()
    parts = np.array([tent * (X - 0.4) / 4, wide])
    assert curves.rules[:, 0, 0] == pytest.approx(parts, abs=1e-6)
    assert curves.offset[0, 0] == pytest.approx(parts.sum(axis=0), abs=1e-6)
    assert curves.slope[0, 0] == pytest.approx(tent * X / 4, abs=1e-6)
    assert curves.actuating[1, 0] == pytest.approx(0.5 * tent * (X - 0.2) / 4, abs=1e-6)


@given(st.integers(0, 10**6), st.sampled_from([("ahhs", 1), ("ahhs", 3), ("fourier", 1)]))
def test_the_mappings_predict_each_step_of_the_running_controller(seed, kind):
    policy = random_controller(seed, kind[0], hormones=kind[1], max_diffusion=0)
    curves, episode = analysis.mappings(policy), analysis.trace(policy)
    levels = episode.inner.values.reshape(len(episode.rewards), 2, 2, -1)
    doses = curves.sensor_doses(episode.sensors.values)
    expected = (levels[:-1] + curves.change(levels[:-1]) + doses[1:]).clip(0, 1)
    assert levels[1:] == pytest.approx(expected, abs=1e-5)


def test_a_decaying_hormone_settles_at_its_dose_over_its_decay():
    idle = [[0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0]]
    doses, levels = analysis.bifurcation(with_rules(idle, [(0.1, 0.5, 0)]))
    assert levels[:, -1] == pytest.approx(((doses + 0.1) / 0.5).clip(0, 1), abs=1e-6)


def test_strong_negative_feedback_has_period_two():
    feedback = [[0, 0, 1, 0, 0, 1, 0.5, -2, 0, 0, 0, 0, 0]]
    (levels,) = analysis.bifurcation(with_rules(feedback), doses=[1]).levels
    assert sorted(levels[-2:]) == [0, 1]


def test_the_vector_field_of_decay_and_diffusion():
    policy = with_rules(
        [[0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0]], [(0, 0.5, 0.25)], episode_steps=9
    )
    field = analysis.vector_field(policy, analysis.trace(policy))
    left, right = np.moveaxis(field.points, -1, 0)
    assert field.changes[..., 0] == pytest.approx(-0.5 * left + 0.25 * (right - left))
    assert (field.axes, field.trajectory.shape) == (["H0 left", "H0 right"], (9, 2))


def test_a_runs_earlier_champions_come_from_making_it_again(champion):
    found = analysis.mappings_over_generations(champion, count=3)
    assert list(found) == [0, 9, 39]
    early = evolvarium.train("ahhs", "pendulums", generations=10).champion
    assert np.array_equal(found[9].offset, analysis.mappings(early).offset)
    other_seed = dataclasses.replace(champion.settings, seed=1)
    with pytest.raises(analysis.NotApplicableError, match="do not lead"):
        analysis.mappings_over_generations(evolvarium.TrainedPolicy(other_seed, champion.genome))
    with pytest.raises(analysis.NotApplicableError, match="take long"):
        analysis.mappings_over_generations(champion, most_steps=1000)
