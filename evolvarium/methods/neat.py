"""NEAT, on neat-python."""

import os
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import Field, model_validator

from evolvarium.controllers.neat import configuration
from evolvarium.controllers.neat.config_file import read_as_in_0_1, read_settings
from evolvarium.controllers.neat.configuration import DEFAULTS, END_ON_EXTINCTION
from evolvarium.controllers.neat.decoder import NeatDecoder
from evolvarium.controllers.neat.functions import Functions, check_functions, known
from evolvarium.core.errors import InputError
from evolvarium.core.search import State
from evolvarium.core.task import Task
from evolvarium.evolution.neat_search import NeatSearch
from evolvarium.simulation.evaluator import Evaluator
from evolvarium.training.budget import Budget
from evolvarium.training.evolutionary import Evolution, EvolutionaryMethod
from evolvarium.training.files import read_text
from evolvarium.training.method import Generation, Trainer


class Neat(EvolutionaryMethod):
    """Recurrent networks that grow (NEAT), with messages between neighbours.

    This is the method "neat". To add functions of your own, set `activations` or `aggregations`
    in a subclass, and register it. The other attributes are options. See docs/methods.md.

    Attributes:
        activations: by the name that a config uses, a function from a number to a number.
        aggregations: likewise, from a list to a number.
        config: the path of a neat-python config file, or a dict of its keys.
        population: by default the config's `pop_size`, or else 100.
        messages: whether neighbours get an input and an output for each other; True by default.
        disabled_links: with "inherit", the default, crossover takes a link's state from either
            parent. "stock" is neat-python's, which disables more.
        ctrnn_step: makes the networks continuous-time ones, which each step advances by this time,
            in the unit of their time constants.

    Raises:
        InputError: the config cannot be run as it is meant.
    """

    name = "neat"
    path_options = ("config",)
    tunable = {  # noqa: RUF012
        "config.weight_init_stdev": (0.02, 5.0),
        "config.weight_mutate_rate": (0.03, 1.0),
        "config.weight_mutate_power": (0.02, 5.0),
        "config.bias_init_stdev": (0.005, 3.0),
        "config.node_add_prob": (0.003, 1.0),
        "config.compatibility_threshold": (0.3, 10.0),
        "config.survival_threshold": (0.01, 0.6),
    }
    activations: ClassVar[Functions] = {}
    aggregations: ClassVar[Functions] = {}

    messages: bool = True
    disabled_links: Literal["inherit", "stock"] = "inherit"
    config: dict[str, str] = {}  # noqa: RUF012
    ctrnn_step: float | None = Field(None, gt=0)

    @model_validator(mode="before")
    @classmethod
    def _with_whole_config(cls, options: dict[str, Any]) -> dict[str, Any]:
        """The settings are kept, not the path, so that a stored run stands alone."""
        if names := cls.model_fields.keys() & {"activations", "aggregations"}:
            raise InputError(f"Write `{min(names)} = ...` without a type, which makes an option")
        given = options.get("config", {})
        config = _settings_of(given, read_settings)
        is_stored = config is given and config.keys() >= DEFAULTS.keys()
        is_ctrnn = options.get("ctrnn_step") is not None
        beneath = configuration.STOCK_TIME_CONSTANTS if is_ctrnn else {}
        whole = configuration.completed(beneath | dict(config), is_stored)
        if not (is_ctrnn or is_stored) and configuration.has_time_constants(whole):
            raise InputError(
                "The config sets time constants, which only a CTRNN has. Give ctrnn_step, the time "
                "by which it advances in each step, or remove the time_constant keys"
            )
        return _population_of(config) | options | {"config": whole}

    @classmethod
    def as_in_0_1(cls, options: dict[str, Any]) -> dict[str, Any]:
        """The options of a run that began in format 1 with these, so that it can go on."""
        config = _settings_of(options.get("config", {}), read_as_in_0_1)
        whole = {key: config.get(key, default) for key, default in DEFAULTS.items()}
        return _population_of(config) | options | {"config": whole}

    @classmethod
    def learning_options(cls) -> set[str]:
        return {"population", "disabled_links"}

    def genome_options(self) -> dict[str, Any]:
        """A run that starts from a champion is not to stop where that one's did."""
        config = {key: value for key, value in self.config.items() if key != "fitness_threshold"}
        config.pop("fitness_criterion", None)
        return super().genome_options() | {"config": config}

    def own_code(self) -> tuple[Any, ...]:
        return (type(self), *self.activations.values(), *self.aggregations.values())

    def own_target(self) -> float | None:
        """The fitness at which the config asks the run to stop, if it does."""
        threshold = self.config.get("fitness_threshold")
        return None if threshold is None else float(threshold)

    def score_for_target(self, best_score: float, record: dict[str, float]) -> float:
        """What must reach the target, by the config's `fitness_criterion`."""
        column = {"mean": "mean_fitness", "min": "worst_fitness"}.get(self._criterion)
        return record[column] if column else best_score

    @property
    def _criterion(self) -> str:
        return self.config.get("fitness_criterion", "max")

    def decoder(self, task: Task) -> NeatDecoder:
        body = task.body
        channels = 2 if self.messages and body.has_neighbours else 0
        sizes = len(body.sensors) + channels, len(body.actuators) + channels, self.population
        config = configuration.build_config(self.config, *sizes, self.disabled_links == "inherit")
        config.ctrnn_step = self.ctrnn_step
        known(config, "activation").update(self.activations)
        known(config, "aggregation").update(self.aggregations)
        return NeatDecoder(body, config)

    def check(self, task: Task) -> None:
        decoder = self.decoder(task)
        configuration.check_values(self.config)
        check_functions(decoder.config)
        genome = decoder.config.genome_config
        if self.ctrnn_step is not None and genome.time_constant_min_value <= 0:
            raise InputError("A CTRNN's time_constant_min_value must be above 0.")
        start = self.config["initial_connection"].split()[0]
        if genome.num_hidden and start != genome.initial_connection:
            meaning = f"initial_connection = {start} means {genome.initial_connection}"
            warnings.warn(f"With hidden nodes, {meaning}.", stacklevel=2)
        if slowness := decoder.slowness():
            warnings.warn(slowness, stacklevel=2)

    def new_search(self, task: Task, rng: np.random.Generator) -> NeatSearch:
        decoder = self.decoder(task)
        return NeatSearch(decoder, decoder.config, rng)

    def trainer(self, evaluator: Evaluator, seed: int, budget: Budget) -> Trainer:
        return _NeatEvolution(self, evaluator, seed)


class _NeatEvolution(Evolution):
    """With what the config's rules for ending a run need."""

    _method: Neat
    _search: NeatSearch

    def advance(self, generation: int) -> Generation:
        made = super().advance(generation)
        if self._method._criterion == "min":
            made.record["worst_fitness"] = self._search.worst_fitness
        self._end_if_extinct()
        if self.is_done:
            warnings.warn(
                "Every species has stagnated, and reset_on_extinction is off: the run ends early.",
                stacklevel=1,
            )
        return made

    def restore(self, state: State) -> None:
        super().restore(state)
        self._end_if_extinct()

    def _end_if_extinct(self) -> None:
        self.is_done = END_ON_EXTINCTION in self._method.config and self._search.extinctions > 0


def _settings_of(config: object, read: Callable[[str], dict[str, str]]) -> Mapping[str, Any]:
    if isinstance(config, str | os.PathLike):
        return read(read_text(Path(config).expanduser(), most_bytes=1 << 20))
    if not isinstance(config, Mapping):
        raise InputError("config must be a file's path, or a table of neat-python's settings")
    return config


def _population_of(config: Mapping[str, Any]) -> dict[str, Any]:
    return {"population": config["pop_size"]} if "pop_size" in config else {}
