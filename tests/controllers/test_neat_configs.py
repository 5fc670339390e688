"""A config means what it means to neat-python."""

import math
import warnings

import neat
import numpy as np
import pytest

import evolvarium
from evolvarium.controllers.neat import decoder as decoding
from evolvarium.controllers.neat.configuration import DEFAULTS
from evolvarium.envs.catalogue import make_task
from evolvarium.methods.neat import Neat
from evolvarium.simulation.rollout import Simulator
from evolvarium.training.run import Training
from evolvarium.training.settings import Settings

pytestmark = pytest.mark.filterwarnings("ignore:NEAT networks")

TASK = make_task("pendulums")
SHORT = {"population": 8, "generations": 3, "episode_steps": 5}
GENE = "init_mean = 0.1|init_stdev = 0.7|max_value = 9|min_value = -9|mutate_power = 0.3|"
GENE += "mutate_rate = 0.6|replace_rate = 0.1"
GENES = "\n".join(
    f"{name}_{line}" for name in ("bias", "response", "weight") for line in GENE.split("|")
)
# All that neat-python demands, and little more.
LEAST = f"""# 50% of a config
[NEAT]
pop_size = 20
fitness_criterion = mean
fitness_threshold = 1e3
no_fitness_termination = no
reset_on_extinction = 1

[MyGame]
pop_size = 4
elitism = 3
title = 100% mine

[DefaultGenome]
my_rate = 0.4
num_inputs = 10
num_outputs = 2
NUM_HIDDEN: 1
feed_forward = True
single_structural_mutation = False
compatibility_disjoint_coefficient = 1.0
compatibility_weight_coefficient = 0.6
conn_add_prob = 0.9
conn_delete_prob = 0.1
node_add_prob = %(my_rate)s
node_delete_prob = 0.1
activation_options = tanh relu
activation_mutate_rate = 0.1
aggregation_options = sum
aggregation_mutate_rate = 0
enabled_default = True
enabled_mutate_rate = 0.05
{GENES}

[DefaultSpeciesSet]
compatibility_threshold = 3
[DefaultStagnation]
[DefaultReproduction]
"""
PARTS = neat.DefaultGenome, neat.DefaultReproduction, neat.DefaultSpeciesSet, neat.DefaultStagnation


@pytest.fixture
def file(tmp_path):
    def write(text, newline="\n"):
        (tmp_path / "config").write_text(text, newline=newline)
        return tmp_path / "config"

    return write


def said(call, *arguments, **options):
    with warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught:
        call(*arguments, **options)
    return [str(warning.message) for warning in caught]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_file_gives_neat_pythons_own_settings(file, newline):
    path = file(LEAST, newline)
    ours, theirs = Neat(config=path, messages=False).decoder(TASK).config, neat.Config(*PARTS, path)
    assert ours.pop_size == theirs.pop_size == 20
    for part in ("genome", "species_set", "stagnation", "reproduction"):
        here, there = (getattr(config, f"{part}_config") for config in (ours, theirs))
        for parameter in there._params:
            assert getattr(here, parameter.name) == getattr(there, parameter.name), parameter


@pytest.mark.parametrize("start", [None, "full", "partial 0.5", "fs_neat"])
def test_a_file_gives_neat_pythons_own_run(file, start, capsys):
    def fitness(genome):
        return sum(link.weight for link in genome.connections.values())

    def assign(genomes, _):
        for _, genome in genomes:
            genome.fitness = fitness(genome)

    path = file(
        LEAST.replace("my_rate =", f"initial_connection = {start}\nmy_rate =") if start else LEAST
    )
    method = Neat(config=path, messages=False, disabled_links="stock")
    search = method.new_search(TASK, np.random.default_rng(3))
    for _ in range(6):
        search.tell(list(map(fitness, search.ask())))
    assert capsys.readouterr().err == ""
    assert len(said(method.check, TASK)) == (start is not None)
    seed = int(np.random.default_rng(3).integers(2**63))
    population = neat.Population(neat.Config(*PARTS, path), seed=seed)
    population.run(assign, 6)
    dump = search.encoding.dump
    assert list(map(dump, search.ask())) == list(map(dump, population.population.values()))


