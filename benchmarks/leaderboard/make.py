"""Writes the tables of docs/leaderboard.md from the experiments in this folder.

    python benchmarks/leaderboard/make.py

TASK-BUDGET.toml and TASK-BUDGET-ANYTHING.toml go into one table. An experiment that has no CSV
beside it is run first, in runs/leaderboard.
"""

import csv
import shutil
from pathlib import Path

import numpy as np

import evolvarium
from evolvarium.analysis.statistics import estimate, rounded
from evolvarium.training.catalogue import BUILT_IN, METHODS

HERE = Path(__file__).parent
PAGE = HERE.parent.parent / "docs/leaderboard.md"
MARK = "<!-- make.py writes all that follows. -->"
TABLES = {  # with whether the methods that were not run get a line
    "pendulums-small": ("Pendulums, 2 carts, 500,000 world steps", True),
    "pendulums-large": ("Pendulums, 2 carts, 80 million world steps", True),
    "tmaze-small": ("T-maze, 500,000 world steps", True),
    "tmaze-large": ("T-maze, 1.2 billion world steps", True),
    "pendulums-paper": ("Pendulums at the hormone paper's budget, 20,000 evaluations", False),
    "pendulums-long": ("Pendulums, 1 cart: RL at its default budgets", False),
    "tmaze-long": ("T-maze: RL at its default budgets", False),
}
METRICS = {"adaptivity": "{:.2f}", "wall_contacts": "{:,.0f}"}


def column(rows, name):
    return np.array([float(row[name]) for row in rows])


def with_interval(values, spell=rounded):
    found = estimate(values)
    return f"{spell(found.median)} {found.spread(spell)}".strip()


def table(name, lists_all):
    rows = [
        row
        for path in sorted(HERE.glob(f"{name}*.csv"))
        for row in csv.DictReader(path.read_text(encoding="utf-8").splitlines())
    ]
    entries = {}
    for row in rows:
        entries.setdefault((int(row["n_agents"]), row["label"]), []).append(row)
    has_sizes = len({agents for agents, _ in entries}) > 1
    metrics = [metric for metric in METRICS if metric in rows[0]]
    ranking = "held_out" if metrics else "fitness"
    header = ["Carts"] * has_sizes + ["Method", "Runs", "Fitness", "Held-out score"]
    header += [metric.replace("_", " ").capitalize() for metric in metrics] + ["Seconds"]
    lines = [header, ["---"] * len(header)]
    for (agents, label), own in sorted(
        entries.items(), key=lambda item: (item[0][0], -np.median(column(item[1], ranking)))
    ):
        lines.append(
            [str(agents)] * has_sizes
            + [f"`{label}`", str(len(own))]
            + [with_interval(column(own, measure)) for measure in ("fitness", "held_out")]
            + [METRICS[metric].format(np.median(column(own, metric))) for metric in metrics]
            + [with_interval(column(own, "seconds"), "{:.3g}".format)]
        )
    done = {row["method"] for row in rows}
    for method in BUILT_IN:
        if lists_all and METHODS[method].can_train() and method not in done:
            lines.append([f"`{method}`", "0", "not run"] + [""] * (len(header) - 3))
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def page():
    text = PAGE.read_text(encoding="utf-8").partition(MARK)[0] + MARK + "\n"
    for name, (title, lists_all) in TABLES.items():
        text += f"\n## {title}\n\n{table(name, lists_all)}\n"
    return text


if __name__ == "__main__":
    for experiment in sorted(HERE.glob("*.toml")):
        if not experiment.with_suffix(".csv").exists():
            print(f"Running {experiment.name}", flush=True)
            results = evolvarium.compare(experiment, Path("runs/leaderboard", experiment.stem))
            if results.failures:
                raise SystemExit(f"Runs failed: {results.failures}")
            shutil.copy(results.folder / "results.csv", experiment.with_suffix(".csv"))
    PAGE.write_text(page(), encoding="utf-8")
