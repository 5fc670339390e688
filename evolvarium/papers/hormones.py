"""The study of Hamann, Schmickl and Crailsheim (2011)."""

from evolvarium.analysis import own_sections
from evolvarium.analysis.explanation import Explanation
from evolvarium.papers import hormone_champions as champions
from evolvarium.papers import hormone_comparisons as comparisons
from evolvarium.papers.hormone_champions import of_the_best
from evolvarium.papers.study import Part, Study

USUAL = {
    "task": "pendulums",
    "n_agents": [1, 2, 3, 4, 5],
    "replicates": 30,
    "population": 100,
    "generations": 200,
    "seed": 2011,
}
TWO_CARTS = USUAL | {"methods": ["ahhs"], "n_agents": 2}
LITERAL_MOTOR = USUAL | {"motor": "acceleration", "replicates": 10}
EXPERIMENTS = {
    **{
        method: USUAL | {"methods": [method]}
        for method in ("ahhs", "ahhs-noise", "direct-table", "fourier", "neat")
    },
    "neat-without-messages": USUAL | {"methods": ["neat"], "messages": False},
    "rule-counts": TWO_CARTS | {"rules": [2, 4, 6, 10, 20, 40, 50, 60, 70, 80, 90, 100, 200]},
    "hormone-counts": TWO_CARTS | {"hormones": [2, 3]},
    "literal-motor-ahhs": LITERAL_MOTOR | {"methods": ["ahhs"]},
    "literal-motor-neat": LITERAL_MOTOR | {"methods": ["neat"]},
}

NOISY, BEST_AHHS = ("ahhs-noise",), ("ahhs", "ahhs-noise")
PARTS = {
    "4": Part(
        "Summed mappings", of_the_best(own_sections.mappings, own_sections.generations), NOISY
    ),
    "6": Part("AHHS against NEAT", comparisons.against_neat, ("ahhs", "neat")),
    "literal-motor": Part(
        "Figure 6 with the literal motor",
        comparisons.with_the_literal_motor,
        ("literal-motor-ahhs", "literal-motor-neat"),
    ),
    "messages": Part("NEAT's messages", comparisons.messages, ("neat", "neat-without-messages")),
    "hormones": Part("More hormones", comparisons.hormone_counts, ("ahhs", "hormone-counts")),
    "7": Part("Noise", comparisons.noise, BEST_AHHS),
    "8": Part("An episode", of_the_best(Explanation.traces), NOISY),
    "9": Part("A whole controller", of_the_best(own_sections.diagram), NOISY),
    "10": Part("Bifurcations", of_the_best(own_sections.bifurcation), NOISY),
    "11": Part("The number of rules", comparisons.rule_counts, ("ahhs", "rule-counts")),
    "12": Part("Correlations with the sensors", champions.correlated_sensors, NOISY),
    "13": Part(
        "The vector field of two hormones",
        of_the_best(own_sections.vector_field, hormones=2),
        ("hormone-counts",),
    ),
    "14": Part("Oscillations", champions.oscillations, NOISY),
    "15": Part("Other starts", champions.start_angles, NOISY),
    "16": Part("Other numbers of carts", champions.scaling, NOISY),
    "17": Part("Direct tables", comparisons.direct_tables, (*BEST_AHHS, "direct-table", "neat")),
    "18": Part("Fourier series", comparisons.fourier_series, (*BEST_AHHS, "fourier")),
    "speed": Part("The tables' speed", comparisons.speed, ("ahhs", "neat")),
}

DEPARTURES = {
    "motor": (
        "The command asks for a speed, where the paper speaks of acceleration, and the motor's "
        "gain was picked with AHHS. The pole's length and friction are ours."
    ),
    "AHHS": (
        "The paper leaves the doses' range and the scaling constants open; ours are tuned. "
        "A mutation moves one gene of a rule."
    ),
    "NEAT": (
        "neat-python with settings tuned on this task, in place of rtNEAT with settings from "
        "the mountain car."
    ),
    "tables": "The ranges and step sizes of direct tables and Fourier series are ours, and tuned.",
    "untuned": "Both methods keep the settings that were tuned with our motor.",
    "timing": "Whole steps of 2-cart champions, physics included, in our kernels on one core.",
}

STUDY = Study(
    "A hormone-based controller (Hamann, Schmickl and Crailsheim, 2011)",
    EXPERIMENTS,
    PARTS,
    DEPARTURES,
    common_departures=("motor", "AHHS"),
    quick={"replicates": 3, "generations": 20},
)
