"""NEAT, on neat-python."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import model_validator

from evolvarium.controllers.neat.configuration import build_config, completed, read_settings
from evolvarium.controllers.neat.decoder import NeatDecoder
from evolvarium.core.errors import InputError
from evolvarium.core.task import Task
from evolvarium.evolution.neat_search import NeatSearch
from evolvarium.training.evolutionary import EvolutionaryMethod
from evolvarium.training.files import read_text


class Neat(EvolutionaryMethod):
    """Recurrent networks that grow (NEAT), with messages between neighbours."""

    name = "neat"
    path_options = ("config",)

    messages: bool = True
    disabled_links: Literal["inherit", "stock"] = "inherit"
    config: dict[str, str] = {}  # or the path of a neat-python config file  # noqa: RUF012

    @model_validator(mode="before")
    @classmethod
    def _with_whole_config(cls, options: dict[str, Any]) -> dict[str, Any]:
        """The settings are kept, not the path, so that a stored run stands alone."""
        config = options.get("config", {})
        if isinstance(config, str | os.PathLike):
            config = read_settings(read_text(Path(config).expanduser(), most_bytes=1 << 20))
        if not isinstance(config, Mapping):
            raise InputError("config must be a file's path, or a table of neat-python's settings")
        settings = dict(config)
        population = {"population": settings.pop("pop_size")} if "pop_size" in settings else {}
        return population | options | {"config": completed(settings)}

    def decoder(self, task: Task) -> NeatDecoder:
        body = task.body
        channels = 2 if self.messages and body.has_neighbours else 0
        sizes = len(body.sensors) + channels, len(body.actuators) + channels, self.population
        return NeatDecoder(
            body, build_config(self.config, *sizes, self.disabled_links == "inherit")
        )

    def new_search(self, task: Task, rng: np.random.Generator) -> NeatSearch:
        decoder = self.decoder(task)
        return NeatSearch(decoder, decoder.config, rng)
