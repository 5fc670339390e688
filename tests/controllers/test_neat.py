import gc
import random

import neat
import numpy as np
import pytest

import evolvarium
from evolvarium.controllers.neat.interpreted import InterpretedNetwork
from evolvarium.controllers.networks import entries as e
from evolvarium.envs.catalogue import make_task
from evolvarium.kernels.policy import PolicyBatch
from evolvarium.methods.neat import Neat
from evolvarium.training.files import packed, unpacked

TASK = make_task("pendulums")
GROWING = {
    "node_add_prob": 0.5,
    "conn_add_prob": 0.7,
    "conn_delete_prob": 0.3,
    "node_delete_prob": 0.1,
    "response_init_stdev": 0.3,
    "weight_init_stdev": 0.3,
}


def grown(generations=12, **options):
    search = Neat(population=30, **options).new_search(TASK, np.random.default_rng(0))
    for _ in range(generations):
        search.tell([len(genome.nodes) + genome.key % 7 for genome in search.ask()])
    return search.encoding, search.ask()


@pytest.mark.parametrize("feed_forward", [False, True])
@pytest.mark.parametrize("start", ["full_direct", "unconnected"])
def test_compiled_networks_match_activate(feed_forward, start):
    functions = {
        "activation_options": "sigmoid tanh relu identity clamped",
        "activation_mutate_rate": 0.3,
    }
    settings = GROWING | functions | {"feed_forward": feed_forward, "initial_connection": start}
    decoder, genomes = grown(messages=False, config=settings)
    batch = decoder.decode(genomes)
    assert isinstance(batch, PolicyBatch)
    assert max(len(genome.nodes) for genome in genomes) >= 4
    kind = neat.nn.FeedForwardNetwork if feed_forward else neat.nn.RecurrentNetwork
    for genome, policy in zip(genomes, batch, strict=True):
        network = kind.create(genome, decoder.config)
        from_zero = np.array(
            [genome.nodes[key].activation in ("sigmoid", "relu") for key in (0, 1)]
        )
        for observation in np.random.default_rng(1).random((6, 10), np.float32):
            outputs = np.array(network.activate(observation.tolist()))
            expected = np.where(from_zero, 2 * outputs - 1, outputs).clip(-1, 1)
            assert policy.act([observation])[0] == pytest.approx(expected, abs=1e-4)


def test_a_recurrent_network_has_the_neurons_and_links_of_neat_pythons():
    decoder, genomes = grown(25, config=GROWING | {"initial_connection": "partial_direct 0.1"})
    unexpressed = 0
    for genome, row in zip(genomes, decoder.decode(genomes).parameters, strict=True):
        network = neat.nn.RecurrentNetwork.create(genome, decoder.config)
        nodes = {key: (response, links) for key, *_, response, links in network.node_evals}
        weights = [
            nodes[key][0] * weight
            for key in sorted(nodes)
            for source, weight in nodes[key][1]
            if source < 0 or source in nodes
        ]
        neurons = row["target"][row["kind"] == e.NEURON]
        links = row[(row["kind"] == e.LINK) & (row["source"] != e.BIAS)]
        links = links[np.argsort(links["target"], kind="stable")]
        assert len(neurons) == len(nodes)
        assert np.array_equal(
            links["values"][np.isin(links["target"], neurons), 0], np.float32(weights)
        )
        unexpressed += genome.size()[1] - len(weights)
    assert unexpressed > 0


def test_messages_reach_each_neighbour_a_step_later():
    decoder, genomes = grown(config=GROWING)
    for genome, policy in zip(genomes, decoder.decode(genomes), strict=True):
        interpreted = InterpretedNetwork(TASK.body, genome, decoder.config)
        networks = [neat.nn.RecurrentNetwork.create(genome, decoder.config) for _ in range(3)]
        outputs = np.zeros((3, 4))
        for observation in np.random.default_rng(1).random((5, 3, 10), np.float32):
            inputs = np.c_[observation, [0, *outputs[:2, 3]], [*outputs[1:, 2], 0]]
            outputs = np.array(
                [net.activate(own.tolist()) for net, own in zip(networks, inputs, strict=True)]
            )
            assert policy.act(observation) == pytest.approx(2 * outputs[:, :2] - 1, abs=1e-4)
            assert interpreted.act(observation) == pytest.approx(2 * outputs[:, :2] - 1, abs=1e-6)


NODE_RATES = [
    *(
        f"{gene}_{kind}_rate"
        for gene in ("response", "time_constant")
        for kind in ("mutate", "replace")
    ),
    *(f"{gene}_mutate_rate" for gene in ("activation", "aggregation")),
]


class PlainlyInheritedLink(neat.genes.DefaultConnectionGene):
    def crossover(self, other):
        child = self.copy()
        child.weight = (self if neat.genes.random() < 0.5 else other).weight
        child.enabled = (self if neat.genes.random() < 0.5 else other).enabled
        return child


