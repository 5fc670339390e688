"""neat-python's settings, kept as one flat dict, since no key stands in two of its sections."""

import configparser
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import neat

from evolvarium.controllers.neat.genes import Link, Node, PlainlyInheritedLink
from evolvarium.core.errors import InputError, unknown


def _real_gene(
    name: str, mean: float, spread: float, rate: float, power: float, replace: float
) -> dict[str, Any]:
    values = {
        "init_mean": mean, "init_stdev": spread, "init_type": "gaussian", "mutate_rate": rate,
        "mutate_power": power, "replace_rate": replace, "min_value": -30, "max_value": 30,
    }  # fmt: skip
    return {f"{name}_{key}": value for key, value in values.items()}


# Every key is set, because some that are left out get defaults of the wrong type.
SECTIONS: dict[str, dict[str, Any]] = {
    "NEAT": {"reset_on_extinction": True},
    "DefaultGenome": {
        "num_hidden": 0,
        "feed_forward": False,
        "initial_connection": "full_direct",
        "conn_add_prob": 0.1,
        "conn_delete_prob": 0.0,
        "node_add_prob": 0.1,
        "node_delete_prob": 0.0,
        "single_structural_mutation": False,
        "structural_mutation_surer": "default",
        "compatibility_disjoint_coefficient": 1.0,
        "compatibility_weight_coefficient": 0.5,
        "activation_default": "sigmoid",
        "activation_options": "sigmoid",
        "activation_mutate_rate": 0.0,
        "aggregation_default": "sum",
        "aggregation_options": "sum",
        "aggregation_mutate_rate": 0.0,
        "enabled_default": True,
        "enabled_mutate_rate": 0.01,
        "enabled_rate_to_true_add": 0.0,
        "enabled_rate_to_false_add": 0.0,
        **_real_gene("weight", 0.0, 0.5, 0.5, 0.2, 0.02),
        **_real_gene("bias", 0.0, 0.1, 0.5, 0.1, 0.02),
        **_real_gene("response", 1.0, 0.0, 0.0, 0.0, 0.0),
        **_real_gene("time_constant", 1.0, 0.0, 0.0, 0.0, 0.0),
    },
    "DefaultSpeciesSet": {"compatibility_threshold": 1.2},
    "DefaultStagnation": {
        "species_fitness_func": "max",
        "max_stagnation": 20,
        "species_elitism": 2,
    },
    "DefaultReproduction": {"elitism": 2, "survival_threshold": 0.1, "min_species_size": 2},
}
DEFAULTS = {key: str(value) for section in SECTIONS.values() for key, value in section.items()}
# The task sets the network's size, and the run its seed and its end.
SET_ELSEWHERE = (
    "num_inputs", "num_outputs", "seed", "fitness_criterion", "fitness_threshold",
    "no_fitness_termination",
)  # fmt: skip
MOST_HIDDEN_AT_FIRST = 1000


def read_settings(text: str) -> dict[str, str]:
    parser = configparser.ConfigParser(interpolation=None, inline_comment_prefixes=("#", ";"))
    try:
        parser.read_string(text, "the NEAT config")
    except configparser.Error as error:
        raise InputError(" ".join(str(error).split())) from None
    return {key: value for section in parser.values() for key, value in section.items()}


def completed(settings: Mapping[str, Any]) -> dict[str, str]:
    for key in settings:
        if key not in DEFAULTS and key not in SET_ELSEWHERE:
            raise InputError(unknown("NEAT setting", key, DEFAULTS))
    return {
        key: " ".join(str(settings.get(key, default)).split()) for key, default in DEFAULTS.items()
    }


def build_config(
    settings: Mapping[str, str], inputs: int, outputs: int, population: int, plain_inheritance: bool
) -> Any:
    sections = {name: {key: settings[key] for key in keys} for name, keys in SECTIONS.items()}
    sections["DefaultGenome"] |= {"num_inputs": str(inputs), "num_outputs": str(outputs)}
    sections["NEAT"] |= {
        "pop_size": str(population),
        "fitness_criterion": "max",
        "fitness_threshold": "inf",
        "no_fitness_termination": "True",
    }
    parser = configparser.ConfigParser(interpolation=None)
    parser.read_dict(sections)
    parts = (
        neat.DefaultGenome,
        neat.DefaultReproduction,
        neat.DefaultSpeciesSet,
        neat.DefaultStagnation,
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "neat.ini")
        with path.open("w") as file:
            parser.write(file)
        try:
            config = neat.Config(*parts, path)
            _check_choices(config)
        except Exception as error:  # neat-python raises bare Exceptions and AssertionErrors
            reason = (
                str(error) or f"initial_connection = {settings['initial_connection']} is unknown"
            )
            raise InputError(f"neat-python refuses the config: {reason}") from None
    config.genome_config.node_gene_type = Node
    config.genome_config.connection_gene_type = PlainlyInheritedLink if plain_inheritance else Link
    return config


def _check_choices(config: Any) -> None:
    """neat-python would fail on these only in mid-run."""
    genome = config.genome_config
    for name in {*genome.activation_options, genome.activation_default} - {"random", "none"}:
        genome.activation_defs.get(name)
    for name in {*genome.aggregation_options, genome.aggregation_default} - {"random", "none"}:
        genome.aggregation_function_defs.get(name)
    neat.DefaultStagnation(config.stagnation_config, None)
    if genome.num_hidden > MOST_HIDDEN_AT_FIRST:
        raise InputError(f"num_hidden is above the limit of {MOST_HIDDEN_AT_FIRST}")
