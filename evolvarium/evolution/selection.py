"""Ways to choose parents. Each returns indices into `fitness`."""

import numpy as np

from evolvarium.core.arrays import Array


def proportional(fitness: Array, count: int, rng: np.random.Generator) -> Array:
    """In proportion to fitness, less the lowest if that is negative."""
    wheel = np.cumsum(fitness - min(fitness.min(), 0))
    if wheel[-1] == 0:
        return rng.integers(len(fitness), size=count)
    return np.searchsorted(wheel / wheel[-1], rng.random(count), side="right")


def tournament(fitness: Array, count: int, rng: np.random.Generator, size: int) -> Array:
    entrants = rng.integers(len(fitness), size=(count, size))
    winners: Array = entrants[np.arange(count), fitness[entrants].argmax(axis=1)]
    return winners


def truncation(fitness: Array, count: int, rng: np.random.Generator, share: float) -> Array:
    """Evenly among the best."""
    best = ranking(fitness)[: max(round(share * len(fitness)), 1)]
    return best[rng.integers(len(best), size=count)]


def ranking(fitness: Array) -> Array:
    """Best first; ties keep their order, on every machine."""
    return np.argsort(-fitness, kind="stable")
