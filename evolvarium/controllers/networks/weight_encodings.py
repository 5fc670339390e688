"""Layered networks as genomes: a vector to evolve, or weights that were trained elsewhere."""

from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, Field

from evolvarium.controllers.networks.layered import UNLIMITED, Activation, LayeredNetwork
from evolvarium.controllers.scaling import silent_scales
from evolvarium.core.arrays import Array
from evolvarium.core.body import Body
from evolvarium.core.encoding import Decoder, Json, checked_numbers
from evolvarium.core.errors import InputError
from evolvarium.core.options import Formerly, Options, Scale, Whole
from evolvarium.evolution.vectors import VectorEncoding
from evolvarium.kernels.policy import KernelPolicy, PolicyBatch, stacked

MOST_WEIGHTS = 100_000  # to evolve

Layers = Annotated[
    tuple[Annotated[Whole, Field(ge=1, le=2048)], ...],
    Field(max_length=8),
    BeforeValidator(lambda value: [value] if isinstance(value, int) else value),
]


class WeightOptions(Options):
    layers: Annotated[Layers, Formerly((16,))] = (4,)
    max_weight: Annotated[Scale, Formerly(10.0)] = 72.4
    # Also CMA-ES's first step, as a share of the range.
    mutation_step: Annotated[float, Formerly(0.02)] = Field(0.0011, gt=0, le=1)


class WeightEncoding(VectorEncoding):
    """The weights of a tanh network that sees each bounded sensor as a share of its range."""

    def __init__(self, body: Body, options: WeightOptions) -> None:
        self._network = LayeredNetwork(body, options.layers)
        if self._network.size > MOST_WEIGHTS:
            raise InputError(f"These layers need more than the limit of {MOST_WEIGHTS:,} weights.")
        self._normalisation = silent_scales(body).ravel()
        reach = np.full(self._network.size - len(self._normalisation), options.max_weight)
        super().__init__(body, -reach, reach, mutation_step=options.mutation_step)

    def decode(self, genomes: Array) -> PolicyBatch:
        normalisation = np.tile(self._normalisation, (len(genomes), 1))
        return PolicyBatch(self._network, np.hstack([normalisation, genomes], dtype=np.float32))


class StoredNetwork(Options):
    layers: Layers
    hidden: Activation
    output: Activation
    lstm: Whole = Field(ge=0, le=2048)
    limit: float = Field(gt=0, le=UNLIMITED)


class TrainedWeights(Decoder):
    """Here a genome is the policy itself."""

    def decode(self, genomes: list[KernelPolicy]) -> PolicyBatch:
        return stacked(genomes)

    def dump(self, genome: KernelPolicy) -> Json:
        shape = {name: getattr(genome.architecture, name) for name in StoredNetwork.model_fields}
        network = StoredNetwork(**shape).model_dump(mode="json")
        return {"network": network, "parameters": genome.parameters[0].tolist()}

    def parse(self, stored: Any) -> list[KernelPolicy]:
        network = LayeredNetwork(self.body, **StoredNetwork(**stored["network"]).model_dump())
        parameters = checked_numbers(stored["parameters"], (network.size,), "parameters")
        return [KernelPolicy(network, parameters.astype(np.float32)[None])]
