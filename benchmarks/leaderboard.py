"""Makes the published runs that are missing, and writes docs/leaderboard.md's tables.

    python benchmarks/leaderboard.py

A method whose defaults have changed is run again. After any other change of its behaviour, delete
its rows from evolvarium/benchmarking/published. Old runs in runs/leaderboard must go too.
"""

import json
from pathlib import Path

import evolvarium
from evolvarium.analysis.statistics import rounded
from evolvarium.benchmarking.ranking import tables
from evolvarium.benchmarking.suites import SUITES, runs_of
from evolvarium.experiments.reporting.summary import MEASURES
from evolvarium.experiments.results import csv_text
from evolvarium.training.catalogue import BUILT_IN, METHODS

PAGE = Path(__file__).parent.parent / "docs/leaderboard.md"
DEFAULTS = Path(__file__).parent / "results/leaderboard-defaults.json"  # of the published runs
MARK = "<!-- benchmarks/leaderboard.py writes all that follows. -->"
REPLICATES = {"paper": 10, "any-start": 6, "tmaze": 6, "few-steps": 10}
RL_REPLICATES = {"ppo": 6, "sac": 3, "recurrent-ppo": 3}  # on few-steps; elsewhere it takes days
RECORDS = {("tmaze", "toggles"): 10}  # runs, of which the manual counts the successes


def experiments(suite):
    for method in (name for name in BUILT_IN if METHODS[name].can_train()):
        tasks = [task for task in suite.ranked_by if method != "classical" or task == "pendulums"]
        if tasks and (method not in RL_REPLICATES or suite.name == "few-steps"):
            replicates = RL_REPLICATES.get(method, REPLICATES[suite.name])
            replicates = RECORDS.get((suite.name, method), replicates)
            yield method, suite.experiment(method, replicates, {}) | {"task": tasks}


def save(suite, runs):
    columns = dict.fromkeys(key for run in runs for key in run)
    suite.file.write_text(csv_text([*columns], runs), encoding="utf-8")


def present_defaults():
    return {
        name: METHODS[name]().model_dump(mode="json")
        for name in BUILT_IN
        if METHODS[name].can_train()
    }


def drop_outdated():
    then, now = json.loads(DEFAULTS.read_text(encoding="utf-8")), present_defaults()
    for suite in SUITES.values():
        runs = suite.published()
        save(suite, [run for run in runs if then[run["method"]] == now[run["method"]]])
    DEFAULTS.write_text(json.dumps(now, indent=1) + "\n", encoding="utf-8")


def make_missing(suite):
    runs = suite.published()
    for method, experiment in experiments(suite):
        if all(run["method"] != method for run in runs):
            print(f"Running {method} on {suite.name}", flush=True)
            results = evolvarium.compare(experiment, Path("runs/leaderboard", suite.name, method))
            if results.failures:
                raise SystemExit(f"Runs failed: {results.failures}")
            runs += runs_of(results)
            save(suite, runs)


def markdown(table):
    titles = [*MEASURES.values(), *(metric.replace("_", " ") for metric in table.metrics)]
    lines = [["Rank", "Method", "Runs", *map(str.capitalize, titles)]]
    lines.append(["---"] * len(lines[0]))
    for entry in table.entries:
        scores = [entry.estimate(measure) for measure in MEASURES]
        metrics = [entry.estimate(metric) for metric in table.metrics]
        lines.append(
            [str(table.rank(entry)), f"`{entry.method}`", str(len(entry.runs))]
            + [f"{rounded(score.median)} {score.spread()}" for score in scores]
            + [rounded(metric.median) if metric else "not recorded" for metric in metrics]
        )
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def page():
    text = PAGE.read_text(encoding="utf-8").partition(MARK)[0] + MARK + "\n"
    for suite in SUITES.values():
        text += f"\n## {suite.name}\n\n{suite.purpose}\n"
        for table in tables(suite, suite.published()):
            text += (
                f"\n**{table.title}**, ranked by {MEASURES[table.measure]}\n\n{markdown(table)}\n"
            )
    return text


if __name__ == "__main__":
    drop_outdated()
    for each in SUITES.values():
        make_missing(each)
    PAGE.write_text(page(), encoding="utf-8")
