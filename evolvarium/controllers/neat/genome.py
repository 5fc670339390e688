"""neat-python's genome, which keeps its genes as rows except while its own code works on them."""

import struct
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple, Self

import neat
import numpy as np
from neat.genes import DefaultConnectionGene, DefaultNodeGene

from evolvarium.controllers.neat import genes
from evolvarium.controllers.neat.genes import GENE, KEYS, LINK_VALUES, MUTATION_KEYS, NODE_VALUES
from evolvarium.core.arrays import Array, Records

FUNCTIONS = ("activation", "aggregation")
LINK_ROW, NODE_ROW = struct.Struct("2q2d24x"), struct.Struct("2q5d")

Rows = tuple[Records, Records]  # links and nodes


class Breeding:
    """What the kernels need of a genome's config, which has this as its `breeding`."""

    def __init__(self, config: Any, disables_links: bool) -> None:
        self._config, self.disables_links = config, disables_links
        self._bound: dict[Any, Callable[..., Any]] = {}

    @cached_property
    def names(self) -> list[str]:
        """Of the functions. It is first read when a user's own are among them."""
        sources = [getattr(self._config, f"{kind}_defs").functions for kind in FUNCTIONS]
        sources += [getattr(self._config, f"{kind}_options") for kind in FUNCTIONS]
        return sorted({name for source in sources for name in source})

    @cached_property
    def mutation(self) -> tuple[Records, Array]:
        """Each value's rule, and the functions that a mutation may pick."""
        settings = vars(self._config)
        rules = [
            (
                *(settings.get(f"{value}_{key}", 0) for key in MUTATION_KEYS),
                _is_uniform(settings.get(f"{value}_init_type", "").lower()),
                len(settings.get(f"{value}_options", ())),
            )
            for value in (*LINK_VALUES, *NODE_VALUES)
        ]
        listed = [[*map(self.names.index, settings[f"{kind}_options"])] for kind in FUNCTIONS]
        options = [np.resize(own, max(map(len, listed))) for own in listed]
        return np.array(rules, genes.MUTATION), np.array(options, np.float64)

    def run(self, kernel: Any, *arguments: Any) -> Any:
        """Finding a kernel's code by its arguments' types would take longer than running it."""
        if kernel not in self._bound:
            self._bound[kernel] = kernel.specialised(*arguments)
        return self._bound[kernel](*arguments)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_bound": {}}


def _is_uniform(init_type: str) -> bool:
    return not ("gauss" in init_type or "normal" in init_type)


class Objects(NamedTuple):
    connections: dict[tuple[int, int], Any]
    nodes: dict[int, Any]

    @classmethod
    def of(cls, rows: Rows, names: list[str]) -> Self:
        found = cls({}, {})
        for key, innovation, weight, enabled in LINK_ROW.iter_unpack(rows[0].data):
            link = object.__new__(DefaultConnectionGene)  # its `__init__` is mostly assertions
            link.key, link.innovation = divmod(key, KEYS), innovation
            link.weight, link.enabled = weight, enabled != 0
            found.connections[link.key] = link
        for key, _, bias, response, *functions, constant in NODE_ROW.iter_unpack(rows[1].data):
            node = found.nodes[key] = DefaultNodeGene(key)
            node.bias, node.response, node.time_constant = bias, response, constant
            node.activation, node.aggregation = names[int(functions[0])], names[int(functions[1])]
        return found

    def rows(self, names: list[str]) -> Rows:
        links = [
            LINK_ROW.pack(source * KEYS + target, link.innovation, link.weight, link.enabled)
            for (source, target), link in self.connections.items()
        ]
        nodes = [
            NODE_ROW.pack(
                key, key, node.bias, node.response, names.index(node.activation),
                names.index(node.aggregation), node.time_constant,
            )
            for key, node in self.nodes.items()
        ]  # fmt: skip
        return tuple(np.frombuffer(bytearray().join(own), GENE) for own in (links, nodes))  # type: ignore[return-value]


class Genome(neat.DefaultGenome):
    """To breed, its config needs a `twister`."""

    def __init__(self, key: int) -> None:
        self.key, self.fitness = key, None
        self._genes: Objects | Rows = Objects({}, {})
        self._names: list[str] = []

    def _objects(self) -> Objects:
        """They may be edited, so the rows are made anew when they are next needed."""
        if not isinstance(self._genes, Objects):
            self._genes = Objects.of(self._genes, self._names)
        return self._genes

    @property
    def connections(self) -> dict[tuple[int, int], Any]:
        return self._objects().connections

    @property
    def nodes(self) -> dict[int, Any]:
        return self._objects().nodes

    def rows(self, config: Any) -> Rows:
        if isinstance(self._genes, Objects):
            self._names = config.breeding.names
            self._genes = self._genes.rows(self._names)
        return self._genes

    def configure_crossover(self, first: Self, second: Self, config: Any) -> None:
        is_first = first.fitness > second.fitness  # type: ignore[operator]
        parents = (first, second) if is_first else (second, first)
        (links, nodes), (other_links, other_nodes) = (each.rows(config) for each in parents)
        breeding, twister = config.breeding, config.twister.state
        # The draws follow the order that Python gives this very set.
        marks = set(links["mark"].tolist()) | set(other_links["mark"].tolist())
        order = np.fromiter(marks, np.int64, len(marks))
        tables = genes.new_tables(links, other_links, other_nodes)
        own_links, own_nodes = np.empty_like(links), nodes.copy()
        count = breeding.run(
            genes.cross_links,
            *(own_links, order, links, other_links, breeding.disables_links, tables, twister),
        )
        breeding.run(genes.cross_nodes, own_nodes, other_nodes, tables, twister)
        self._genes, self._names = (own_links[:count], own_nodes), breeding.names

    def mutate(self, config: Any) -> None:
        neat.DefaultGenome.mutate(_Structure(self), config)
        breeding = config.breeding
        breeding.run(genes.mutate, *self.rows(config), *breeding.mutation, config.twister.state)

    def distance(self, other: Self, config: Any) -> float:
        others = other.rows(config)
        return config.breeding.run(
            genes.distance,
            self.rows(config),
            others,
            config.compatibility_weight_coefficient,
            config.compatibility_disjoint_coefficient,
            genes.new_tables(*others),
        )


class _Structure:
    """A genome that shows no genes, so that the stock `mutate` only adds and removes some."""

    connections = nodes = Objects({}, {}).nodes

    def __init__(self, genome: Genome) -> None:
        self._genome = genome

    def __getattr__(self, name: str) -> Any:
        return getattr(self._genome, name)
