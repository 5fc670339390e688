import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from support import PENDULUMS, play

import evolvarium
from evolvarium import analysis
from evolvarium.analysis.mutation import MutationEffects
from evolvarium.analysis.traces import Series
from evolvarium.training.settings import Settings

LEARNER = "zoo:tmaze-reference"


def test_a_trace_is_the_episode_that_evaluate_scores(champion):
    episode, scores = analysis.trace(champion), evolvarium.evaluate(champion)
    assert (episode.fitness, len(episode.rewards)) == (scores.fitness[0], scores.steps[0])
    assert episode.world["phi"][0] == pytest.approx([0.8 * np.pi, 0.9 * np.pi])
    heights = abs(episode.world["phi"][1:] - np.pi).mean(axis=1) / np.pi
    assert heights == pytest.approx(episode.rewards[:-1])


def test_correlations_match_scipy(champion):
    episode = analysis.trace(champion)
    found = analysis.sensor_correlations(episode)
    hormones, sensors = (np.diff(each.values, axis=0) for each in (episode.inner, episode.sensors))
    for (hormone, sensor), r in np.ndenumerate(found.r):
        first, second = hormones[..., hormone].ravel(), sensors[..., sensor].ravel()
        expected = stats.pearsonr(first, second).statistic if first.any() and second.any() else 0
        assert r == pytest.approx(expected, abs=1e-4)


def test_a_networks_own_copies_of_the_sensors_are_not_correlated():
    assert analysis.sensor_correlations(analysis.trace(LEARNER)).labels == ["mod 0", "out 1"]


@given(st.integers(2, 30), st.integers(0, 100), st.booleans())
def test_periods_are_found_in_waves_and_in_spikes(period, phase, is_spiky):
    steps = np.arange(360) + phase
    wave = steps % period == 0 if is_spiky else 0.5 + 0.4 * np.cos(2 * np.pi * steps / period)
    series = Series(np.stack([wave, steps / 500, 0 * steps], axis=1)[:, None], list("abc"))
    found = analysis.oscillation_periods(series)[:, 0]
    assert found[:, 0] == pytest.approx(period, abs=period // 20)
    assert np.isnan(found[:, 1:]).all()


@pytest.mark.parametrize("carts", [1, 3])
def test_the_angle_map_agrees_with_gymnasium(champion, carts):
    found = analysis.start_angle_map(champion, angles=4, n_agents=carts)
    env = gym.make(PENDULUMS, n_agents=carts)
    for place, fitness in np.ndenumerate(found.fitness):
        angles = [*found.angles[list(place)], np.pi][:carts]
        assert play(env, champion, options={"angles": angles})["fitness"] == fitness


def test_transfer_covers_the_sizes_that_a_task_takes(champion):
    expected = {n: evolvarium.evaluate(champion, n_agents=n).fitness[0] for n in range(1, 6)}
    assert analysis.transfer(champion) == expected
    assert list(analysis.transfer(LEARNER, sets=1)) == [1, 2, 3, 4]


def test_the_learner_needs_plasticity_and_the_reward_to_change_arms():
    intact, losses = analysis.ablations(LEARNER, sets=4)
    assert intact == pytest.approx(565, rel=0.03)
    for part in ("plasticity", "sensor Reward"):
        assert intact - losses[part] == pytest.approx(320, rel=0.1)


def test_diffusion_and_messages_are_switched_off_as_a_genome_without_them_would(champion):
    still = dict(champion.genome, hormones=[[*champion.genome["hormones"][0][:2], 0]])
    expected = evolvarium.evaluate(evolvarium.TrainedPolicy(champion.settings, still)).fitness[0]
    intact, losses = analysis.ablations(champion)
    assert intact - losses["diffusion"] == pytest.approx(expected)

    for activation in ("sigmoid", "gauss"):  # compiled, and on neat-python's own networks
        config = {"activation_default": activation, "activation_options": activation}
        options = {"generations": 2, "population": 9, "episode_steps": 60, "config": config}
        talker = evolvarium.train("neat", "pendulums", **options).champion
        links = [
            [a, b, weight * (a > -11), *rest] for a, b, weight, *rest in talker.genome["links"]
        ]
        deaf = evolvarium.TrainedPolicy(talker.settings, dict(talker.genome, links=links))
        intact, losses = analysis.ablations(talker)
        assert intact - losses["messages"] == pytest.approx(evolvarium.evaluate(deaf).fitness[0])
        assert losses["messages"] != 0


def two_modules():
    """IR excites one module's output, and Reward inhibits the other's. The third has no output."""
    key = "BCDBCDBCD"
    modules = [f"IA{key}TETEOATETE{key}TE", f"ICTE{key}TEOATETE{key}TE", f"IB{key}TE"]
    return evolvarium.TrainedPolicy(Settings.resolve("modular-age", "tmaze"), modules)


def test_modules_and_their_sensors_are_read_from_the_genome():
    found = analysis.network(two_modules())
    assert [module.sensors for module in found.modules] == [["IR"], ["Reward"], []]
    assert found.working_modules == 2
    assert found.parts("IR", "Reward")
    assert not found.parts("IR", "Cam")
    weights = {found.names[link.source]: link.weight for link in found.links}
    assert (weights["IR"], weights["Reward"]) == (30, -30)
    assert not analysis.network(LEARNER).parts("IR", "Reward")


def test_switching_off_a_module_is_like_blinding_its_only_sensor():
    losses = analysis.ablations(two_modules(), sets=1).losses
    assert losses["module 1"] == losses["sensor IR"] != 0
    assert losses["module 2"] == losses["sensor Reward"]


def test_without_mutation_mutants_equal_their_parent():
    champion = evolvarium.load("zoo:tmaze")
    rates = [name for name, value in champion.settings.method if isinstance(value, float)]
    settings = Settings.resolve("age", "tmaze", **dict.fromkeys(rates, 0))
    frozen = analysis.mutation_effects(
        evolvarium.TrainedPolicy(settings, champion.genome), mutants=20
    )
    assert (frozen.robustness, frozen.pleiotropy) == (0, 0)
    usual = analysis.mutation_effects(champion, mutants=200)
    assert usual.parent == frozen.parent
    assert usual.robustness < 0 < usual.pleiotropy < 1


def test_a_pleiotropic_mutation_moves_both_characters_by_over_five_percent():
    characters = {"a": np.array([0.06, -0.5, 0.04, 0]), "b": np.array([-0.06, 0.05, -1, 0])}
    assert MutationEffects(1, np.zeros(4), characters).pleiotropy == 0.25


@pytest.mark.parametrize(
    ("probe", "policy", "options", "message"),
    [
        ("mappings", LEARNER, {}, "no hormone controller"),
        ("network", "zoo:pendulums-1", {}, "no network"),
        ("start_angle_map", LEARNER, {}, "Only the pendulums"),
        ("start_angle_map", "zoo:pendulums-1", {"angles": 10**6}, "angles must be"),
        ("mutation_effects", LEARNER, {}, "no mutations"),
        ("mutation_effects", "zoo:tmaze", {"mutants": 0}, "mutants must be"),
        ("ablations", LEARNER, {"sets": 0}, "sets must be"),
    ],
)
def test_what_cannot_be_done_is_said(probe, policy, options, message):
    with pytest.raises(evolvarium.InputError, match=message):
        getattr(analysis, probe)(policy, **options)
