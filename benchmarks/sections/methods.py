"""Every method on every task, and NEAT beside neat-python's own networks."""

import time

from sections.tools import (
    millions,
    rates_in_turns,
    row,
    table,
    training_rate,
    use_one_core,
    warm_runs,
)

import evolvarium
from evolvarium.controllers.neat.decoder import NeatDecoder
from evolvarium.controllers.neat.interpreted import InterpretedNetwork
from evolvarium.envs.adapters.sb3_env import AgentVecEnv
from evolvarium.methods.neat import Neat
from evolvarium.methods.perceptron import CmaMlp
from evolvarium.training.catalogue import BUILT_IN, METHODS

NEAT_GENERATIONS = 15


class InterpretedDecoder(NeatDecoder):
    def decode(self, genomes):
        return [InterpretedNetwork(self.body, genome, self.config) for genome in genomes]


class InterpretedNeat(Neat):
    """Steps the world behind `gym.make` with neat-python's `activate`."""

    def decoder(self, task):
        return InterpretedDecoder(task.body, super().decoder(task).config)


def rates(task):
    """By the row's title. Evolution's runs take turns; RL's rounds are too long for that."""
    methods = [name for name in BUILT_IN if METHODS[name].can_train()]
    evolved = {
        f"`{name}`": {"method": name} | ({"generations": 40} if "age" in name else {})
        for name in methods
        if "population" in METHODS[name].model_fields and (name, task) != ("classical", "tmaze")
    }
    evolved["`cma-mlp` with 16 units"] = {"method": "cma-mlp"} | CmaMlp.former_defaults()
    found = dict(zip(evolved, rates_in_turns("ahhs", task, evolved.values(), 2), strict=True))
    for name in (name for name in methods if "population" not in METHODS[name].model_fields):
        runs = warm_runs(name, task, steps=20_000 if name == "sac" else 130_000)
        found[f"`{name}`"] = training_rate(runs)
    return found


def cells(rates, title):
    if title not in rates:
        return "", ""
    cost = rates["`ahhs`"] / rates[title]
    return millions(rates[title]), f"{cost:,.{2 if cost < 10 else 0}f}x"


def environments_share_of_ppo():
    spent, step = [0.0], AgentVecEnv.step_wait

    def timed(self):
        started = time.perf_counter()
        result = step(self)
        spent[0] += time.perf_counter() - started
        return result

    AgentVecEnv.step_wait = timed
    shares = []
    for task in ("pendulums", "tmaze"):
        spent[0] = 0.0
        run = evolvarium.train("ppo", task, n_agents=1, steps=200_000)
        shares.append(f"{spent[0] / (run.seconds - run.scoring_seconds):.1%}")
    return shares


def main():
    use_one_core()
    table(
        "Whole runs, in million simulated agent-steps a second",
        "method",
        "2 carts",
        "cost / `ahhs`",
        "1 robot",
        "cost / `ahhs`",
    )
    carts, robot = rates("pendulums"), rates("tmaze")
    for title in carts:
        row(title, *cells(carts, title), *cells(robot, title))

    evolvarium.register("interpreted-neat", InterpretedNeat)
    compiled, interpreted = (
        warm_runs(method, "pendulums", generations=NEAT_GENERATIONS)[0]
        for method in ("neat", "interpreted-neat")
    )
    compiled, interpreted = (
        (run.seconds - run.scoring_seconds) / run.steps for run in (compiled, interpreted)
    )
    table("NEAT and PPO", "", "")
    row(
        f"`neat` against neat-python's networks, 2 carts, first {NEAT_GENERATIONS} generations",
        f"{interpreted / compiled:.0f}x faster",
    )
    row(
        "the environment's share of `ppo`'s time: 1 cart, 1 robot",
        ", ".join(environments_share_of_ppo()),
    )


main()
