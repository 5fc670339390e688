import cma
import numpy as np
import pytest
from scipy import stats
from threadpoolctl import threadpool_limits

import evolvarium
from evolvarium.envs.pendulums.task import BODY
from evolvarium.evolution import selection
from evolvarium.training.evolutionary import SEARCHES


class Point(evolvarium.VectorEncoding):
    def __init__(self):
        super().__init__(BODY, [-1.0] * 6, [3.0] * 6, mutation_rate=0.3)

    def decode(self, genomes):
        raise NotImplementedError


def new(name, population=40):
    return SEARCHES[name](Point(), population, np.random.default_rng(0))


def closeness(genomes):
    return 1 / (1 + ((genomes - 2) ** 2).sum(axis=1))


@pytest.mark.parametrize(
    ("scheme", "fitness", "extra", "chances"),
    [
        (selection.proportional, [1, 2, 5, 2], (), [0.1, 0.2, 0.5, 0.2]),
        (selection.proportional, [-1, 0, 2, -1], (), [0, 0.25, 0.75, 0]),
        (selection.proportional, [0, 0, 0, 0], (), [0.25] * 4),
        (selection.proportional, [-2, -2, -2, -2], (), [0.25] * 4),
        (selection.tournament, [1, 2, 3, 4], (2,), [1 / 16, 3 / 16, 5 / 16, 7 / 16]),
        (selection.truncation, [4, 1, 3, 2], (0.5,), [0.5, 0, 0.5, 0]),
    ],
)
def test_selection_chances(scheme, fitness, extra, chances):
    counts = np.bincount(
        scheme(np.float64(fitness), 20_000, np.random.default_rng(0), *extra), minlength=4
    )
    possible = np.array(chances) > 0
    assert not counts[~possible].any()
    assert stats.chisquare(counts[possible], 20_000 * np.array(chances)[possible]).pvalue > 1e-3


def test_the_three_best_survive_unchanged():
    search = new("genetic")
    parents = search.ask()
    search.tell(np.arange(40))
    assert np.array_equal(search.ask()[:3], parents[[39, 38, 37]])


@pytest.mark.parametrize(
    ("name", "goal"), [("genetic", 0.95), ("cma-es", 0.9999), ("differential", 0.9999)]
)
def test_searches_climb_a_hill_within_bounds(name, goal):
    search, best = new(name), 0
    for _ in range(100):
        genomes = search.ask()
        assert ((genomes >= -1) & (genomes <= 3)).all()
        search.tell(closeness(genomes))
        best = max(best, closeness(genomes).max())
    assert best > goal


@pytest.mark.parametrize("name", ["genetic", "cma-es", "widening-cma-es", "differential", "random"])
def test_searches_pass_the_public_checker_and_refuse_misuse(name):
    evolvarium.check(SEARCHES[name])
    search = new(name)
    with pytest.raises(evolvarium.InputError, match="before ask"):
        search.tell([1] * 40)
    search.ask()
    for misuse, message in (
        (search.ask, "twice"),
        (search.state, "between"),
        (lambda: search.tell([1]), "40 fitness values"),
        (lambda: search.tell([np.nan] * 40), "NaN"),
    ):
        with pytest.raises(evolvarium.InputError, match=message):
            misuse()


def first_steps(name, fitness, generations):
    encoding = Point()
    encoding.mutation_step = 0.001
    search = SEARCHES[name](encoding, 40, np.random.default_rng(0))
    for _ in range(generations):
        genomes = search.ask()
        yield genomes
        search.tell(fitness(genomes))


def test_widening_cma_es_doubles_its_step_on_a_plateau():
    steps = first_steps("widening-cma-es", lambda genomes: np.zeros(40), 7)
    spreads = np.array([genomes.std(axis=0).mean() for genomes in steps])
    assert spreads[1:] / spreads[:-1] == pytest.approx([2] * 6, rel=0.2)


def test_widening_cma_es_is_plain_cma_es_on_a_slope():
    plain, widening = ([*first_steps(name, closeness, 5)] for name in ("cma-es", "widening-cma-es"))
    assert np.array_equal(plain, widening)


def test_cma_es_goes_on_from_its_mean_if_a_replay_strays():
    search, resumed = new("cma-es"), new("cma-es")
    for _ in range(60):
        search.tell(closeness(search.ask()))
    state = search.state()
    resumed.restore(state | {"told": -state["told"]})
    assert closeness(resumed.ask()).mean() > 0.9


@pytest.mark.parametrize(("size", "generations"), [(4, 70), (40, 10), (300, 3), (1001, 3)])
def test_cma_es_takes_the_packages_own_steps(size, generations):
    def fitness(points):
        """A valley so narrow that `cma` changes its coordinates, given time."""
        return -abs(points[:, 1:].sum(axis=1) - points[:, 0])

    class Unbounded(evolvarium.VectorEncoding):
        decode = None

        def unscaled(self, points):
            return points

    encoding = Unbounded(None, -np.ones(size), np.ones(size))
    search = SEARCHES["cma-es"](encoding, 20, np.random.default_rng(0))
    normal = np.random.default_rng(np.random.default_rng(0).integers(2**63)).standard_normal
    options = {"popsize": 20, "CMA_mirrors": 0, "CMA_diagonal": size > 1000, "verbose": -9}
    options |= {"randn": lambda *shape: normal(shape), "seed": np.nan}
    stock = cma.CMAEvolutionStrategy(np.zeros(size), encoding.step_size, options)
    with threadpool_limits(1):
        for _ in range(generations):
            points = stock.ask()
            assert np.array_equal(search.ask(), points)
            stock.tell(points, (-fitness(np.array(points))).tolist())
            search.tell(fitness(np.array(points)))
    assert stock.gp.isidentity == (size > 4)


def test_cma_es_needs_a_vector():
    with pytest.raises(evolvarium.InputError, match="vectors of numbers"):
        evolvarium.train("age", "tmaze", search="cma-es")
