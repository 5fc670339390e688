"""The hormone paper's comparisons of methods and settings."""

import dataclasses
import time

import numpy as np

from evolvarium.analysis.plots.comparison import grouped_boxes
from evolvarium.core.arrays import Array
from evolvarium.papers.study import Claim, Findings, Picture, Runs
from evolvarium.papers.verdicts import Pairs, alike, exceeds, median_about
from evolvarium.training.champion import TrainedPolicy
from evolvarium.training.evaluation import evaluate

ByCarts = dict[int, Array]

MARGIN = 0.05  # of fitness; a smaller difference counts as none
TIMED_CHAMPIONS, TIMED_COPIES = 10, 32


def pairs(first: ByCarts, second: ByCarts, *carts: int) -> Pairs:
    return {
        f"{count} cart{'s' * (count > 1)}": (first[count], second[count])
        for count in carts or first
    }


def boxes(caption: str, samples: dict[str, ByCarts], across: str = "carts") -> Picture:
    return Picture(grouped_boxes(samples, across, "champion's fitness"), caption)


def against_neat(ahhs: Runs, neat: Runs) -> Findings:
    yield from _ahhs_and_neat(ahhs.by("n_agents"), neat.by("n_agents"), "", ("NEAT",))
    median = median_about(0.59, neat.where(n_agents=2)["fitness"])
    yield Claim("NEAT's median with 2 carts", "0.59", median, ("NEAT",))


def with_the_literal_motor(ahhs: Runs, neat: Runs) -> Findings:
    fitness = ahhs.by("n_agents"), neat.by("n_agents")
    yield from _ahhs_and_neat(*fitness, ", with the literal motor", ("NEAT", "untuned"))


def _ahhs_and_neat(ahhs: ByCarts, neat: ByCarts, how: str, departures: tuple[str, ...]) -> Findings:
    yield boxes(f"AHHS and NEAT{how}.", {"AHHS": ahhs, "NEAT": neat})
    for claim, compared in (
        ("NEAT beats AHHS with 1 cart", pairs(neat, ahhs, 1)),
        ("AHHS beats NEAT with 2 to 5 carts", pairs(ahhs, neat, 2, 3, 4, 5)),
    ):
        yield Claim(claim + how, "p < 0.05", exceeds(compared), departures)


def messages(talking: Runs, silent: Runs) -> Findings:
    fitness = {"with messages": talking.by("n_agents"), "without": silent.by("n_agents")}
    yield boxes("NEAT with and without its message channels.", fitness)
    evidence = alike(pairs(fitness["with messages"], fitness["without"]), MARGIN)
    yield Claim("NEAT does as well with messages as without", "no difference", evidence, ("NEAT",))


def noise(ahhs: Runs, noisy: Runs) -> Findings:
    plain, shaken = ahhs.by("n_agents"), noisy.by("n_agents")
    yield boxes("AHHS with and without noisy phases.", {"AHHS": plain, "AHHS with noise": shaken})
    yield Claim("Noise helps with 5 carts", "p < 0.05", exceeds(pairs(shaken, plain, 5)))
    yield Claim("No noise is better with 1 cart", "p < 0.05", exceeds(pairs(plain, shaken, 1)))


def rule_counts(ahhs: Runs, others: Runs) -> Findings:
    fitness = dict(sorted((others.by("rules") | {30: ahhs.where(n_agents=2)["fitness"]}).items()))
    yield boxes("AHHS with 2 carts.", {"AHHS": fitness}, across="rules")
    few = {f"{count} rules": (fitness[30], fitness[count]) for count in (2, 4, 6)}
    yield Claim("30 rules beat a few", "by eye", exceeds(few))
    many = {f"{count} rules": (fitness[count], fitness[30]) for count in (100, 200)}
    yield Claim("Many rules do no worse than 30", "by eye", alike(many, MARGIN, or_greater=True))


def hormone_counts(ahhs: Runs, others: Runs) -> Findings:
    one, more = ahhs.where(n_agents=2)["fitness"], others.by("hormones")
    yield boxes("AHHS with 2 carts.", {"AHHS": {1: one} | more}, across="hormones")
    compared = {f"{count} hormones": (one, fitness) for count, fitness in more.items()}
    yield Claim("One hormone beats more", "not shown", exceeds(compared))


def direct_tables(ahhs: Runs, noisy: Runs, tables: Runs, neat: Runs) -> Findings:
    best, direct = _best_ahhs(ahhs, noisy), tables.by("n_agents")
    yield boxes("AHHS has noise from 2 carts up.", {"AHHS": best, "direct tables": direct})
    yield Claim("AHHS beats direct tables", "by eye", exceeds(pairs(best, direct)), ("tables",))
    evidence = exceeds(pairs(direct, neat.by("n_agents"), 3, 5))
    claim = "Direct tables beat NEAT with 3 and 5 carts"
    yield Claim(claim, "p < 0.05", evidence, ("tables", "NEAT"))


def fourier_series(ahhs: Runs, noisy: Runs, fourier: Runs) -> Findings:
    best, series = _best_ahhs(ahhs, noisy), fourier.by("n_agents")
    yield boxes("AHHS has noise from 2 carts up.", {"AHHS": best, "Fourier series": series})
    evidence = exceeds(pairs(best, series, 1, 2))
    yield Claim("AHHS beats Fourier series with 1 and 2 carts", "p < 0.05", evidence, ("tables",))


def _best_ahhs(ahhs: Runs, noisy: Runs) -> ByCarts:
    return noisy.by("n_agents") | {1: ahhs.where(n_agents=1)["fitness"]}


def speed(ahhs: Runs, neat: Runs) -> Findings:
    tables, networks = (runs.where(n_agents=2).champions[:TIMED_CHAMPIONS] for runs in (ahhs, neat))
    of_tables, of_rules, of_networks = (
        np.array([_seconds_a_step(champion) for champion in champions])
        for champions in (tables, map(_without_tables, tables), networks)
    )
    for rival, papers, costs in (("summing rules", 50, of_rules), ("NEAT", 1.3, of_networks)):
        evidence = median_about(papers, costs / of_tables, or_greater=True)
        yield Claim(f"Tables are this much faster than {rival}", str(papers), evidence, ("timing",))


def _without_tables(champion: TrainedPolicy) -> TrainedPolicy:
    settings = champion.settings
    summing = dataclasses.replace(settings, method=settings.method.replace(phenotype="rules"))
    return TrainedPolicy(summing, champion.genome)


def _seconds_a_step(champion: TrainedPolicy) -> float:
    """Of this thread's processor time, on the second try, when the kernel is compiled."""
    costs = []
    for _ in range(2):
        started = time.thread_time()
        steps = evaluate([champion] * TIMED_COPIES).steps.sum()
        costs.append((time.thread_time() - started) / steps)
    return float(min(costs))
