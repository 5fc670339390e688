import pytest
from fuzzing import damaged
from hypothesis import given, settings
from hypothesis import strategies as st

import evolvarium
from evolvarium.experiments.experiment_file import make_plan, read_plan

CLEAN = """task = "tmaze"
methods = ["ahhs", "modular-age"]
n_agents = [1]
steps = 1000000
[options.modular-age]
population = [10, 20]
"""
BASE = {"task": "pendulums", "methods": ["ahhs", "cma-mlp"], "replicates": 2}


def seeds(**changes):
    return {str(run): run.settings["seed"] for run in make_plan(BASE | changes).runs()}


def test_a_file_as_people_write_it_gives_the_same_plan(tmp_path):
    untidy = """# my experiment é
Task = "TMaze"
methods = "AHHS, modular_age"
n-agents = 1.0
steps = 1e6
[options.Modular_AGE]
population = ["10", 2e1,]
"""
    (tmp_path / "clean.toml").write_text(CLEAN)
    (tmp_path / "mon expérience.toml").write_text(untidy, encoding="utf-8-sig", newline="\r\n")
    assert read_plan(tmp_path / "mon expérience.toml") == read_plan(tmp_path / "clean.toml")


def test_sweeps_multiply_and_list_valued_options_take_lists_of_lists():
    options = {"ahhs": {"rules": [5, 10]}, "cma-mlp": {"layers": [[4, 4], [8]], "steps": 99}}
    plan = make_plan(
        BASE
        | {
            "n_agents": [1, 2],
            "motor": ["speed", "acceleration"],
            "generations": 7,
            "options": options,
        }
    )
    assert plan.size == 2 * 4 * 4
    assert [(cell.arm, cell.settings["budget"]) for cell in plan.cells[1:3]] == [
        ("ahhs (rules = 10)", {"generations": 7}),
        ("cma-mlp (layers = [4, 4])", {"steps": 99}),
    ]
    assert len(make_plan(BASE | {"layers": [4, 4]}).cells) == 2


def test_a_shared_option_goes_to_the_methods_that_have_it():
    cells = make_plan(BASE | {"methods": ["ahhs", "ppo"], "population": 8}).cells
    assert [cell.settings["method_options"].get("population") for cell in cells] == [8, None]


def test_an_option_is_swept_only_where_it_has_an_effect():
    sweeps = {"selection": ["tournament", "truncation"], "tournament_size": [2, 9]}
    assert [cell.arm for cell in make_plan(BASE | sweeps).cells] == [
        "ahhs (selection = tournament, tournament_size = 2)",
        "ahhs (selection = tournament, tournament_size = 9)",
        "ahhs (selection = truncation)",
        "cma-mlp",
    ]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"tournament_size": [2, 9]}, "tournament_size has no effect"),
        ({"options": {"cma-mlp": {"elites": 2}}}, "elites has no effect"),
        ({"options": {"neat": {"messages": False}}}, "no task or method of this experiment"),
        ({"methods": "ppo", "population": 5}, "Unknown key 'population'"),
    ],
)
def test_a_key_without_any_effect_is_refused(keys, message):
    with pytest.raises(evolvarium.InputError, match=message):
        make_plan(BASE | keys)


def test_an_experiment_that_began_in_0_1_keeps_its_idle_sweeps():
    assert len(make_plan(BASE | {"tournament_size": [2, 9]}, began_in_0_1=True).cells) == 4


def test_each_task_has_its_own_options_and_budget_and_moves_no_other_run():
    options = {
        "tmaze": {"walls": ["slide", "block"], "steps": 9, "target": 400},
        "ahhs": {"generations": 3},
    }
    several = {
        "task": ["pendulums", "tmaze"],
        "pole_length": 0.6,
        "evaluations": 50,
        "options": options,
    }
    plan = make_plan(BASE | several)
    assert [(*cell.condition.values(), cell.settings["budget"]) for cell in plan.cells[:4]] == [
        ("pendulums", 2, {"generations": 3}),
        ("pendulums", 2, {"evaluations": 50}),
        ("tmaze", 1, "slide", {"generations": 3, "target": 400}),
        ("tmaze", 1, "slide", {"steps": 9, "target": 400}),
    ]
    alone = make_plan(BASE | several | {"task": "pendulums", "options": {"ahhs": options["ahhs"]}})
    assert [cell.key for cell in alone.cells] == [cell.key for cell in plan.cells[:2]]


