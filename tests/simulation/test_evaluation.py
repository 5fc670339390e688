import dataclasses

import gymnasium as gym
import numpy as np
import pytest
from support import PENDULUMS, TMAZE, play, python

import evolvarium
from evolvarium.controllers.hormones.rule_encoding import RuleEncoding, RuleOptions
from evolvarium.core.seeds import Purpose, successor
from evolvarium.envs.catalogue import make_task
from evolvarium.envs.pendulums.task import BODY
from evolvarium.kernels.policy import PolicyBatch
from evolvarium.simulation.rollout import Simulator, run_from_python
from evolvarium.training.settings import Settings


class Plain:
    """Hides a policy's kernel."""

    def __init__(self, policy):
        self.reset, self.act = policy.reset, policy.act


@pytest.mark.parametrize("n_agents", [1, 2, 5])
def test_a_whole_episode_has_the_same_bits_on_every_path(champion, n_agents):
    scores = evolvarium.evaluate(
        [champion, Plain(champion)], "pendulums", n_agents=n_agents, start="random", seed=6
    )
    env = gym.make(PENDULUMS, n_agents=n_agents, start="random")
    assert scores.fitness.tolist() == [play(env, champion, seed=6)["fitness"]] * 2
    assert scores.steps[0] == scores.steps[1]


def test_a_fresh_process_for_a_plainer_processor_gives_the_same_bits(
    champion, tmp_path, monkeypatch
):
    champion.save(tmp_path / "policy.json")
    monkeypatch.setenv("NUMBA_CPU_NAME", "generic")
    code = "import evolvarium as e, sys\n"
    code += "print(e.evaluate(sys.argv[1], held_out=True).fitness[0].hex())"
    expected = evolvarium.evaluate(champion, held_out=True).fitness[0]
    assert python("-c", code, tmp_path / "policy.json").stdout.strip() == expected.hex()


def test_a_plainer_processors_narrower_blocks_give_a_crowd_the_same_results(monkeypatch):
    monkeypatch.setenv("NUMBA_CPU_NAME", "generic")
    code = "import evolvarium as e\n"
    code += "print(e.evaluate(['zoo:tmaze-reference'] * 10, n_agents=4).episode_fitness.tolist())"
    expected = evolvarium.evaluate(["zoo:tmaze-reference"] * 10, n_agents=4).episode_fitness
    assert python("-c", code).stdout.strip() == str(expected.tolist())


def test_results_do_not_depend_on_lane_order_or_workers(champion):
    encoding = champion.settings.method.decoder(champion.settings.task)
    batch = encoding.decode(
        encoding.mutate(encoding.parse(champion.genome).repeat(90, 0), np.random.default_rng(0))
    )
    alone = np.array([evolvarium.evaluate(policy, "pendulums").fitness[0] for policy in batch])
    for workers in (1, 2, 5):
        scores = evolvarium.evaluate(batch[::-1], "pendulums", workers=workers)
        assert np.array_equal(scores.fitness, alone[::-1])
    assert len(set(scores.steps)) > 10


@pytest.mark.parametrize(("task", "n_agents"), [("pendulums", 3), ("pendulums", 11), ("tmaze", 4)])
def test_several_noisy_hormones_have_the_same_bits_in_a_block_as_on_one_lane(task, n_agents):
    settings = Settings.resolve("ahhs", task, hormones=3, n_agents=n_agents, episode_steps=150)
    encoding = settings.method.decoder(settings.task)
    batch = encoding.decode(encoding.random(21, np.random.default_rng(0)))
    batch = PolicyBatch(dataclasses.replace(batch.architecture, noise=0.05), batch.parameters)
    episodes = settings.task.episodes_for(Purpose.TEST)
    alone = [run_from_python(policy, settings.task, episodes) for policy in batch]
    rows = np.array([20, *range(1, 19)])
    together = Simulator().run_rows(batch, rows, settings.task, episodes)
    assert np.array_equal(together, np.array(alone)[rows])
    assert len(np.unique(together, axis=0)) > 5


def test_tmaze_fitness_is_the_mean_of_four_trials():
    policy, env = evolvarium.load("zoo:tmaze-reference"), gym.make(TMAZE, physics="compiled")
    sides = enumerate(["right", "left", "right", "left"])
    trials = [
        play(env, policy, seed=12 + at, options={"high_side": side})["fitness"]
        for at, side in sides
    ]
    scores = evolvarium.evaluate([policy], "tmaze", seed=3)
    assert (scores.fitness[0], scores.steps[0]) == (np.mean(trials), 12_000)


def test_news_travels_one_agent_a_step():
    encoding = RuleEncoding(BODY, RuleOptions(max_production=0.1, max_dose=0.2))
    policy = encoding.decode(encoding.random(1, np.random.default_rng(0)))[0]
    observations = np.random.default_rng(0).random((40, 6, 10), np.float32)
    disturbed = observations.copy()
    disturbed[:, 0] = 1 - disturbed[:, 0]
    runs = []
    for sequence in (observations, disturbed):
        policy.reset()
        runs.append([(policy.act(step), policy.state()["hormones"].values)[1] for step in sequence])
    differs = np.not_equal(*runs).any(axis=2)
    assert all(not differs[step, step + 1 :].any() for step in range(5))
    assert differs[:, 1].any()


def test_the_three_sets_of_seeds_never_meet():
    task = make_task("tmaze")
    training, validation, test = (
        task.episodes_for(purpose, 2**70 - 3, 9).seeds for purpose in Purpose
    )
    assert (
        max(training.max(), successor(test).max())
        < validation.min()
        <= validation.max()
        < test.min()
    )


def test_no_policies_give_no_scores():
    assert evolvarium.evaluate([], "pendulums").fitness.shape == (0,)


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((["zoo:tmaze-reference"], "pendulums"), {}, "another body"),
        (([object()], "pendulums"), {}, "reset"),
        (("zoo:tmaze-referenz",), {}, "Did you mean"),
        (("zoo:tmaze-reference",), {"workers": 0}, "workers"),
        (("zoo:tmaze-reference",), {"seed": -1}, "seed"),
        (([],), {}, "Name the task"),
    ],
)
def test_misuse_is_named(arguments, options, message):
    with pytest.raises(evolvarium.InputError, match=message):
        evolvarium.evaluate(*arguments, **options)


def test_a_policy_refuses_bad_observations(champion):
    champion.reset()
    champion.act(np.zeros((2, 10)))
    for bad, message in (
        (np.zeros(10), "shape"),
        (np.zeros((3, 10)), "reset"),
        (np.full((2, 10), np.nan), "NaN"),
    ):
        with pytest.raises(evolvarium.InputError, match=message):
            champion.act(bad)
