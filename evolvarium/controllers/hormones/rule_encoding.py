"""The AHHS genome (section 2.2): a row of hormone genes, then rule genes."""

from typing import Any, Literal

import numpy as np
from pydantic import Field

from evolvarium.controllers.hormones import rules as genes
from evolvarium.controllers.hormones.direct_sum import DirectSum
from evolvarium.controllers.hormones.rules import RULE_GENES
from evolvarium.controllers.hormones.system import (
    HORMONE_GENES,
    HormoneOptions,
    with_genes,
)
from evolvarium.controllers.hormones.tables import HormoneTables
from evolvarium.controllers.hormones.tabulation import tabulated
from evolvarium.core.arrays import Array, Records
from evolvarium.core.body import Body
from evolvarium.core.encoding import Json, checked_numbers
from evolvarium.core.options import Scale, Share, Whole
from evolvarium.evolution.vectors import VectorEncoding
from evolvarium.kernels.policy import PolicyBatch


class RuleOptions(HormoneOptions):
    """These defaults stay, since users' stored policies rely on them. `Ahhs` has tuned ones."""

    rules: Whole = Field(30, ge=1, le=2000)
    max_dose: Scale = 2.0
    sensor_scale: Scale = 4.0
    actuator_scale: Scale = 0.5
    mutation_rate: Share = 0.4
    mutation_step: Share = 0.6
    phenotype: Literal["tables", "rules"] = "tables"


class RuleEncoding(VectorEncoding):
    def __init__(self, body: Body, options: RuleOptions) -> None:
        self.options = options
        self._tables = HormoneTables(body, options.hormones)
        self._scales = options.sensor_scale, options.actuator_scale
        low, high = np.zeros(len(RULE_GENES)), np.ones(len(RULE_GENES))
        doses = [genes.DEPENDENT_DOSE, genes.FIXED_DOSE]
        low[doses], high[doses] = -options.max_dose, options.max_dose
        high[genes.SENSOR], high[genes.ACTUATOR] = len(body.sensors) - 1, len(body.actuators) - 1
        high[[genes.TARGET, genes.SOURCE]] = options.hormones - 1
        self._first_rule = options.hormones * len(HORMONE_GENES)
        super().__init__(
            body,
            np.concatenate([np.zeros(self._first_rule), np.tile(low, options.rules)]),
            np.concatenate([options.hormone_limits, np.tile(high, options.rules)]),
            options.mutation_rate,
            options.mutation_step,
        )
        # A unit is a hormone or a rule.
        self._unit_sizes = np.repeat(
            [len(HORMONE_GENES), len(RULE_GENES)], [options.hormones, options.rules]
        )
        self._unit_starts = np.cumsum(self._unit_sizes) - self._unit_sizes

    def choose_genes(self, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """One gene in some of the hormones and rules."""
        chosen = np.flatnonzero(rng.random(count * len(self._unit_sizes)) < self.mutation_rate)
        genome, unit = np.divmod(chosen, len(self._unit_sizes))
        within = (rng.random(len(unit)) * self._unit_sizes[unit]).astype(np.intp)
        return genome, self._unit_starts[unit] + within

    def recombine(self, mothers: Array, fathers: Array, rng: np.random.Generator) -> Array:
        """One cut between two rules. The hormones come with the first rules, from the mother."""
        kept_rules = rng.integers(1, max(self.options.rules, 2), (len(mothers), 1))
        cut = self._first_rule + kept_rules * len(RULE_GENES)
        return np.where(np.arange(mothers.shape[1]) < cut, mothers, fathers)

    def decode(self, genomes: Array) -> PolicyBatch:
        if self.options.phenotype == "tables":
            return PolicyBatch(self._tables, self.as_tables(genomes))
        hormones, rules = self._chromosomes(genomes)
        system = DirectSum(self.body, self.options.hormones)
        return PolicyBatch(system, with_genes(system.holding(rules, *self._scales), hormones))

    def as_tables(self, genomes: Array) -> Records:
        hormones, rules = self._chromosomes(genomes)
        return with_genes(self._summed(rules), hormones)

    def rule_by_rule(self, genome: Array) -> Records:
        """The tables that each rule would make alone."""
        return self._summed(self._chromosomes(genome[None])[1].swapaxes(0, 1))

    def _summed(self, rules: Array) -> Records:
        return tabulated(rules, self._tables, *self._scales)

    def dump(self, genome: Array) -> Json:
        hormones, rules = self._chromosomes(genome[None])
        return {"hormones": hormones[0].tolist(), "rules": rules[0].tolist()}

    def parse(self, stored: Any) -> Array:
        hormone_shape = (self.options.hormones, len(HORMONE_GENES))
        hormones = checked_numbers(stored["hormones"], hormone_shape, "hormones")
        rules = checked_numbers(stored["rules"], (self.options.rules, len(RULE_GENES)), "rules")
        return super().parse(np.concatenate([hormones.ravel(), rules.ravel()]))

    def _chromosomes(self, genomes: Array) -> tuple[Array, Array]:
        hormones, rules = genomes[:, : self._first_rule], genomes[:, self._first_rule :]
        return (
            hormones.reshape(len(genomes), -1, len(HORMONE_GENES)),
            rules.reshape(len(genomes), -1, len(RULE_GENES)),
        )
