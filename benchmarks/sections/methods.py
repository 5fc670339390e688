"""Every method on every task, and NEAT beside neat-python's own networks."""

import time

from sections.tools import millions, row, table, training_rate, use_one_core, warm_runs

import evolvarium
from evolvarium.controllers.neat.decoder import NeatDecoder
from evolvarium.controllers.neat.interpreted import InterpretedNetwork
from evolvarium.envs.adapters.sb3_env import AgentVecEnv
from evolvarium.methods.neat import Neat
from evolvarium.training.catalogue import BUILT_IN, METHODS

NEAT_GENERATIONS = 15


class InterpretedDecoder(NeatDecoder):
    def decode(self, genomes):
        return [InterpretedNetwork(self.body, genome, self.config) for genome in genomes]


class InterpretedNeat(Neat):
    """Steps the world behind `gym.make` with neat-python's `activate`."""

    def decoder(self, task):
        return InterpretedDecoder(task.body, super().decoder(task).config)


def rate(method, task):
    if (method, task) == ("classical", "tmaze"):
        return None
    if "population" not in METHODS[method].model_fields:
        budget = {"steps": 20_000 if method == "sac" else 130_000}
    else:
        budget = {"generations": 40} if "age" in method else {}
    runs = warm_runs(method, task, **budget)
    return training_rate(runs)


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
    first = None
    for method in (name for name in BUILT_IN if METHODS[name].can_train()):
        rates = [rate(method, task) for task in ("pendulums", "tmaze")]
        first = first or rates
        cells = [
            (millions(own), f"{ahhs / own:,.{2 if ahhs < 10 * own else 0}f}x") if own else ("", "")
            for own, ahhs in zip(rates, first, strict=True)
        ]
        row(f"`{method}`", *cells[0], *cells[1])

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
