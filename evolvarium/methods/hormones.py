"""The hormone paper's methods."""

import dataclasses
from collections.abc import Sequence
from typing import Annotated

import numpy as np
from pydantic import Field

from evolvarium.controllers.hormones.curve_encodings import (
    DirectTableEncoding,
    DirectTableOptions,
    FourierEncoding,
    FourierOptions,
)
from evolvarium.controllers.hormones.rule_encoding import RuleEncoding, RuleOptions
from evolvarium.controllers.hormones.system import HormoneSystem
from evolvarium.core.options import Formerly, Scale, Share, Whole
from evolvarium.core.policy import Policy
from evolvarium.core.seeds import Purpose
from evolvarium.core.task import Task
from evolvarium.kernels.policy import PolicyBatch
from evolvarium.simulation.evaluator import Evaluator
from evolvarium.training.evolutionary import Assessment, EncodedMethod

# What the paper fixes is not tuned.
CURVE_RANGES = {
    "max_dose": (0.0005, 100.0),
    "max_drive": (0.02, 20.0),
    "max_production": (0.001, 1.0),
    "max_diffusion": (0.001, 1.0),
    "mutation_step": (0.02, 1.0),
}


class Ahhs(EncodedMethod, RuleOptions):
    """Hormone controllers, evolved as rules (AHHS)."""

    name = "ahhs"
    tunable = {  # noqa: RUF012
        "max_dose": (0.01, 100.0),
        "sensor_scale": (0.5, 1000.0),
        "actuator_scale": (0.01, 100.0),
        "max_production": (0.003, 1.0),
        "max_diffusion": (0.003, 1.0),
    }

    max_dose: Annotated[Scale, Formerly(2.0)] = 34.0
    sensor_scale: Annotated[Scale, Formerly(4.0)] = 525.0
    actuator_scale: Annotated[Scale, Formerly(0.5)] = 0.0571
    max_production: Annotated[Share, Formerly(1.0)] = 0.0248
    max_diffusion: Annotated[Share, Formerly(1.0)] = 0.00843

    def decoder(self, task: Task) -> RuleEncoding:
        return RuleEncoding(task.body, self)


class AhhsNoise(Ahhs):
    """AHHS with phases of noisy hormones, in which the worst of three evaluations counts."""

    name = "ahhs-noise"
    adds_noise = True

    noise: Share = 0.05
    noisy_phases: tuple[tuple[Whole, Whole], ...] = ((0, 30), (60, 100), (140, 160))
    noisy_evaluations: Whole = Field(3, ge=1, le=100)

    @classmethod
    def learning_options(cls) -> set[str]:
        return super().learning_options() | {"noise", "noisy_phases", "noisy_evaluations"}

    def assess(
        self, policies: Sequence[Policy], evaluator: Evaluator, generation: int, episode_set: int
    ) -> Assessment:
        first_set = episode_set * self.noisy_evaluations
        if not any(first <= generation <= last for first, last in self.noisy_phases):
            return super().assess(policies, evaluator, generation, first_set)
        assert isinstance(policies, PolicyBatch)
        assert isinstance(policies.architecture, HormoneSystem)
        noisy = PolicyBatch(
            dataclasses.replace(policies.architecture, noise=self.noise), policies.parameters
        )
        scores = [
            evaluator.score(
                noisy,
                evaluator.task.episodes_for(Purpose.TRAINING, first_set + repeat),
                repeats=False,
            )
            for repeat in range(self.noisy_evaluations)
        ]
        worst = np.min([each.fitness for each in scores], axis=0)
        return Assessment(dataclasses.replace(scores[0], fitness=worst), is_exact=False)


class DirectTable(EncodedMethod, DirectTableOptions):
    """Hormone controllers whose table entries are evolved directly."""

    name = "direct-table"
    tunable = CURVE_RANGES

    def decoder(self, task: Task) -> DirectTableEncoding:
        return DirectTableEncoding(task.body, self)


class Fourier(EncodedMethod, FourierOptions):
    """Hormone controllers whose tables are evolved as Fourier series."""

    name = "fourier"
    tunable = CURVE_RANGES | {"mutation_rate": (0.002, 1.0), "falloff": (0, 5)}

    def decoder(self, task: Task) -> FourierEncoding:
        return FourierEncoding(task.body, self)


class RandomAhhs(Ahhs):
    """Random search over AHHS genomes: the floor that any search must beat."""

    name = "random"

    search: str = "random"
