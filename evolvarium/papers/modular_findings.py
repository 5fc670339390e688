"""The modular paper's figures and claims."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np

from evolvarium.analysis import own_sections
from evolvarium.analysis.explanation import Explanation
from evolvarium.analysis.mutation import MutationEffects, mutation_effects
from evolvarium.analysis.plots.comparison import (
    Band,
    Series,
    box_plot,
    curve_plot,
    quartile_band,
)
from evolvarium.analysis.plots.style import colour
from evolvarium.analysis.subject import Subject
from evolvarium.analysis.wiring import network
from evolvarium.core.arrays import Array
from evolvarium.papers.study import Claim, Findings, Picture, Runs
from evolvarium.papers.verdicts import exceeds, share_about, statistic_about
from evolvarium.training.history import History

METHODS = "modular-age", "age"
SERIES = Series("modular", colour(0)), Series("non-modular", colour(1))
PEAK_GENERATION = 200


def _both(runs: Runs, measure: Callable[[Runs], Array]) -> tuple[Array, Array]:
    modular, plain = (measure(runs.where(method=method)) for method in METHODS)
    return modular, plain


def _last(column: str) -> Callable[[Runs], Array]:
    return lambda runs: np.array([history[-1][column] for history in runs.histories])


def _boxes(samples: Sequence[Array], measure: str, caption: str) -> Picture:
    return Picture(box_plot(SERIES, samples, [], measure), caption)


def mean_fitness(runs: Runs) -> Findings:
    bands = [
        quartile_band([(each["generation"], each["mean_fitness"]) for each in own.histories])
        for own in (runs.where(method=method) for method in METHODS)
    ]
    figure = curve_plot(SERIES, bands, "generation", "the population's mean fitness")
    yield Picture(figure, "Medians over runs, between the quartiles.")
    evidence = exceeds({"": _both(runs, _last("mean_fitness"))})
    yield Claim("Modular populations end with the higher mean fitness", "significant", evidence)


def best_fitness(runs: Runs) -> Findings:
    best = _both(runs, _last("best_fitness"))
    yield _boxes(best, "fitness", "The last generation's best, on that generation's trials.")
    yield Claim(
        "The last generation's best is better if modular", "p < 0.0001", exceeds({"": best})
    )
    yield from champions(runs, "")


def champions(runs: Runs, how: str) -> Findings:
    held_out = _both(runs, lambda own: own["held_out"])
    yield _boxes(held_out, "held-out score", f"The champions on 100 fresh trials{how}.")
    contacts = _both(runs, lambda own: own["wall_contacts"])
    yield _boxes(contacts, "wall contacts a trial", f"The same champions{how}.")
    for claim, samples in (
        ("score higher on fresh trials", held_out),
        ("choose the better arm more often", _both(runs, lambda own: own["adaptivity"])),
    ):
        yield Claim(
            f"Modular champions {claim}{how}", "implied", exceeds({"": samples}), ("champions",)
        )


def module_counts(runs: Runs) -> Findings:
    modular = runs.where(method="modular-age")
    histories = modular.histories
    series = [Series("all modules", colour(4)), Series("with an input and an output", colour(0))]
    bands = [_mean_band(histories, column) for column in ("modules", "working_modules")]
    figure = curve_plot(series, bands, "generation", "modules")
    yield Picture(figure, "Of each generation's best: the mean over runs, and its standard error.")
    if len(histories[0]) > PEAK_GENERATION:
        early = np.array([history[PEAK_GENERATION]["modules"] for history in histories])
        yield Claim("Modules around generation 200", "3", statistic_about(3, early, np.mean))
    working = _last("working_modules")(modular)
    claim = "Modules with an input and an output, at the end"
    yield Claim(claim, "1.95 ± 0.20", statistic_about(1.95, working, np.mean))
    yield Claim("Networks with several such modules", "80%", share_about(0.8, working > 1))
    networks = [each for each in map(network, modular.champions) if each.working_modules > 1]
    parted = share_about(0.75, (each.parts("IR", "Reward") for each in networks))
    yield Claim("Those that part IR from Reward", "75%", parted, ("champions", "parting"))


def _mean_band(histories: list[History], column: str) -> Band:
    values = np.array([history[column] for history in histories])
    mean, error = values.mean(axis=0), values.std(axis=0) / np.sqrt(max(len(values) - 1, 1))
    return Band(histories[0]["generation"], np.array([mean - error, mean, mean + error]))


def best_network(runs: Runs) -> Findings:
    best = runs.where(method="modular-age").best()
    figure, caption = own_sections.network(Explanation(Subject.of(best, None, {})))
    yield Picture(figure, f"The fittest modular champion. {caption}")


@lru_cache(maxsize=1)  # Figures 11 and 12 are of the same mutants
def _effects(runs: Runs) -> list[list[MutationEffects]]:
    return [list(map(mutation_effects, runs.where(method=method).champions)) for method in METHODS]


def robustness(runs: Runs) -> Findings:
    found = _effects(runs)
    changes = [np.array([each.robustness for each in own]) for own in found]
    yield _boxes(changes, "mean change of fitness", "Over 1,000 mutants of each champion.")
    shares = [
        change / [each.parent or 1 for each in own]
        for change, own in zip(changes, found, strict=True)
    ]
    for claim, papers, (modular, plain) in (
        ("Mutations cost non-modular networks more fitness", "p < 0.0002", changes),
        ("The same, as a share of the parent's fitness", "not tested", shares),
    ):
        yield Claim(claim, papers, exceeds({"": (-plain, -modular)}), ("champions",))


def pleiotropy(runs: Runs) -> Findings:
    modular, plain = (np.array([each.pleiotropy for each in own]) for own in _effects(runs))
    yield _boxes((modular, plain), "share of pleiotropic mutants", "Over the same mutants.")
    claim = "Non-modular networks have more pleiotropic mutations"
    yield Claim(claim, "p < 0.0002", exceeds({"": (plain, modular)}), ("champions",))