@pytest.mark.parametrize("feed_forward", [False, True])
@pytest.mark.parametrize(
    ("disabled_links", "rate"),
    [
        ("stock", "bias_mutate_rate"),
        *(("inherit", rate) for rate in ("bias_replace_rate", *NODE_RATES)),
    ],
)
def test_ask_and_tell_match_neat_pythons_own_run(disabled_links, rate, feed_forward):
    def fitness(genome):
        return sum(link.weight for link in genome.connections.values() if link.enabled)

    def assign(genomes, _):
        for _, genome in genomes:
            genome.fitness = fitness(genome)

    varying = {"weight_max_value": 0.5, "enabled_rate_to_true_add": 0.2, rate: 0.3}
    varying |= {"feed_forward": feed_forward, "bias_init_type": "uniform"}
    method = Neat(population=30, disabled_links=disabled_links, config=GROWING | varying)
    search = method.new_search(TASK, np.random.default_rng(3))
    config = method.decoder(TASK).config
    config.genome_type = neat.DefaultGenome
    if disabled_links == "inherit":
        config.genome_config.connection_gene_type = PlainlyInheritedLink
    population = neat.Population(config, seed=int(np.random.default_rng(3).integers(2**63)))
    population.run(assign, 8)
    for _ in range(8):
        search.tell(list(map(fitness, search.ask())))
    dump = search.encoding.dump
    assert list(map(dump, search.ask())) == list(map(dump, population.population.values()))


def test_stock_crossover_loses_links_that_plain_inheritance_keeps():
    stock, plain = (
        np.mean([genome.size()[1] for genome in grown(60, disabled_links=choice)[1]])
        for choice in ("stock", "inherit")
    )
    assert stock < plain


def test_the_global_generator_is_neither_changed_nor_used():
    def run(on_generation=None):
        return evolvarium.train(
            "neat", "pendulums", generations=4, population=20, on_generation=on_generation
        )

    before = random.getstate()
    first = run()
    assert random.getstate() == before
    assert neat.genome.choice is random.choice
    assert gc.isenabled()
    assert run(lambda _: random.seed(5)).history == first.history


def test_no_smallest_species_size_works():
    config = {"elitism": 0, "min_species_size": 0, "compatibility_threshold": 0.4}
    search = Neat(population=20, config=config).new_search(TASK, np.random.default_rng(0))
    for _ in range(10):
        search.tell([genome.key % 20 == 0 for genome in search.ask()])
    assert len(search.ask()) == 20


@pytest.mark.parametrize("feed_forward", [False, True])
def test_a_search_starts_from_a_genome_and_resumes(feed_forward):
    config = GROWING | {"feed_forward": feed_forward}
    decoder, genomes = grown(config=config)
    parent = decoder.dump(max(genomes, key=lambda genome: max(genome.nodes)))
    method = Neat(population=12, config=config)
    search, resumed = (method.new_search(TASK, np.random.default_rng(seed)) for seed in (1, 2))
    search.start_from(decoder.parse(parent))
    ends = {number: (source, target) for source, target, *_, number in parent["links"]}
    newest = max(ends)
    for generation in range(6):
        resumed.restore(unpacked(packed(search.state())))
        stored = list(map(decoder.dump, search.ask()))
        assert stored == list(map(decoder.dump, resumed.ask()))
        if generation == 0:
            assert [each == parent for each in stored] == [True] + [False] * 11
            old = {node[0] for node in parent["nodes"]}
            for each in stored:
                nodes = {node[0] for node in each["nodes"]}
                assert len(old - nodes) <= 1
                assert all(node > max(old) for node in nodes - old)
        for source, target, *_, number in (link for each in stored for link in each["links"]):
            assert number in ends or number > newest
            assert ends.setdefault(number, (source, target)) == (source, target)
        for each in (search, resumed):
            each.tell([len(genome["links"]) for genome in stored])
        assert search.state() == resumed.state()
    assert max(ends) > newest


@pytest.mark.parametrize("population", [2, 3, 7])
def test_tiny_populations_with_many_species_work(population):
    options = {"population": population, "config": {"compatibility_threshold": 0.01}}
    run = evolvarium.train("neat", "pendulums", generations=5, episode_steps=20, **options)
    assert run.evaluations == 5 * population


@pytest.mark.filterwarnings("ignore:NEAT networks with gauss")
def test_a_users_config_file_is_used_and_stored(tmp_path):
    path = tmp_path / "my config"
    path.write_text(
        "[NEAT]\r\npop_size = 12  # small\r\nfitness_threshold = 2.0\r\n"
        "[DefaultGenome]\r\nnum_inputs = 2\r\n"
        "feed_forward = True\r\nactivation_default = gauss\r\nactivation_options = gauss sin\r\n",
        encoding="utf-8-sig",
    )
    run = evolvarium.train(
        "neat", "pendulums", config=path, generations=3, episode_steps=50, out=tmp_path / "run"
    )
    path.unlink()
    assert run.evaluations == 36
    assert isinstance(evolvarium.load(tmp_path / "run").controller, InterpretedNetwork)
    assert evolvarium.evaluate(tmp_path / "run").fitness[0] == run.fitness


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"conn_ad_prob": 1}, "Did you mean 'conn_add_prob'"),
        ({"elitism": "some"}, "elitism"),
        ({"initial_connection": "most"}, "initial_connection"),
        ({"activation_default": "wobble", "activation_options": "wobble"}, "wobble"),
        ({"initial_connection": "partial"}, "partial_direct 0.5"),
        ({"weight_init_type": "cauchy"}, "weight_init_type"),
        ({"survival_threshold": "nan"}, "survival_threshold"),
        ({"bias_min_value": 40}, "min_value is above"),
        ({"enabled_default": "often"}, "enabled_default"),
        ({"reset_on_extinction": "often"}, "reset_on_extinction"),
        ({"fitness_threshold": "high"}, "fitness_threshold"),
        ({"fitness_threshold": 1, "fitness_criterion": "median"}, "fitness_criterion"),
        ({"time_constant_init_stdev": 0.5}, "ctrnn_step"),
        ("no such file", "Cannot read"),
    ],
)
def test_a_bad_config_is_refused_before_training(config, message):
    with pytest.raises(evolvarium.InputError, match=message):
        evolvarium.train("neat", "pendulums", config=config)
