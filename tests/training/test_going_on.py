"""Larger budgets, targets, starting points and conditions."""

import numpy as np
import pytest
from support import contents, outcome

import evolvarium

SHORT = {"population": 12, "episode_steps": 150}
TEAMS = [{"n_agents": 1}, {"n_agents": 3, "pole_length": 0.6}]


@pytest.mark.parametrize("has_checkpoint", [True, False], ids=["new", "from 0.1.0"])
@pytest.mark.parametrize("method", ["ahhs-noise", "cma-mlp", "neat"])
def test_a_larger_budget_ends_like_an_unbroken_run(method, has_checkpoint, tmp_path):
    options, seen = SHORT | {"start": "random"}, []
    evolvarium.train(method, "pendulums", out=tmp_path, generations=3, **options)
    if not has_checkpoint:
        (tmp_path / "checkpoint.npz").unlink()
    options |= {"evaluations": 200}
    run = evolvarium.train(method, "pendulums", out=tmp_path, on_generation=seen.append, **options)
    assert outcome(run) == outcome(evolvarium.train(method, "pendulums", **options))
    assert seen[0].generations == (4 if has_checkpoint else 1)
    assert evolvarium.load(tmp_path).settings == run.settings


def test_a_smaller_budget_is_refused_and_an_interrupted_extension_loses_nothing(tmp_path):
    def train(generations, **more):
        return evolvarium.train(
            "ahhs", "pendulums", out=tmp_path, generations=generations, **SHORT, **more
        )

    def interrupt(_):
        raise KeyboardInterrupt

    first, before = train(5), contents(tmp_path)
    with pytest.raises(evolvarium.InputError, match="longer run, of 5 generations"):
        train(4)
    assert contents(tmp_path) == before
    with pytest.raises(KeyboardInterrupt):
        train(50, on_generation=interrupt)
    assert evolvarium.load(tmp_path).genome == first.champion.genome
    assert outcome(train(5)) == outcome(first)


def test_a_run_stops_at_its_target_and_a_higher_one_continues_it(tmp_path):
    whole = evolvarium.train("ahhs", "pendulums", generations=30, **SHORT)
    best = whole.history["best_so_far"]
    for target in (best[3], best[-1]):
        run = evolvarium.train("ahhs", "pendulums", target=target, out=tmp_path, **SHORT)
        last = whole.history[int(np.argmax(best >= target))]
        took = {"generations": last["generation"] + 1} | {
            key: last[key] for key in ("evaluations", "steps")
        }
        assert (run.target_reached, run.history[-1]) == (took, last)
    assert (
        evolvarium.train("ahhs", "pendulums", target=target, out=tmp_path, **SHORT).target_reached
        == took
    )
    assert (
        evolvarium.train("ahhs", "pendulums", target=2, generations=2, **SHORT).target_reached
        is None
    )


@pytest.mark.parametrize(
    ("criterion", "column"), [("max", "best_so_far"), ("mean", "mean_fitness")]
)
def test_a_neat_threshold_is_a_target(criterion, column):
    reached = evolvarium.train("neat", "pendulums", generations=8, **SHORT).history[column]
    config = {"fitness_threshold": reached.max(), "fitness_criterion": criterion}
    run = evolvarium.train("neat", "pendulums", config=config, **SHORT)
    assert run.target_reached["generations"] == reached.argmax() + 1
    onward = evolvarium.train("neat", "pendulums", start_from=run.champion, generations=3, **SHORT)
    assert len(onward.history) == 3


@pytest.mark.parametrize(
    ("method", "search"),
    [
        ("ahhs", {}),
        ("cma-experts", {}),
        ("classical", {}),
        ("neat", {}),
        ("modular-age", {}),
        ("ahhs", {"search": "random"}),
    ],
)
def test_a_run_from_a_policy_is_never_worse_than_it(method, search, tmp_path):
    parent = evolvarium.load(f"zoo:pendulums-{method}")
    task = {"n_agents": 1, "episode_steps": 600}
    options = {"start_from": parent, "population": 12, **task, **search}
    run = evolvarium.train(method, "pendulums", generations=4, **options)
    floor = evolvarium.evaluate(parent, "pendulums", **task).fitness[0]
    assert run.fitness >= run.history[0]["best_so_far"] >= floor
    fresh = evolvarium.train(method, "pendulums", generations=1, population=12, **task, **search)
    assert run.history[0]["mean_fitness"] > fresh.history[0]["mean_fitness"]
    evolvarium.train(method, "pendulums", generations=2, out=tmp_path, **options)
    resumed = evolvarium.train(method, "pendulums", generations=4, out=tmp_path, **options)
    assert outcome(resumed) == outcome(run)