def test_a_seed_depends_only_on_the_experiments_seed_and_the_runs_settings():
    first = seeds()
    assert len(set(first.values())) == 4
    assert (
        first.items()
        <= seeds(methods=["neat", "cma-mlp", "ahhs"], replicates=5, n_agents=[1, 2]).items()
    )
    assert first == seeds(population=100, generations=200, title="another")
    for change in ({"seed": 1}, {"population": 99}, {"generations": 9}, {"chain_length": 1}):
        assert not set(first.values()) & set(seeds(**change).values())


def test_a_neat_config_is_found_beside_the_experiment(tmp_path):
    (tmp_path / "neat.ini").write_text("[DefaultReproduction]\nelitism = 7\n")
    (tmp_path / "e.toml").write_text(
        'task = "tmaze"\nmethods = "neat"\n[options.neat]\nconfig = "neat.ini"'
    )
    assert (
        read_plan(tmp_path / "e.toml").cells[0].settings["method_options"]["config"]["elitism"]
        == "7"
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("methods =", "method =", "'method'. Did you mean 'methods'"),
        ("steps =", "setps =", "'setps'. Did you mean 'steps'"),
        ("population", "poplation", "'poplation'. Did you mean 'population'"),
        ('"ahhs"', '"ahs"', "Did you mean 'ahhs'"),
        ('"ahhs"', '"ahhs", "AHHS"', "twice"),
        ('"ahhs"', '"classical"', "only the pendulums"),
        ("options.modular-age", "options.modular", "Did you mean 'modular-age'"),
        ('task = "tmaze"', "", "task is missing"),
        ('"tmaze"', "tmaze", "line 1"),
        ("[1]", "[]", "empty list"),
        ("[1]", "[1, 9]", "n_agents = 9"),
        ("[1]", "1\nreplicates = 1e9", "10000"),
        ("[1]", "[1, 2, 3, 4]\nreplicates = 10000", "limit is 100,000"),
        ("[10, 20]", f"{list(range(2, 999))}\nelites = {list(range(999))}", "limit is 64"),
    ],
)
def test_mistakes_are_named_before_any_work(old, new, message, tmp_path):
    (tmp_path / "e.toml").write_text(CLEAN.replace(old, new))
    with pytest.raises(evolvarium.InputError, match=message):
        evolvarium.compare(tmp_path / "e.toml", tmp_path / "out")
    assert not (tmp_path / "out").exists()


FULL = BASE | {
    "methods": ["ahhs-noise", "cma-mlp", "neat"],
    "n_agents": [1, 2],
    "seed": 3,
    "steps": 1e6,
    "title": "T",
    "options": {
        "ahhs-noise": {
            "rules": [3, 4],
            "noisy_phases": [[0, 3]],
            "label": "L",
            "search": "genetic",
        },
        "cma-mlp": {"layers": [4]},
        "neat": {"config": {"elitism": 1}},
    },
}


@settings(max_examples=300)
@given(damaged(FULL))
def test_a_damaged_experiment_is_refused_or_planned(experiment):
    try:
        plan = make_plan(experiment)
    except evolvarium.InputError:
        return
    assert len({run.name for run in plan.runs()}) == plan.size


@settings(max_examples=200)
@given(at=st.integers(0, len(CLEAN)), removed=st.integers(0, 5), inserted=st.binary(max_size=4))
def test_damaged_bytes_are_refused_or_planned(tmp_path, at, removed, inserted):
    (tmp_path / "e.toml").write_bytes(
        CLEAN.encode()[:at] + inserted + CLEAN.encode()[at + removed :]
    )
    try:
        assert read_plan(tmp_path / "e.toml").size > 0
    except evolvarium.InputError as error:
        assert "\n" not in str(error)  # noqa: PT017
