"""A user's Controller gets all that a built-in method gets."""

import json
import math
import pickle

import gymnasium as gym
import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import stats
from support import PENDULUMS, play

import evolvarium
from evolvarium import Genes, RuleError, analysis, maths
from evolvarium.simulation.rollout import Simulator
from evolvarium.training.run import Training

SHORT = {"generations": 3, "population": 10, "episode_steps": 60}


class Network(evolvarium.Controller):
    """Leaky neurons."""

    neurons: int = 3
    leak: float = 0.25

    def genes(self, body):
        return {"inputs": Genes((self.neurons, len(body.sensors)), -2, 2), "bias": Genes((), -1, 1)}

    def memory(self, body):
        return {"level": self.neurons, "age": int}

    def start(self, genes, memory, agent):
        memory.level[0] = agent.observation[0]

    def act(self, genes, memory, agent):
        memory.age += 1
        for i, level in enumerate(memory.level):
            total = genes.bias + maths.dot(genes.inputs[i], agent.observation)
            memory.level[i] += self.leak * (total - level)
        for k in range(len(agent.action)):
            agent.action[k] = 2 * math.tanh(memory.level[k])

    def ablations(self):
        return {"bias": {"bias": 0}}

    def analyses(self):
        def levels(explanation):
            figure = Figure()
            figure.subplots().plot(explanation.episode.state["level"].values[:, 0])
            return figure, "<b>As they rise.</b>"

        return {"Levels": levels}


class Gossip(evolvarium.Controller):
    """Passes its first sensor to the right, and its second to the left, with a little noise."""

    def genes(self, body):
        return {"noise": Genes((), 0, 0.5)}

    def message_size(self, body):
        return 1

    @staticmethod
    def act(genes, memory, agent):
        agent.to_right[0], agent.to_left[0] = agent.observation[0], agent.observation[1]
        agent.action[0] = agent.from_left[0] + agent.normal(0, genes.noise)
        agent.action[1] = agent.from_right[0] + genes.noise * agent.uniform(-1, 1)


evolvarium.register("network", Network)
evolvarium.register("gossip", Gossip)
SEEN = np.random.default_rng(0).random((6, 3, 10), np.float32)


def test_a_controller_does_what_numpy_does():
    inputs = np.random.default_rng(1).uniform(-1, 1, (4, 10))
    policy = Network(neurons=4, leak=0.5).policy("pendulums", inputs=inputs, bias=0.25)
    for _ in range(2):
        policy.reset()
        level = np.c_[SEEN[0, :, 0], np.zeros((3, 3))]
        for seen in SEEN:
            level += 0.5 * (0.25 + seen @ inputs.T - level)
            assert policy.act(seen) == pytest.approx(
                (2 * np.tanh(level[:, :2])).clip(-1, 1), abs=1e-5
            )
    assert policy.state()["level"].values == pytest.approx(level, abs=1e-5)
    assert policy.state()["memory"].values.tolist() == [[6]] * 3


def test_a_toggle_flips_once_each_time_that_its_trigger_rises():
    toggles = evolvarium.load("zoo:tmaze-toggles").settings.method.replace(toggles=1)
    genes = {"trigger": [[0, 0, 0, 1]], "threshold": 0.5, "bias": 0.125, "laws": [[[0, 0.5, 0, 0]]]}
    policy = toggles.policy("tmaze", **genes)
    actions = [policy.act([[0, 1, 0, end]]).item() for end in (0, 1, 1, 0, 1, 0)]
    assert actions == [0.125 + 0.5 * sign for sign in (1, -1, -1, -1, 1, 1)]


def test_the_built_in_ctrnn_follows_its_equation():
    rng = np.random.default_rng(2)
    inputs, links, bias, rate = (rng.uniform(0.1, 1, shape) for shape in ((4, 10), (4, 4), 4, 4))
    ctrnn = evolvarium.load("zoo:pendulums-ctrnn").settings.method.replace(neurons=4)
    policy = ctrnn.policy("pendulums", inputs=inputs - 0.5, links=links, bias=bias, rate=rate)
    level = np.zeros((3, 4))
    for seen in SEEN:
        level += rate * (bias + seen @ (inputs - 0.5).T + np.tanh(level) @ links.T - level)
        assert policy.act(seen) == pytest.approx((2 * np.tanh(level[:, :2]) - 1).clip(-1), abs=1e-5)


