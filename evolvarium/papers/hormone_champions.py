"""The hormone paper's analyses of its champions, which were evolved with noise."""

import contextlib
from collections.abc import Callable
from functools import partial

import numpy as np

from evolvarium.analysis import generalisation, traces
from evolvarium.analysis.explanation import Explanation, Finding
from evolvarium.analysis.plots.behaviour import angle_map_plot, sensor_scatter
from evolvarium.analysis.start_angles import start_angle_map
from evolvarium.analysis.statistics import rounded
from evolvarium.analysis.subject import NotApplicableError, Subject
from evolvarium.papers.hormone_comparisons import MARGIN, boxes, pairs
from evolvarium.papers.study import Claim, Findings, Picture, Runs
from evolvarium.papers.verdicts import alike, share_between, statistic_about

LONGEST_FAST_PERIOD = 7  # steps
ANGLES, SPEEDS = ("angle",), ("speed", "spin")  # how the sensors' names start


def of_the_best(
    *analyses: Callable[[Explanation], Finding], **wanted: int
) -> Callable[[Runs], Findings]:
    """Pictures of the fittest 2-cart champion."""

    def find(runs: Runs) -> Findings:
        best = runs.where(n_agents=2, **wanted).best()
        explanation = Explanation(Subject.of(best, None, {}))
        for analysis in analyses:
            with contextlib.suppress(NotApplicableError):  # such as a very short episode
                figure, caption = analysis(explanation)
                yield Picture(figure, f"The best with 2 carts. {caption}")

    return find


def correlated_sensors(noisy: Runs) -> Findings:
    runs = noisy.where(n_agents=2)
    found = [traces.sensor_correlations(traces.trace(champion)) for champion in runs.champions]
    caption = "Each 2-cart champion's strongest correlation of a hormone with a sensor."
    yield Picture(sensor_scatter(found, runs["fitness"]), caption)
    leading = np.array([each.most_influential or "" for each in found])
    by_angle = [name.startswith(ANGLES) for name in leading]
    yield Claim(
        "No champion's strongest correlation is with an angle",
        "none",
        share_between(0, 0.15, by_angle),
    )
    better_half = leading[runs["fitness"] >= np.median(runs["fitness"])]
    by_speed = share_between(0.75, 1, (name.startswith(SPEEDS) for name in better_half))
    yield Claim("In the better half, it is with speed or spin", "all of the best", by_speed)


def oscillations(noisy: Runs) -> Findings:
    yield from of_the_best(Explanation.periods)(noisy)
    are_fast = []
    for champion in noisy.where(n_agents=2).champions:
        with contextlib.suppress(NotApplicableError):
            periods = traces.oscillation_periods(traces.trace(champion).inner)
            are_fast.append(bool((periods <= LONGEST_FAST_PERIOD).mean(axis=0).max() > 0.5))
    claim = "Most of the time, a champion has a hormone with a period of 2 to 7 steps"
    yield Claim(claim, "often", share_between(0.5, 1, are_fast))


def start_angles(noisy: Runs) -> Findings:
    for carts in (2, 3):
        found = start_angle_map(noisy.where(n_agents=carts).best())
        median = rounded(float(np.median(found.fitness)))
        yield Picture(
            angle_map_plot(found), f"The best with {carts} carts. Its median is {median}."
        )
    champions = noisy.where(n_agents=2).champions
    maps = np.array([start_angle_map(each).fitness for each in champions])
    for name, percent, papers in (
        ("median", 50, 0.61),
        ("lower quartile", 25, 0.23),
        ("upper quartile", 75, 0.70),
    ):
        evidence = statistic_about(papers, maps, partial(np.percentile, q=percent))
        yield Claim(f"The {name} over all starts and 2-cart champions", f"{papers:.2f}", evidence)


def scaling(noisy: Runs) -> Findings:
    found = [generalisation.transfer(each) for each in noisy.where(n_agents=3).champions]
    fitness = {carts: np.array([each[carts] for each in found]) for carts in found[0]}
    yield boxes("The 3-cart champions, with no further evolution.", {"AHHS": fitness})
    evidence = alike(pairs(fitness, dict.fromkeys(fitness, fitness[3]), 1, 2, 4, 5), MARGIN)
    yield Claim("3-cart champions do as well with other numbers", "no difference", evidence)
