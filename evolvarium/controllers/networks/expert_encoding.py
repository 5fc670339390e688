"""Gated experts as a genome, in which mirror images share a gene."""

from collections.abc import Sequence

import numpy as np
from pydantic import Field

from evolvarium.controllers.networks.experts import BIAS, GATE, GatedExperts
from evolvarium.controllers.networks.weight_encodings import MOST_WEIGHTS
from evolvarium.core.arrays import Array
from evolvarium.core.body import Body, mirror_images
from evolvarium.core.errors import InputError
from evolvarium.core.options import Options, Whole
from evolvarium.evolution.vectors import VectorEncoding
from evolvarium.kernels.policy import PolicyBatch


class ExpertOptions(Options):
    experts: Whole = Field(3, ge=1, le=64)
    mirrored: bool = True
    max_gate_weight: float = Field(100.0, gt=0, le=1e4)
    max_weight: float = Field(10.0, gt=0, le=1e4)
    max_bias: float = Field(1.0, gt=0, le=1e4)
    # Also CMA-ES's first step, as a share of the range.
    mutation_step: float = Field(0.005, gt=0, le=1)


class ExpertEncoding(VectorEncoding):
    """A gate weighs a sensor and its mirror image alike, and an expert weighs them oppositely.

    An actuator's weights are the opposite of its mirror image's. Only the biases are untied, since
    a controller with no bias to one side could never leave a symmetric state.
    """

    def __init__(self, body: Body, options: ExpertOptions) -> None:
        self._network = GatedExperts(body, options.experts)
        if np.prod(self._network.shape) > MOST_WEIGHTS:
            raise InputError(f"These experts need more than the limit of {MOST_WEIGHTS:,} weights.")
        sensors, actuators = (
            mirror_images(parts) if options.mirrored else np.arange(len(parts))
            for parts in (body.sensors, body.actuators)
        )
        (output, output_sign), (source, source_sign) = map(_leaders, (actuators, sensors))
        place = np.arange(np.prod(self._network.shape)).reshape(self._network.shape)
        self._sign = np.ones(place.shape)
        place[:, :, 1:] = place[:, output][:, :, source[1:]]
        self._sign[:, 1:, 1:] = np.outer(output_sign[1:], source_sign[1:])
        free, self._gene = np.unique(place, return_inverse=True)
        reach = np.full(place.shape, options.max_weight)
        reach[:, :, BIAS], reach[:, GATE] = options.max_bias, options.max_gate_weight
        reach = reach.ravel()[free]
        super().__init__(body, -reach, reach, mutation_step=options.mutation_step)

    def decode(self, genomes: Array) -> PolicyBatch:
        weights = genomes[:, self._gene] * self._sign
        return PolicyBatch(self._network, np.ascontiguousarray(weights, np.float32))


def _leaders(images: Sequence[int] | Array) -> tuple[Array, Array]:
    """For the gate or bias and then each part: the first of its pair, and -1 if that is another."""
    own = np.arange(1 + len(images))
    leader = np.minimum(own, np.r_[0, np.add(images, 1)])
    return leader, np.where(leader == own, 1.0, -1.0)