def test_a_start_brings_the_genomes_options_and_not_the_searchs():
    short = {"generations": 1, "episode_steps": 20}
    parent = evolvarium.train("cma-mlp", "pendulums", layers=3, population=7, **short).champion
    method = evolvarium.train(
        "cma-mlp", "pendulums", start_from=parent, max_weight=20, **short
    ).settings.method
    assert (method.layers, method.max_weight, method.population) == ((3,), 20, 100)
    for other, task, options, message in (
        ("cma-mlp", "pendulums", {"layers": 4}, r"has layers = \(3,\)"),
        ("cma-mlp", "tmaze", {}, "body"),
        ("ahhs", "pendulums", {}, "needs a policy of 'ahhs'"),
    ):
        with pytest.raises(evolvarium.InputError, match=message):
            evolvarium.train(other, task, start_from=parent, **options)
    with pytest.raises(evolvarium.InputError, match="sensor_scale"):
        evolvarium.train("ahhs", "pendulums", start_from="zoo:pendulums-ahhs", sensor_scale=99)


@pytest.mark.parametrize("start", ["paper", "random"])
def test_conditions_are_scored_on_their_mean_and_reported_each(start, tmp_path):
    options = SHORT | {"conditions": TEAMS, "start": start}
    run = evolvarium.train("ahhs", "pendulums", generations=5, **options)
    task = {"episode_steps": 150, "start": start}
    each = [
        evolvarium.evaluate(run.champion, "pendulums", held_out=True, **task, **own)
        for own in TEAMS
    ]
    assert [row["held_out"] for row in run.by_condition] == [own.fitness[0] for own in each]
    assert run.held_out == (each[0].fitness[0] + each[1].fitness[0]) / 2
    assert run.by_condition[0]["options"] == {"n_agents": 1, "pole_length": 0.5}
    assert (
        run.evaluations,
        start == "random" or run.fitness == run.history[-1]["best_so_far"],
    ) == (60, True)

    evolvarium.train("ahhs", "pendulums", generations=2, out=tmp_path, **options)
    for _ in range(2):
        stored = evolvarium.train("ahhs", "pendulums", generations=5, out=tmp_path, **options)
        assert (outcome(stored), stored.by_condition) == (outcome(run), run.by_condition)
    assert evolvarium.evaluate(tmp_path, held_out=True).fitness == run.held_out
    seeded = evolvarium.evaluate(tmp_path, seed=4).by_condition[1].fitness
    assert seeded == evolvarium.evaluate(tmp_path, seed=4, **TEAMS[1]).fitness


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"conditions": []}, "list of 1 to 64"),
        ({"conditions": {"n_agents": [1, 2]}}, "list of 1 to 64"),
        ({"conditions": [{"n_agent": 1}]}, "Did you mean 'n_agents'"),
        ({"conditions": [{"n_agents": 2}, {}]}, "twice"),
        ({"conditions": TEAMS, "n_agents": 2}, "every condition sets it"),
        ({"target": float("nan")}, "target"),
        ({"tournament_size": 5}, "unless selection = 'tournament'"),
        ({"search": "cma-es", "elites": 5}, "elites has no effect with search = 'cma-es'"),
        ({"search": "differential", "mutation_step": 0.3}, "mutation_step has no effect"),
        ({"motor": "acceleration", "motor_gain": 3}, "motor_gain has no effect"),
        ({"episodes": 5}, "episodes has no effect where all episodes are alike"),
        ({"conditions": [{"shove_strength": 3}, {"shove_strength": 1}]}, "without a shove_rate"),
        ({"search": "outside"}, "Name a search"),
    ],
)
def test_what_is_wrong_or_would_have_no_effect_is_refused(options, message):
    with pytest.raises(evolvarium.InputError, match=message):
        evolvarium.train("ahhs", "pendulums", **options)


def test_on_generation_gets_each_run_that_a_smaller_budget_would_give():
    seen, options = [], SHORT | {"start": "random"}
    evolvarium.train("ahhs", "pendulums", generations=6, on_generation=seen.append, **options)
    for count in (2, 6):
        run = evolvarium.train("ahhs", "pendulums", generations=count, **options)
        assert outcome(seen[count - 1]) == outcome(run)
        assert (seen[count - 1].metrics, seen[count - 1].progress) == (run.metrics, count / 6)


def test_a_files_options_can_be_given_back_whole():
    stored = evolvarium.load("zoo:pendulums-cma-mlp").settings.to_json()
    options = stored["method_options"] | stored["task_options"] | {"motor": "acceleration"}
    assert evolvarium.train("cma-mlp", "pendulums", generations=1, **options).evaluations == 100