@pytest.mark.parametrize("search", ["genetic", "cma-es", "differential", "random"])
@pytest.mark.parametrize("method", ["network", "gossip"])
def test_every_search_drives_it_and_its_file_replays(method, search, tmp_path):
    run = evolvarium.train(method, "pendulums", search=search, n_agents=3, out=tmp_path, **SHORT)
    assert evolvarium.evaluate(tmp_path, held_out=True).fitness[0] == run.held_out


def test_the_genome_is_the_genes_in_order_and_is_stored_by_name(tmp_path):
    run = evolvarium.train("network", "pendulums", out=tmp_path, **SHORT)
    stored = json.loads((tmp_path / "champion.json").read_text())["genome"]
    genome = run.settings.method.decoder(run.settings.task).parse(stored)[0]
    assert genome.tolist() == [*np.ravel(stored["inputs"]), stored["bias"]]
    with pytest.raises(evolvarium.InputError, match="should hold the genes inputs, bias"):
        evolvarium.TrainedPolicy(run.settings, {"inputs": stored["inputs"]})


def test_a_resumed_run_ends_like_an_unbroken_one():
    run = evolvarium.train("gossip", "pendulums", **SHORT)
    first = Training(run.settings, Simulator())
    first.advance()
    resumed = Training(run.settings, Simulator(), first.checkpoint())
    resumed.advance_for(math.inf)
    assert resumed.history == run.history


def test_developed_genes_must_have_one_shape_for_all_genomes():
    class Pruning(Gossip):
        def genes(self, body):
            return {"weights": Genes(4, -1, 1)}

        def develop(self, genes, body):
            return {"weights": genes["weights"][:, (genes["weights"] < 0).any(axis=0)]}

    with pytest.raises(evolvarium.InputError, match="same names and shapes"):
        Pruning().policy("pendulums", weights=[-1, 1, 1, 1])


def test_a_checkpoint_from_before_the_genes_were_edited_is_refused(monkeypatch):
    settings = evolvarium.train("gossip", "pendulums", **SHORT).settings
    first = Training(settings, Simulator())
    first.advance()
    monkeypatch.setattr(Gossip, "genes", lambda self, body: {"noise": Genes(500, 0, 1)})
    with pytest.raises(evolvarium.InputError, match="do not fit 'gossip'"):
        Training(settings, Simulator(), first.checkpoint())


@pytest.mark.parametrize("controller", [Network(), Gossip()], ids=["network", "gossip"])
def test_an_episode_has_the_same_bits_in_lanes_in_an_env_and_in_plain_python(controller):
    options = {"n_agents": 3, "start": "random", "episode_steps": 80}
    policy = controller.policy("pendulums", **{"inputs": 0.3} if controller == Network() else {})
    scores = evolvarium.evaluate([policy] * 40, "pendulums", **options).fitness
    in_env = play(gym.make(PENDULUMS, **options), pickle.loads(pickle.dumps(policy)), seed=0)
    with evolvarium.plain_python():
        plain = evolvarium.evaluate(policy, "pendulums", **options)
    assert {*scores, in_env["fitness"], *plain.fitness} == {scores[0]}
    assert plain.engine == "python"


def test_messages_reach_the_neighbours_a_step_later():
    policy = Gossip().policy("pendulums", noise=0)
    first, second = policy.act(SEEN[0]), policy.act(SEEN[1])
    assert not first.any()
    assert second.T.tolist() == [[0, *SEEN[0, :2, 0]], [*SEEN[0, 1:, 1], 0]]
    deaf = policy.ablations()["messages"]
    assert not any(deaf.act(seen).any() for seen in SEEN)


