"""The cost of an agent-step at small and large sizes."""

from sections.tools import rates_in_turns, row, table, use_one_core

SIZES = {
    ("ahhs", "pendulums"): [
        {},
        {"n_agents": 1},
        {"n_agents": 64, "generations": 30},
        {"population": 10},
        {"population": 10_000, "generations": 10},
        {"hormones": 2},
        {"hormones": 3},
        {"phenotype": "rules", "generations": 8},
    ],
    ("modular-age", "tmaze"): [
        {},
        {"n_agents": 4},
        {"population": 10},
        {"population": 10_000, "generations": 20},
    ],
}


def main():
    use_one_core()
    table("Whole runs at other sizes", "run", "changed", "ns an agent-step", "/ the usual")
    for (method, task), changes in SIZES.items():
        costs = 1e9 / rates_in_turns(method, task, changes)
        for change, cost in zip(changes, costs, strict=True):
            changed = ", ".join(f"{key} = {value}" for key, value in change.items())
            row(f"`{method} {task}`", changed, f"{cost:.1f}", f"{cost / costs[0]:.2f}x")


main()
