"""Equal tuning effort for each method's open choices, on seeds that no published result uses.

Each method gets the same number of candidates: a first guess, then random draws from its grid.
A candidate's score is its mean fitness over 1, 2 and 5 carts at the hormone paper's budget.

    python benchmarks/tune.py [METHOD ...]
"""

import statistics
import sys

import numpy as np

import evolvarium

CANDIDATES = 12
CARTS = (1, 2, 5)
SEEDS = (1000, 1001, 1002)

CURVES = {
    "max_production": [0.1, 1.0],
    "max_diffusion": [0.05, 0.5, 1.0],
    "mutation_rate": [0.02, 0.06, 320 / 1664],
    "mutation_step": [0.05, 0.15, 0.5],
}
GRIDS = {
    "ahhs": {
        "max_dose": [0.1, 0.25, 0.5, 1.0, 2.0],
        "actuator_scale": [0.125, 0.25, 0.5, 1.0],
        "sensor_scale": [0.5, 1.0, 2.0, 4.0],
    },
    "direct-table": CURVES | {"max_dose": [0.05, 0.2, 0.5], "max_drive": [0.25, 0.5, 1.0]},
    "fourier": CURVES | {"max_dose": [0.01, 0.03, 0.1], "max_drive": [0.03, 0.1, 0.2]},
    "cma-mlp": {
        "layers": [[4], [8], [16], [8, 8]],
        "max_weight": [1.0, 2.5, 5.0, 10.0],
        "mutation_step": [0.005, 0.02, 0.05, 0.1],
    },
    "ctrnn": {
        "neurons": [4, 8, 12],
        "max_weight": [2.5, 5.0, 10.0, 20.0],
        "max_time_constant": [5.0, 50.0],
        "mutation_step": [0.005, 0.02, 0.05, 0.1],
    },
    "neat": {
        "weight_init_stdev": [0.2, 0.5, 1.0],
        "weight_mutate_rate": [0.2, 0.5, 0.8],
        "weight_mutate_power": [0.05, 0.1, 0.2, 0.4],
        "weight_replace_rate": [0.0, 0.02],
        "bias_init_stdev": [0.1, 0.5],
        "node_add_prob": [0.02, 0.1],
        "compatibility_threshold": [0.7, 1.2, 3.0],
        "survival_threshold": [0.1, 0.2],
    },
}
PAPERS_RANGES = {"max_production": 1.0, "max_diffusion": 1.0, "mutation_rate": 320 / 1664}
FIRST_GUESSES = {
    "ahhs": {"max_dose": 1.0, "actuator_scale": 0.25, "sensor_scale": 1.0},
    "direct-table": PAPERS_RANGES | {"mutation_step": 0.1, "max_dose": 0.2, "max_drive": 0.5},
    "fourier": PAPERS_RANGES | {"mutation_step": 0.1, "max_dose": 0.05, "max_drive": 0.1},
    "cma-mlp": {"layers": [8], "max_weight": 5.0, "mutation_step": 0.1},
    "ctrnn": {"neurons": 8, "max_weight": 10.0, "max_time_constant": 50.0, "mutation_step": 0.05},
    "neat": dict(zip(GRIDS["neat"], [1.0, 0.5, 0.2, 0.02, 0.5, 0.02, 1.2, 0.2], strict=True)),
}


def tune(method):
    rng = np.random.default_rng(0)
    grid = GRIDS[method]
    draws = [
        {key: values[rng.integers(len(values))] for key, values in grid.items()}
        for _ in range(CANDIDATES - 1)
    ]
    for candidate in [FIRST_GUESSES[method], *draws]:
        options = {"config": candidate} if method == "neat" else candidate
        means = [
            statistics.mean(
                evolvarium.train(method, "pendulums", n_agents=carts, seed=seed, **options).fitness
                for seed in SEEDS
            )
            for carts in CARTS
        ]
        print(f"{method} {statistics.mean(means):.3f} {np.round(means, 2)} {candidate}", flush=True)


if __name__ == "__main__":
    for name in sys.argv[1:] or GRIDS:
        tune(name)
