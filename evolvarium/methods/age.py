"""The modular paper's methods."""

from typing import Literal

from pydantic import Field

from evolvarium.controllers.age.encoding import AgeEncoding, AgeOptions
from evolvarium.controllers.age.variation import Rates
from evolvarium.core.options import Share, Whole
from evolvarium.core.task import Task
from evolvarium.evolution.genetic import Selection
from evolvarium.training.evolutionary import MOST_POPULATION, EncodedMethod


class ModularAge(EncodedMethod, AgeOptions):
    """Plastic networks in modules, evolved as strings (modular Analog Genetic Encoding)."""

    name = "modular-age"
    mutation_options = (*Rates._fields, "structural_rates_per")
    tunable = {"length_limit": (2, 12), "rescaled": [True, False]}  # noqa: RUF012

    population: Whole = Field(1000, ge=2, le=MOST_POPULATION)
    selection: Selection = "tournament"
    elites: Whole = Field(1, ge=0)
    recombination_rate: Share = 0.1

    def decoder(self, task: Task) -> AgeEncoding:
        return AgeEncoding(task.body, self)

    def idle_options(self) -> dict[str, str]:
        unread = ("module_duplication", "module_deletion") if self.max_modules == 1 else ()
        return super().idle_options() | dict.fromkeys(unread, "with one module")


class Age(ModularAge):
    """Plastic networks, evolved as one string (Analog Genetic Encoding)."""

    name = "age"

    max_modules: Literal[1] = 1