def test_our_defaults_lie_under_a_table_and_fill_only_what_a_file_must_have(file):
    assert Neat(config={"elitism": 1}).config == DEFAULTS | {"elitism": "1"}
    method = Neat(config=file("[DefaultGenome]\nactivation_default = tanh\n[MyGame]\nelitism = 3"))
    config = method.decoder(TASK).config
    assert config.genome_config.initial_connection == "unconnected"
    assert config.genome_config.activation_options == ["tanh"]
    assert config.genome_config.single_structural_mutation is False
    assert config.reproduction_config.elitism == 0
    assert config.species_set_config.compatibility_threshold == 1.2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[NEAT]\npopsize = 3", "Did you mean 'pop_size'"),
        ("[NEAT]\nelitism = 3", r"belongs in \[DefaultReproduction\]"),
        ("[DefaultGenome]\nconn_ad_prob = 1", "Did you mean conn_add_prob"),
        ("[IZGenome]\nnum_hidden = 1", r"\[IZGenome\] in place of \[DefaultGenome\]"),
        ("[neat]\npop_size = 5", r"in place of \[NEAT\]"),
        ("[Brain]\nnum_hidden = 1\nnum_inputs = 2\nfeed_forward = True", r"\[Brain\] in place"),
        ("[DefaultGenome]\nnum_inputs = 2\n  num_hidden = 1", "after num_inputs is indented"),
        ("[DefaultGenome]\nnode_add_prob = 5%", "%"),
        ("[DefaultGenome]\ntime_constant_init_mean = 5", "ctrnn_step"),
        ("pop_size = 5", "no section headers"),
    ],
)
def test_a_file_that_could_be_misread_is_refused(file, text, message):
    with pytest.raises(evolvarium.InputError, match=message):
        Neat(config=file(text))


def test_a_setting_without_effect_is_reported(file):
    text = "[NEAT]\nseed = 1\n[DefaultGenome]\ninitial_conection = full\nmy_note = 1"
    misspelt, seed = said(Neat, config=file(text))
    assert "Did you mean initial_connection" in misspelt
    assert "seed has no effect" in seed


@pytest.mark.parametrize(
    ("config", "target"),
    [
        ({}, None),
        ({"fitness_criterion": "mean"}, None),
        ({"fitness_threshold": "inf"}, None),
        ({"fitness_threshold": 1, "no_fitness_termination": "on", "fitness_criterion": "?"}, None),
        ({"fitness_threshold": 0}, 0),
        ({"fitness_threshold": "-1e2", "no_fitness_termination": False}, -100),
    ],
)
def test_a_live_threshold_is_the_target(config, target):
    method = Neat(config=config)
    assert method.own_target() == method.replace(messages=False).own_target() == target
    assert (method.config == DEFAULTS) == (target is None)


def test_the_criterion_says_what_must_reach_the_target():
    told = []

    class Telling(Neat):
        def assess(self, *arguments):
            assessment = super().assess(*arguments)
            told.append(assessment.scores.fitness)
            return assessment

    evolvarium.register("telling-neat", Telling)
    for criterion, expected in (("max", lambda _: 7), ("mean", np.mean), ("min", np.min)):
        config = {"fitness_criterion": criterion, "fitness_threshold": 2}
        run = evolvarium.train("telling-neat", "pendulums", config=config, **SHORT)
        assert np.ptp(told[-1]) > 0
        assert run.settings.method.score_for_target(7, run.history[-1]) == expected(told[-1])


DYING = {"reset_on_extinction": False, "species_elitism": 0, "max_stagnation": 0}


def test_extinction_ends_a_run_that_may_not_start_again():
    settings = Settings.resolve("neat", "pendulums", config=DYING, **SHORT)
    with Simulator() as simulator:
        training = Training(settings, simulator)
        assert "the run ends" in said(training.advance)[0]
        resumed = Training(Settings.from_json(settings.to_json()), simulator, training.checkpoint())
        assert training.progress == resumed.progress == 1
    config = settings.method.config | {"reset_on_extinction": True}
    assert len(evolvarium.train("neat", "pendulums", config=config, **SHORT).history) == 3


def test_settings_of_format_1_keep_their_meaning(file):
    path = file(
        "[NEAT]\npop_size = 6\nfitness_threshold = -1\nreset_on_extinction = False\n"
        "[MyGenome]\ntime_constant_init_stdev = 1\nspecies_elitism = 0\nmax_stagnation = 0\n"
    )
    options = Neat.as_in_0_1({"config": path})
    stored = DEFAULTS | {key: str(value) for key, value in DYING.items()}
    stored["time_constant_init_stdev"] = "1"
    assert options == {"population": "6", "config": stored}
    run = evolvarium.train("neat", "pendulums", generations=3, episode_steps=5, **options)
    assert run.settings.method.config == stored
    assert run.evaluations == 18


def test_a_ctrnn_runs_as_neat_pythons(file, tmp_path):
    times = "time_constant_init_mean = 0.3\ntime_constant_init_stdev = 0.1\n"
    path = file(LEAST.replace("my_rate =", f"{times}initial_connection = full_direct\nmy_rate ="))
    options = {"config": path, "messages": False, "ctrnn_step": 0.02}
    evolvarium.train("neat", "pendulums", out=tmp_path / "run", **options, **SHORT)
    policy = evolvarium.load(tmp_path / "run")
    genome = policy.settings.method.decoder(TASK).parse(policy.genome)[0]
    network = neat.ctrnn.CTRNN.create(genome, neat.Config(*PARTS, path))
    is_stretched = [genome.nodes[key].activation == "relu" for key in (0, 1)]
    for observation in np.random.default_rng(0).random((20, 10), np.float32):
        outputs = np.array(network.advance(observation.tolist(), 0.02, 0.02))
        expected = np.where(is_stretched, 2 * outputs - 1, outputs).clip(-1, 1)
        assert policy.act([observation])[0] == pytest.approx(expected, abs=1e-6)
    assert outputs.any()


