"""neat-python's settings, kept as one flat dict, since no key stands in two of its sections."""

import configparser
import math
import re
import tempfile
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import neat

from evolvarium.controllers.neat.genome import Breeding, Genome
from evolvarium.core.errors import InputError, brief, nearest_name, unknown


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
# Keys without a default of ours: the task sets the network's size, and the run its seed.
WITHOUT_DEFAULT = {
    "NEAT": (
        "pop_size", "seed", "fitness_criterion", "fitness_threshold", "no_fitness_termination",
    ),
    "DefaultGenome": ("num_inputs", "num_outputs"),
}  # fmt: skip
KEYS = {name: (*keys, *WITHOUT_DEFAULT.get(name, ())) for name, keys in SECTIONS.items()}
SECTION_OF = {key: name for name, keys in KEYS.items() for key in keys}
# Stored settings without this key of ours start again, whatever `reset_on_extinction` says.
END_ON_EXTINCTION = "end_on_extinction"
CRITERIA = ("max", "mean", "min")
# With hidden nodes, neat-python takes each for the other, and prints a warning for every genome.
VAGUE_CONNECTIONS = {
    "full": "full_nodirect",
    "partial": "partial_nodirect",
    "fs_neat": "fs_neat_nohidden",
}
MOST_HIDDEN_AT_FIRST = 1000


def _neat_pythons_defaults() -> dict[str, str]:
    parts = (
        neat.DefaultGenome.parse_config(DEFAULTS | {"num_inputs": "1", "num_outputs": "1"}),
        neat.DefaultStagnation.parse_config({}),
        neat.DefaultReproduction.parse_config({}),
    )
    return {
        parameter.name: str(parameter.default)
        for part in parts
        for parameter in part._params
        if parameter.default not in (None, "")
    }


STOCK_DEFAULTS = _neat_pythons_defaults()
STOCK_TIME_CONSTANTS = {
    key: value for key, value in STOCK_DEFAULTS.items() if key.startswith("time_constant")
}


def completed(settings: Mapping[str, Any], is_stored: bool) -> dict[str, str]:
    """The settings over our defaults, with the rules by which they end a run."""
    for key in settings:
        if key not in SECTION_OF and key != END_ON_EXTINCTION:
            nearest = nearest_name(key, SECTION_OF)
            hint = f" Did you mean '{nearest}'?" if nearest else ""
            raise InputError(f"Unknown NEAT setting {brief(key)}.{hint}")
    if "seed" in settings:
        warnings.warn("A NEAT config's seed has no effect: give the run a seed.", stacklevel=2)
    given = DEFAULTS | {key: " ".join(str(value).split()) for key, value in settings.items()}
    whole = {key: given[key] for key in DEFAULTS} | _threshold(given)
    if not _is_on(given, "reset_on_extinction") and (END_ON_EXTINCTION in given or not is_stored):
        whole[END_ON_EXTINCTION] = "True"
    return whole


def _threshold(settings: Mapping[str, str]) -> dict[str, str]:
    """Nothing, unless a fitness can end the run."""
    if _is_on(settings, "no_fitness_termination") or "fitness_threshold" not in settings:
        return {}
    threshold = _number(settings, "fitness_threshold")
    if threshold == math.inf:
        return {}
    if not math.isfinite(threshold):
        raise InputError(f"fitness_threshold cannot be {threshold}")
    criterion = settings.get("fitness_criterion", "max")
    if criterion not in CRITERIA:
        raise InputError(unknown("fitness_criterion", criterion, CRITERIA))
    return {"fitness_criterion": criterion, "fitness_threshold": str(threshold)}


def _is_on(settings: Mapping[str, str], key: str) -> bool:
    state = configparser.ConfigParser.BOOLEAN_STATES.get(settings.get(key, "no").lower())
    if state is None:
        raise InputError(f"{key} must be True or False, not {brief(settings[key])}")
    return state


def _number(settings: Mapping[str, str], key: str) -> float:
    try:
        return float(settings[key])
    except ValueError:
        raise InputError(f"{key} must be a number, not {brief(settings[key])}") from None


def has_time_constants(settings: Mapping[str, str]) -> bool:
    """Whether a node's can differ from the default, which only a CTRNN has a use for."""
    mean, spread, rate, power = (
        _number(settings, f"time_constant_{key}")
        for key in ("init_mean", "init_stdev", "mutate_rate", "mutate_power")
    )
    return mean != 1 or spread != 0 or rate * power != 0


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
            neat.DefaultStagnation(config.stagnation_config, None)
        except Exception as error:  # neat-python raises bare Exceptions and AssertionErrors
            raise InputError(_refusal(error, settings)) from None
    genome = config.genome_config
    if genome.num_hidden > MOST_HIDDEN_AT_FIRST:
        raise InputError(f"num_hidden is above the limit of {MOST_HIDDEN_AT_FIRST}.")
    start = genome.initial_connection
    genome.initial_connection = VAGUE_CONNECTIONS.get(start, start)
    config.genome_type, genome.breeding = Genome, Breeding(genome, not plain_inheritance)
    return config


def _refusal(error: Exception, settings: Mapping[str, str]) -> str:
    """Some of neat-python's errors do not name their key."""
    reason = str(error)
    if isinstance(error, AssertionError | ValueError):
        reason = (
            f"initial_connection = {brief(settings['initial_connection'])} is not one of "
            f"{', '.join(neat.genome.DefaultGenomeConfig.allowed_connectivity)}. "
            "A partial one takes a share, as in 'partial_direct 0.5'"
        )
    elif "min/max" in reason:
        reason = "a gene's min_value is above its max_value"
    elif "{self.name}" in reason:
        reason = "enabled_default must be True, False or random"
    return f"neat-python refuses the config: {reason.rstrip('.')}."


def check_values(settings: Mapping[str, str]) -> None:
    """neat-python would fail on these only in mid-run, or not at all."""
    for key in DEFAULTS:
        value = settings[key].lower()
        if value.lstrip("+-") == "nan":
            raise InputError(f"{key} must be a number, not {value}.")
        if key.endswith("_init_type") and not re.search("gauss|normal|uniform", value):
            raise InputError(unknown(key, value, ("gaussian", "uniform")))