def test_random_numbers_follow_the_seed_and_their_distributions():
    policy = Gossip().policy("pendulums", noise=0.125)

    def draws(seed):
        policy.reset(seed)
        return 8 * np.array([policy.act(np.zeros((2, 10))) for _ in range(2000)])

    found = draws(1)
    assert stats.kstest(found[..., 0].ravel(), "norm").pvalue > 1e-3
    assert stats.kstest(found[..., 1].ravel(), "uniform", (-1, 2)).pvalue > 1e-3
    assert abs(np.corrcoef(found.reshape(-1, 4).T) - np.eye(4)).max() < 0.08
    assert np.array_equal(found, draws(1))
    assert not np.array_equal(found, draws(2))


def test_a_lucky_episode_does_not_pick_a_random_controllers_champion():
    history = evolvarium.train("gossip", "pendulums", **SHORT).history
    assert history["best_so_far"][-1] not in history["best_fitness"]


def test_it_trains_on_a_gymnasium_id_and_on_workers(tmp_path):
    assert evolvarium.train("network", "CartPole-v1", **SHORT).held_out > 9
    experiment = {"task": "pendulums", "methods": ["network"], "leak": [0.1, 0.9], "replicates": 1}
    rows = evolvarium.compare(experiment | SHORT, tmp_path, workers=1).rows
    alone = evolvarium.train("network", "pendulums", leak=0.9, seed=rows[1]["seed"], **SHORT)
    assert rows[1]["held_out"] == alone.held_out != rows[0]["held_out"]


def test_analyze_shows_its_own_sections_and_ablations(tmp_path):
    champion = evolvarium.train("network", "pendulums", **SHORT).champion
    unbiased = evolvarium.TrainedPolicy(champion.settings, champion.genome | {"bias": 0})
    intact, losses = analysis.ablations(champion)
    assert intact - losses["bias"] == pytest.approx(evolvarium.evaluate(unbiased).fitness[0])
    page = evolvarium.analyze(champion, tmp_path).read_text(encoding="utf-8")
    assert "&lt;b&gt;As they rise." in page
    assert (tmp_path / "analysis-figures/levels.pdf").exists()


def with_act(act, genes=None, **more):
    members = {"genes": lambda self, body: genes or {"w": Genes(3, 0, 1)}, "act": act}
    return type("Faulty", (evolvarium.Controller,), members | more | {"__module__": __name__})


def one_too_far(self, genes, memory, agent):
    for index in range(len(agent.observation)):
        agent.action[0] += genes.w[index]