def test_a_ctrnns_time_constants_stay_above_zero():
    method = Neat(population=30, ctrnn_step=0.01, config={"time_constant_init_stdev": 3})
    genomes = method.new_search(TASK, np.random.default_rng(0)).ask()
    assert min(node.time_constant for each in genomes for node in each.nodes.values()) == 0.01
    with pytest.raises(evolvarium.InputError, match="time_constant_min_value"):
        Neat(ctrnn_step=0.01, config={"time_constant_min_value": 0}).check(TASK)


def only(kind, name):
    return {f"{kind}_default": name, f"{kind}_options": name}


@pytest.mark.parametrize(
    ("activation", "aggregation"), [("wave", "length"), ("tanh", "length"), ("wave", "sum")]
)
def test_own_functions_act_in_saved_policies(activation, aggregation, tmp_path):
    class Own(Neat):
        activations = {activation: math.cos}  # noqa: RUF012
        aggregations = {aggregation: np.linalg.norm}  # noqa: RUF012

    evolvarium.register("own-neat", Own)
    config = only("activation", activation) | only("aggregation", aggregation)
    options = {"config": config | {"feed_forward": True, "node_add_prob": 0}, "messages": False}
    evolvarium.train("own-neat", "pendulums", **options, **SHORT).champion.save(tmp_path / "p")
    policy, observation = evolvarium.load(tmp_path / "p"), np.linspace(0, 1, 10, dtype=np.float32)
    for key, bias, *_ in policy.genome["nodes"]:
        inputs = [
            weight * observation[-source - 1]
            for source, target, weight, enabled, _ in policy.genome["links"]
            if target == key and enabled
        ]
        expected = math.cos(bias + math.hypot(*inputs))
        assert policy.act([observation])[0, key] == pytest.approx(expected, abs=1e-6)
    assert math.cos in policy.settings.method.own_code()
    stock = Neat().decoder(TASK).config.genome_config
    assert stock.activation_defs.get("tanh") is neat.activations.tanh_activation


def test_an_own_function_under_a_stock_name_is_not_compiled_away():
    class Steep(Neat):
        activations = {"sigmoid": lambda x: 0.75}  # noqa: RUF012

    search = Steep(population=2).new_search(TASK, np.random.default_rng(0))
    assert (search.encoding.decode(search.ask())[0].act(np.zeros((2, 10))) == 0.5).all()


def test_own_functions_reach_worker_processes(tmp_path):
    class Wavy(Neat):
        activations = {"wave": lambda x: math.sin(3 * x)}  # noqa: RUF012

    evolvarium.register("wavy-neat", Wavy)
    experiment = {"task": "pendulums", "methods": ["wavy-neat"], "replicates": 1} | SHORT
    experiment["options"] = {"wavy-neat": {"config": only("activation", "wave")}}
    assert not evolvarium.compare(experiment, tmp_path, workers=1).failures
    (folder,) = (tmp_path / "runs").iterdir()
    champion = evolvarium.load(folder)
    options = {"config": only("activation", "wave"), "seed": champion.settings.seed}
    again = evolvarium.train("wavy-neat", "pendulums", **options, **SHORT)
    assert again.champion.genome == champion.genome


def test_unusable_own_functions_are_refused():
    class Twofold(Neat):
        activations = {"wave": lambda x, y: x}  # noqa: RUF012

    with pytest.raises(evolvarium.InputError, match="'wave' must take one argument"):
        Twofold(config=only("activation", "wave")).check(TASK)
    with pytest.raises(evolvarium.InputError, match="`aggregations` of a subclass"):
        Neat(config=only("aggregation", "length")).check(TASK)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"config": {"activation_options": "sigmoid gauss"}}, None),
        ({"config": only("activation", "gauss")}, "with gauss"),
        ({"config": {"aggregation_options": "sum max", "aggregation_mutate_rate": 1}}, "with max"),
        ({"ctrnn_step": 0.1}, "in continuous time"),
    ],
)
def test_slow_networks_are_announced_once(options, cause):
    messages = said(evolvarium.train, "neat", "pendulums", **options, **SHORT)
    assert [cause in message for message in messages] == [True] * (cause is not None)


def test_networks_that_outgrow_the_kernel_are_announced_once(monkeypatch):
    monkeypatch.setattr(decoding, "MOST_COMPILED_NEURONS", 4)
    messages = said(evolvarium.train, "neat", "pendulums", config={"node_add_prob": 1}, **SHORT)
    assert ["plain Python" in message for message in messages] == [True]
