import json
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evolvarium

SHORT = {"n_agents": 1, "episode_steps": 150}


class Lever(evolvarium.Controller):
    def genes(self, body):
        return {"gain": evolvarium.Genes(2, -4, 12), "fixed": evolvarium.Genes((), 3, 3)}

    @staticmethod
    def act(genes, memory, agent):
        for k in range(2):
            agent.action[k] = genes.gain[k] * agent.observation[8 + k] - 1


evolvarium.register("lever", Lever)


@pytest.mark.parametrize("method", ["ahhs", "cma-mlp", "lever"])
def test_a_vectors_score_is_that_of_its_saved_policy(method, tmp_path):
    goal = evolvarium.objective(method, "pendulums", start="random", **SHORT)
    matrix = np.random.default_rng(0).uniform(-1, 1, (5, goal.size))
    scores = goal(matrix, seed=3)
    goal.policy(matrix[2]).save(tmp_path / "best.json")
    again = evolvarium.evaluate(tmp_path / "best.json", seed=3)
    assert (again.fitness[0], again.metrics_of(0)) == (scores.fitness[2], scores.metrics_of(2))
    stored = json.loads((tmp_path / "best.json").read_text())
    assert stored["method_options"]["search"] == "outside"
    assert stored["budget"] == {"evaluations": 5, "steps": scores.steps.sum()}


@given(st.floats(-1, 1), st.integers(-3, 3), st.booleans())
def test_values_out_of_range_are_mirrored_back(inside, periods, is_mirrored):
    point = (2 - inside if is_mirrored else inside) + 4 * periods
    genome = evolvarium.objective("lever", "pendulums").policy([point, 1, point]).genome
    assert genome == {"gain": [pytest.approx(4 + 8 * inside, abs=1e-9), 12], "fixed": 3}


def test_without_a_seed_each_call_plays_fresh_episodes_that_the_objectives_seed_decides():
    goals = [evolvarium.objective("lever", "pendulums", start="random", seed=s) for s in (0, 0, 1)]
    goals[1] = pickle.loads(pickle.dumps(goals[1]))
    first, twin, other = ([goal(goal.start).fitness[0] for _ in range(3)] for goal in goals)
    assert first == twin
    assert len({*first, *other}) == 6


def test_it_starts_from_a_policy_and_takes_conditions():
    parent = evolvarium.train("ahhs", "pendulums", rules=4, generations=3, **SHORT).champion
    conditions = [{"n_agents": 1}, {"n_agents": 3}]
    goal = evolvarium.objective("ahhs", "pendulums", start_from=parent, conditions=conditions)
    assert np.allclose(goal.policy(goal.start).genome["rules"], parent.genome["rules"])
    scores = goal(goal.start)
    assert scores.fitness == evolvarium.evaluate(goal.policy(goal.start)).fitness
    assert len(scores.by_condition) == 2


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        (np.zeros((2, 4)), "rows of 3 genes"),
        (np.zeros((0, 3)), "rows of 3 genes"),
        (np.zeros((1, 2, 3)), "rows of 3 genes"),
        ([[0, 0, 0], [0, np.nan, 0]], "Gene 1 of row 1"),
        ([[0, 0, 0], [0]], "matrix of numbers"),
    ],
)
def test_a_wrong_matrix_is_refused(matrix, message):
    goal = evolvarium.objective("lever", "pendulums")
    with pytest.raises(evolvarium.InputError, match=message):
        goal(matrix)
    assert goal.evaluations == 0


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        ("neat", {}, "vector of numbers"),
        ("modular-age", {}, "vector of numbers"),
        ("ahhs", {"population": 5}, "population has no effect"),
        ("ahhs", {"generations": 5}, "generations has no effect"),
    ],
)
def test_what_an_objective_cannot_use_is_refused(method, options, message):
    with pytest.raises(evolvarium.InputError, match=message):
        evolvarium.objective(method, "pendulums", **options)
