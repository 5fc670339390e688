"""CMA-ES, from the `cma` package, with restarts."""

import contextlib
import math
import warnings
import weakref
from collections.abc import Iterator
from functools import cache, partial
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from evolvarium.core.arrays import Array
from evolvarium.core.encoding import Encoding
from evolvarium.core.process_wide import LIBRARY_GLOBALS
from evolvarium.core.search import State
from evolvarium.evolution.vectors import LARGEST_FIRST_STEP, VectorSearch

LONGEST_ATTEMPT = 2000  # generations
MOST_GENES_FOR_FULL_COVARIANCE = 1000
SMALLEST_POPULATION = 6
WELL_CONDITIONED = 1e8  # below this condition number, `cma` leaves the coordinates as they are


class CmaEs(VectorSearch):
    """`cma` can save itself only as a pickle, so an attempt is restored by telling it again."""

    def __init__(self, encoding: Encoding, population: int, rng: np.random.Generator) -> None:
        super().__init__(encoding, max(population, SMALLEST_POPULATION), rng)
        self._strategy: Any = None
        self._first_mean: Array = np.zeros(len(self.encoding.low))

    def start_from(self, parent: Array) -> None:
        self._first_mean = self.encoding.scaled(parent[0])

    def propose(self) -> Array:
        if self._strategy is None:
            self._begin(self._first_mean, self.encoding.step_size, int(self.rng.integers(2**63)))
        self._sample()
        return self.encoding.unscaled(np.array(self._points))

    def learn(self, genomes: Array, fitness: Array) -> None:
        self._update(fitness)
        stalled = self._strategy.stds.max() < 1e-6
        if stalled or self._strategy.sigma > 1e3 or len(self._told) >= LONGEST_ATTEMPT:
            self._strategy = None

    def _begin(self, mean: Array, step_size: float, seed: int) -> None:
        with warnings.catch_warnings(action="ignore"):
            import cma

        normal = np.random.default_rng(seed).standard_normal
        options = {
            "popsize": self.population,
            "randn": lambda *shape: normal(shape),
            "seed": math.nan,  # leaves numpy's global generator alone
            "CMA_diagonal": len(mean) > MOST_GENES_FOR_FULL_COVARIANCE,
            "CMA_mirrors": 0,
            "verbose": -9,
            "signals_filename": "",
        }
        with _one_thread():
            self._strategy = cma.CMAEvolutionStrategy(mean, step_size, options)
        if not options["CMA_diagonal"]:
            self._strategy.sm.norm = partial(_mahalanobis_norm, weakref.proxy(self._strategy.sm))
        self._beginning: dict[str, Any] = {"mean": mean, "step_size": step_size, "seed": seed}
        self._told: list[Array] = []

    def _sample(self) -> None:
        from cma.evolution_strategy import get_CMASolutionDict

        strategy = self._strategy
        # The slow archive of points serves only to undo a change of coordinates.
        is_plain = strategy.gp.isidentity and strategy.condition_number < WELL_CONDITIONED
        strategy.sent_solutions = get_CMASolutionDict(not is_plain)()
        with _one_thread():
            self._points = strategy.ask()

    def _update(self, fitness: Array) -> None:
        with _one_thread():
            self._strategy.tell(self._points, (-fitness).tolist(), check_points=False)
        self._told.append(fitness)

    def state(self) -> State:
        if self._strategy is None:
            return super().state()
        now = {
            "mean": np.array(self._strategy.mean),
            "step_size": float(self._strategy.stds.mean()),
        }
        return super().state() | {
            "beginning": self._beginning,
            "told": np.array(self._told),
            "now": now,
        }

    def restore(self, state: State) -> None:
        super().restore(state)
        self._strategy = None
        if "told" in state:
            self._begin(**state["beginning"])
            for fitness in state["told"]:
                self._sample()
                self._update(fitness)
            if not np.array_equal(self._strategy.mean, state["now"]["mean"]):
                # Another BLAS or Python rounded differently; go on from where the search stood.
                self._begin(**state["now"], seed=int(self.rng.integers(2**63)))


class WideningCmaEs(CmaEs):
    """Starts again with twice the step while most of its first generation scores alike.

    So a small first step, which some tasks need, does not strand it on another's plateau.
    """

    def learn(self, genomes: Array, fitness: Array) -> None:
        step = 2 * self._beginning["step_size"]
        is_plateau = np.mean(fitness == np.median(fitness)) > 0.5
        if is_plateau and not self._told and step <= LARGEST_FIRST_STEP:
            self._begin(self._first_mean, step, int(self.rng.integers(2**63)))
        else:
            super().learn(genomes, fitness)


def _mahalanobis_norm(sampler: Any, vector: Array) -> float:
    """The sampler's own adds the same numbers in the same order, but one by one in Python."""
    return np.add.accumulate((np.dot(sampler.B.T, vector) / sampler.D) ** 2)[-1] ** 0.5


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


@contextlib.contextmanager
def _one_thread() -> Iterator[None]:
    """BLAS adds in an order that depends on its threads, and so would the whole run."""
    with LIBRARY_GLOBALS, _thread_pools().limit(limits=1, user_api="blas"):
        yield
