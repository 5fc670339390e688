"""Genomes that describe the tables' curves without rules (section 7)."""

import math
from abc import abstractmethod
from typing import Annotated

import numpy as np
from pydantic import Field

from evolvarium.controllers.hormones.dynamics import ENTRIES
from evolvarium.controllers.hormones.system import HORMONE_GENES, HormoneOptions, wiring, with_genes
from evolvarium.controllers.hormones.tables import OFFSET, HormoneTables, by_hormone
from evolvarium.core.arrays import Array
from evolvarium.core.body import Body
from evolvarium.core.options import Formerly, Scale, Share, Whole
from evolvarium.evolution.vectors import VectorEncoding
from evolvarium.kernels.jit import Compiled
from evolvarium.kernels.maths import sin_cos
from evolvarium.kernels.policy import PolicyBatch

CONTINUOUS_BINS = 8


class CurveOptions(HormoneOptions):
    max_dose: Scale  # bounds the genes of curves that change a hormone
    max_drive: Scale  # and those of curves that drive an actuator
    mutation_rate: Share
    mutation_step: Share


class DirectTableOptions(CurveOptions):
    bins: Annotated[Whole | None, Formerly(ENTRIES)] = Field(None, ge=2, le=ENTRIES)
    max_dose: Annotated[Scale, Formerly(0.5)] = 35.4
    max_drive: Annotated[Scale, Formerly(0.25)] = 0.903
    max_production: Annotated[Share, Formerly(1.0)] = 0.289
    max_diffusion: Annotated[Share, Formerly(1.0)] = 0.0207
    mutation_rate: Share = 320 / (13 * ENTRIES)  # the paper's 320 mutations, on its 13 tables
    mutation_step: Annotated[Share, Formerly(0.15)] = 0.364


class FourierOptions(CurveOptions):
    order: Whole = Field(24, ge=1, le=ENTRIES // 2)
    falloff: Annotated[Whole, Formerly(0)] = Field(4, ge=0, le=8)
    max_production: Annotated[Share, Formerly(0.1)] = 0.00324
    max_diffusion: Annotated[Share, Formerly(0.05)] = 0.175
    max_dose: Annotated[Scale, Formerly(0.03)] = 0.0379
    max_drive: Annotated[Scale, Formerly(0.1)] = 0.357
    mutation_rate: Annotated[Share, Formerly(0.02)] = 0.153
    mutation_step: Annotated[Share, Formerly(0.5)] = 0.939


class CurveEncoding(VectorEncoding):
    """The hormones' genes, then those of the sensing, reaction and actuating curves."""

    def __init__(self, body: Body, options: CurveOptions, genes_per_curve: int) -> None:
        hormones = options.hormones
        curves = [(len(body.sensors) + hormones) * hormones, len(body.actuators) * hormones]
        reach = np.repeat(
            [options.max_dose, options.max_drive], np.multiply(curves, genes_per_curve)
        )
        limits = options.hormone_limits
        low, high = np.concatenate([0 * limits, -reach]), np.concatenate([limits, reach])
        super().__init__(body, low, high, options.mutation_rate, options.mutation_step)
        self._system = HormoneTables(body, hormones)
        self._genes_per_curve = genes_per_curve

    @abstractmethod
    def curves(self, genes: Array) -> Array:
        """From [genome, curve, gene] to [genome, curve, entry]."""

    def decode(self, genomes: Array) -> PolicyBatch:
        first_curve = self._system.hormones * len(HORMONE_GENES)
        genes = genomes[:, first_curve:].astype(np.float32)
        curves = self.curves(genes.reshape(len(genomes), -1, self._genes_per_curve))
        curves = curves.reshape(len(genomes), -1, self._system.hormones, ENTRIES)
        sensors, actuators = len(self.body.sensors), len(self.body.actuators)
        sides, slots = wiring(self.body).place_of_sensor.T
        tables = self._system.blank(len(genomes))
        sensing, reaction = by_hormone(tables)
        sensing[:, sides, slots] = curves[:, :sensors]
        reaction[..., OFFSET] = curves[:, sensors:-actuators]
        tables["actuating"] = curves[:, -actuators:]
        hormones = genomes[:, :first_curve].reshape(len(genomes), -1, len(HORMONE_GENES))
        return PolicyBatch(self._system, with_genes(tables, hormones))


class DirectTableEncoding(CurveEncoding):
    """Section 7.1: every bin of a table is a gene. By default there is one for each sensor level.

    Continuous sensors get few, since evolution has to find each bin's value by itself.
    """

    def __init__(self, body: Body, options: DirectTableOptions) -> None:
        levels = max(sensor.levels or CONTINUOUS_BINS for sensor in body.sensors)
        bins = options.bins or min(levels, ENTRIES)
        super().__init__(body, options, bins)
        self._bin_of_entry = np.arange(ENTRIES) * bins // ENTRIES

    def curves(self, genes: Array) -> Array:
        return genes if genes.shape[2] == ENTRIES else genes[..., self._bin_of_entry]


class FourierEncoding(CurveEncoding):
    """Equation 15: a curve's genes are a_0, then a_k and b_k for each k.

    Those are divided by k ** falloff, without which a curve would be as rough as noise.
    """

    def __init__(self, body: Body, options: FourierOptions) -> None:
        super().__init__(body, options, 1 + 2 * options.order)
        x = 2 * math.pi * np.arange(ENTRIES) / (ENTRIES - 1)
        waves = [wave for k in range(1, options.order + 1) for wave in reversed(sin_cos(k * x))]  # type: ignore[arg-type]
        divisors = np.repeat(np.arange(1, options.order + 1) ** options.falloff, 2)[:, None]
        self._basis = np.array([np.full(ENTRIES, 0.5), *(waves / divisors)], np.float32)

    def curves(self, genes: Array) -> Array:
        curves = np.zeros((*genes.shape[:2], ENTRIES), np.float32)
        _sum_series(genes, self._basis, curves)
        return curves


@Compiled
def _sum_series(coefficients: Array, basis: Array, curves: Array) -> None:
    """A matrix product whose order of addition, unlike BLAS's, is the same on every machine."""
    for genome in range(len(coefficients)):
        for curve in range(coefficients.shape[1]):
            for term in range(len(basis)):
                coefficient = coefficients[genome, curve, term]
                for entry in range(ENTRIES):
                    curves[genome, curve, entry] += coefficient * basis[term, entry]