def rarely_too_far(self, genes, memory, agent):
    memory.age += 1
    agent.action[0] = agent.action[1] = genes.w[memory.age // 10]


def test_an_index_out_of_range_is_found_before_a_folder_is_made(tmp_path):
    evolvarium.register("too-far", with_act(one_too_far))
    with pytest.raises(RuleError, match=r"(?s)genes.w\[index\].*out of range"):
        evolvarium.train("too-far", "pendulums", out=tmp_path / "run")
    with pytest.raises(RuleError, match="out of range"):
        evolvarium.compare({"task": "pendulums", "methods": "too-far"}, tmp_path / "experiment")
    assert not list(tmp_path.iterdir())


def test_an_index_that_goes_out_of_range_later_stops_the_run():
    evolvarium.register("too-far", with_act(rarely_too_far, memory=lambda *_: {"age": int}))
    with pytest.raises(RuleError, match=r"(?s)age // 10.*genes.w is out of range: there are 3"):
        evolvarium.train("too-far", "pendulums", workers=2)
    assert evolvarium.train("too-far", "pendulums", **SHORT | {"episode_steps": 29}).steps == 870


def test_print_works_in_plain_python(capsys):
    talker = with_act(lambda self, genes, memory, agent: print(genes))().policy("tmaze")
    with pytest.raises(RuleError, match="plain_python"):
        evolvarium.evaluate(talker, "tmaze")
    with evolvarium.plain_python():
        evolvarium.evaluate(talker, "tmaze", episode_steps=1)
    assert capsys.readouterr().out == "genes(w=[0.5 0.5 0.5])\n" * 4


def test_a_nan_action_is_rest_in_a_run():
    def act(self, genes, memory, agent):
        agent.action[0] = agent.observation[0] / agent.observation[0]

    policy = with_act(act)().policy("pendulums")
    assert policy.act(np.zeros((1, 10))).tolist() == [[-1, 0]]


def test_memory_and_constants_hold_truth_values_and_whole_numbers():
    def act(self, genes, memory, agent):
        memory.on = not memory.on
        memory.seen[self.order[1]] = memory.on and self.used[1]
        agent.action[0] = memory.seen[0] - 0.5 * memory.on

    constants = {"order": np.array([1, 0], np.uint8), "used": np.array([False, True])}
    more = {"memory": lambda *_: {"on": bool, "seen": (bool, 2)}, "constants": lambda *_: constants}
    policy = with_act(act, **more)().policy("tmaze")
    assert [policy.act(np.zeros((1, 4))).item() for _ in range(3)] == [0.5, 0, 0.5]


def test_a_controller_without_genes_is_scored():
    evolvarium.register("fixed", with_act(idle, {"none": Genes(0, 0, 1)}))
    run = evolvarium.train("fixed", "pendulums", **SHORT)
    assert run.history["mean_fitness"] == pytest.approx([run.fitness] * 3)
    with pytest.raises(evolvarium.InputError, match="at least one gene"):
        evolvarium.train("fixed", "pendulums", search="cma-es")


def test_an_edit_to_a_helper_takes_effect_in_the_same_process():
    space = {"GAIN": 0.25}
    exec("def helper(): return GAIN\ndef act(g, m, agent): agent.action[0] = helper()", space)
    controller, actions = with_act(staticmethod(space["act"]))(), []
    for edit in ("", "GAIN = 0.5", "def helper(by=-1): return by * GAIN", "GAIN = 0.25"):
        exec(edit, space)
        actions.append(controller.policy("tmaze").act(np.zeros((1, 4))).item())
    assert actions == [0.25, 0.5, -0.5, -0.25]


def hoarding(self, genes, memory, agent):
    self.last = agent.observation[0]


def meddling(self, genes, memory, agent):
    genes.w[0] += 1


def dividing(self, genes, memory, agent):
    agent.action[0] = math.sqrt(-genes.w[0])


def idle(self, genes, memory, agent):
    pass


@pytest.mark.parametrize(
    ("part", "message"),
    [
        (with_act(hoarding), "Unknown field of self 'last'"),
        (with_act(meddling), "genes.w cannot be changed"),
        (with_act(dividing), "action to NaN"),
        (with_act(lambda self, genes, memory, agent: agent.observations), "mean 'observation'"),
        (with_act(lambda self, genes, memory, agent: genes.w[:2]), "must return nothing"),
        (with_act(lambda genes, memory, agent: None), "@staticmethod"),
        (with_act(idle, {"w": (3, 1, 0)}), "low no higher"),
        (with_act(idle, {"w": 3}), r"must be Genes\(shape, low, high\)"),
        (with_act(idle, {"w": Genes(2.5, 0, 1)}), "whole numbers"),
        (with_act(idle, {"w": Genes(3, [0, 0], 1)}), r"fit \(3,\)"),
        (with_act(idle, {"w": Genes((10**5, 10**5), 0, 1)}), "limit"),
        (with_act(idle, {"my genes": Genes(3, 0, 1)}), "follow a dot"),
        (with_act(idle, memory=lambda *_: {"mode": str}), "float, int or bool"),
        (with_act(idle, memory=lambda *_: None), "must be a dict"),
    ],
)
def test_the_checker_names_the_fault(part, message):
    with pytest.raises(evolvarium.InputError, match=message):
        evolvarium.check(part)


def test_the_checker_points_at_a_line_that_did_not_vectorise(recwarn):
    def act(self, genes, memory, agent):
        agent.action[0] = genes.table[int(99 * agent.observation[0])]

    evolvarium.check(Network)
    assert not recwarn.list
    with pytest.warns(UserWarning, match=r"(?s)genes.table\[int.*did not vectorise"):
        evolvarium.check(with_act(act, {"table": Genes(100, -1, 1)}))
