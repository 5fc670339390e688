"""AGE as an Encoding. The non-modular one is the case of at most one module."""

import itertools
import re
from typing import Any, Literal

import numpy as np
from pydantic import Field

from evolvarium.controllers.age import alphabet as g
from evolvarium.controllers.age import decoding, variation
from evolvarium.controllers.networks.entries import ENTRY, LINK, NEURON, Nodes
from evolvarium.controllers.networks.graph import GraphNetwork
from evolvarium.core.arrays import Record, Records
from evolvarium.core.body import Body
from evolvarium.core.encoding import Encoding, Json
from evolvarium.core.errors import InputError
from evolvarium.core.options import Options, Share, Whole
from evolvarium.core.policy import Policy
from evolvarium.kernels.policy import PolicyBatch


class AgeOptions(Options):
    """The rates are those of Table 1."""

    max_modules: Whole = Field(g.MOST_MODULES, ge=1, le=g.MOST_MODULES)
    length_limit: Whole = Field(4, ge=1, le=16)  # in lengths of a first genome
    substitution: Share = 0.001
    insertion: Share = 0.001
    deletion: Share = 0.001
    fragment_duplication: Share = 0.01
    fragment_transposition: Share = 0.01
    fragment_deletion: Share = 0.01
    neuron_insertion: Share = 0.02
    module_duplication: Share = 0.01
    module_deletion: Share = 0.01
    genome_duplication: Share = 0.001
    rescaled: bool = True  # neurons answer in (-1, 1), not in equation 2's (0, 1)
    structural_rates_per: Literal["module", "genome"] = "module"


class AgeEncoding(Encoding):
    def __init__(self, body: Body, options: AgeOptions) -> None:
        super().__init__(body)
        self.options = options
        self.capacity = options.length_limit * g.first_genome_length(body)
        self._tokens = g.tokens_for(body)
        self._dtype = g.genome_dtype(self.capacity)
        self._rates = variation.Rates(
            *(float(getattr(options, name)) for name in variation.Rates._fields)
        )
        self._workspace = decoding.Workspace.for_letters(self.capacity)
        self._row_size = 32

    def random(self, count: int, rng: np.random.Generator) -> Records:
        """One module: every input and output, the bias and three modulators, shuffled."""
        modulator = len(self._tokens.spelling) - 1
        genes = [*range(modulator - 1), *[modulator] * g.FIRST_MODULATORS]
        gene_types = rng.permuted(np.tile(genes, (count, 1)), axis=1)
        genomes = np.zeros(count, self._dtype)
        variation.spell_first_genomes(gene_types, self._tokens, self._draft(rng), genomes)
        return genomes

    def mutate(self, genomes: Records, rng: np.random.Generator) -> Records:
        mutants = np.zeros(len(genomes), self._dtype)
        modules, per_genome = (
            self.options.max_modules,
            self.options.structural_rates_per == "genome",
        )
        variation.mutate(
            genomes, self._rates, modules, per_genome, self._tokens, self._draft(rng), mutants
        )
        return mutants

    def recombine(self, mothers: Records, fathers: Records, rng: np.random.Generator) -> Records:
        children = np.zeros(len(mothers), self._dtype)
        variation.recombine(mothers, fathers, self._draft(rng), children)
        return children

    def decode(self, genomes: Records) -> PolicyBatch:
        """Rows are sized by the last population, so that a second try is seldom needed."""
        sizes, nodes = np.zeros(len(genomes), np.int64), Nodes.of(self.body)
        while True:
            networks = np.zeros((len(genomes), self._row_size), ENTRY)
            decoding.decode(
                genomes,
                self._tokens,
                nodes,
                self.options.rescaled,
                self._workspace,
                networks,
                sizes,
            )
            self._row_size = 3 * int(sizes.max()) // 2 + 8
            if sizes.max() <= networks.shape[1]:
                return PolicyBatch(GraphNetwork(self.body, is_plastic=True), networks)

    def working(self, genome: Record) -> list[bool]:
        """Which modules have an input and an output gene, as the paper counts them."""
        kinds = [set(self._tokens.kind[text[:-1], text[1:]].tolist()) for text in _modules(genome)]
        return [{g.INPUT, g.OUTPUT} <= found for found in kinds]

    def neurons_by_module(self, genome: Record) -> list[range]:
        """Their numbers in the decoded network, where each module's follow the last one's."""
        alone = self.decode(np.concatenate([self.parse([text]) for text in self.dump(genome)]))
        counts = (alone.parameters["kind"] == NEURON).sum(axis=1)
        bounds = np.cumsum([Nodes.of(self.body).first_neuron, *counts])
        return list(itertools.starmap(range, itertools.pairwise(bounds)))

    def ablations(self, genomes: Records) -> dict[str, Policy]:
        """A module that is switched off gets no input."""
        entries, modules = self.decode(genomes).parameters, self.neurons_by_module(genomes[0])
        network, are_inputs = GraphNetwork(self.body, is_plastic=True), entries["kind"] >= LINK
        return {
            f"module {number}": network.without(
                entries, np.isin(entries["target"], own) & are_inputs
            )
            for number, own in enumerate(modules, 1)
            if own and len(modules) > 1
        }

    def describe(self, genome: Record) -> dict[str, float]:
        return {
            "modules": genome["modules"],
            "working_modules": sum(self.working(genome)),
            "genome_length": genome["bounds"][genome["modules"]],
        }

    def dump(self, genome: Record) -> Json:
        return [g.as_text(text) for text in _modules(genome)]

    def parse(self, stored: Any) -> Records:
        if not isinstance(stored, list) or not 1 <= len(stored) <= self.options.max_modules:
            raise InputError(
                f"the genome should be a list of 1 to {self.options.max_modules} strings"
            )
        text = "".join(stored)
        if len(text) > self.capacity or not re.fullmatch("[A-Z]*", text):
            raise InputError(f"the genome should hold at most {self.capacity} letters, from A to Z")
        genomes = np.zeros(1, self._dtype)
        genomes["modules"] = len(stored)
        genomes["bounds"][0, 1 : len(stored) + 1] = np.cumsum([len(module) for module in stored])
        genomes["letters"][0, : len(text)] = g.as_letters(text)
        return genomes

    def _draft(self, rng: np.random.Generator) -> variation.Draft:
        return variation.Draft.for_letters(self.capacity, rng)


def _modules(genome: Record) -> list[Any]:
    bounds = genome["bounds"][: genome["modules"] + 1]
    return [genome["letters"][start:stop] for start, stop in itertools.pairwise(bounds)]
