"""The cost of an agent-step at small and large sizes."""

from sections.tools import row, table, training_rate, use_one_core, warm_runs

SIZES = {
    ("ahhs", "pendulums", 200): [
        {},
        {"n_agents": 1},
        {"n_agents": 64, "generations": 30},
        {"population": 10},
        {"population": 10_000, "generations": 10},
        {"hormones": 2},
        {"hormones": 3},
        {"phenotype": "rules", "generations": 8},
    ],
    ("modular-age", "tmaze", 20): [
        {},
        {"n_agents": 4, "generations": 10},
        {"population": 10, "generations": 200},
        {"population": 10_000, "generations": 5},
    ],
}


def main():
    use_one_core()
    table("Whole runs at other sizes", "run", "changed", "ns an agent-step", "/ the usual")
    for (method, task, generations), changes in SIZES.items():
        usual = None
        for change in changes:
            cost = 1e9 / training_rate(
                warm_runs(method, task, **{"generations": generations} | change)
            )
            usual = usual or cost
            changed = ", ".join(
                f"{key} = {value}" for key, value in change.items() if key != "generations"
            )
            row(f"`{method} {task}`", changed, f"{cost:.1f}", f"{cost / usual:.2f}x")


main()
