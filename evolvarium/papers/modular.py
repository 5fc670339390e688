"""The study of Duerr, Mattiussi and Floreano (2010), with two controls of ours."""

from functools import partial

from evolvarium.papers import modular_findings as findings
from evolvarium.papers.study import Part, Study

USUAL = {
    "task": "tmaze",
    "methods": ["modular-age", "age"],
    "replicates": 40,
    "population": 1000,
    "generations": 1000,
    "seed": 2010,
}
CONTROL = USUAL | {"replicates": 20, "generations": 300}
EXPERIMENTS = {
    "main": USUAL,
    "blocking-walls": CONTROL | {"walls": "block"},
    "matched-mutations": CONTROL | {"structural_rates_per": "genome"},
}

PARTS = {
    "7": Part("The population's mean fitness", findings.mean_fitness, ("main",)),
    "8": Part("The best", findings.best_fitness, ("main",)),
    "9": Part("Modules", findings.module_counts, ("main",)),
    "10": Part("A modular network", findings.best_network, ("main",)),
    "11": Part("Robustness", findings.robustness, ("main",)),
    "12": Part("Pleiotropy", findings.pleiotropy, ("main",)),
    "blocking-walls": Part(
        "With walls that block",
        partial(findings.champions, how=", with walls that block"),
        ("blocking-walls",),
    ),
    "matched-mutations": Part(
        "With structural mutations matched per genome",
        partial(findings.champions, how=", with mutations matched per genome"),
        ("matched-mutations",),
    ),
}

DEPARTURES = {
    "maze": (
        "The maze's measures are ours. Walls have no friction, the IR pair looks 45° aside, "
        "and the camera sees 14 cm."
    ),
    "AGE": (
        "Neurons answer in (-1, 1). The tokens, alignment scores, first genomes and the limit on "
        "a genome's length are ours, and the same for both encodings."
    ),
    "champions": (
        "Of each run's champion, which validation trials pick from all generations, in place of "
        "the last generation's networks."
    ),
    "parting": "One module is wired to IR and not to Reward, and another to Reward.",
}

STUDY = Study(
    "Modular neural controllers (Dürr, Mattiussi and Floreano, 2010)",
    EXPERIMENTS,
    PARTS,
    DEPARTURES,
    common_departures=("maze", "AGE"),
    quick={"replicates": 3, "generations": 20},
)
