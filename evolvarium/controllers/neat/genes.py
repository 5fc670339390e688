"""neat-python's genes, with their most frequent operations spelt out.

The stock ones look each attribute up by name, which is most of a run's time. These make the same
draws in the same order, through the names that a search points at its own generator.
"""

from typing import Any

from neat import attributes, genes

blank = object.__new__  # half the time of a call that goes through `__init__`


class Link(genes.DefaultConnectionGene):
    def __init__(self, key: tuple[int, int], innovation: int) -> None:
        self.key, self.innovation = key, innovation

    def mutate(self, config: Any) -> None:
        chance, rate = attributes.random(), config.weight_mutate_rate
        if chance < rate:
            weight = self.weight + attributes.gauss(0.0, config.weight_mutate_power)
            if not config.weight_min_value < weight < config.weight_max_value:
                weight = WEIGHT.clamp(weight, config)
            self.weight: float = weight
        elif chance < config.weight_replace_rate + rate:
            self.weight = WEIGHT.init_value(config)
        rate = config.enabled_mutate_rate + (
            config.enabled_rate_to_false_add if self.enabled else config.enabled_rate_to_true_add
        )
        if rate > 0 and attributes.random() < rate:
            self.enabled: bool = attributes.random() < 0.5

    def copy(self) -> "Link":
        twin = blank(type(self))
        twin.key, twin.innovation = self.key, self.innovation
        twin.weight, twin.enabled = self.weight, self.enabled
        return twin


WEIGHT = Link._gene_attributes[0]


class PlainlyInheritedLink(Link):
    """Takes `enabled` from either parent, without the stock 75% chance of being disabled."""

    def crossover(self, other: Link) -> Link:
        child, draw = blank(PlainlyInheritedLink), genes.random
        child.key, child.innovation = self.key, self.innovation
        child.weight = (self if draw() < 0.5 else other).weight
        child.enabled = (self if draw() < 0.5 else other).enabled
        return child


class Node(genes.DefaultNodeGene):
    def mutate(self, config: Any) -> None:
        if (
            config.response_mutate_rate
            or config.response_replace_rate
            or config.activation_mutate_rate
            or config.aggregation_mutate_rate
            or config.time_constant_mutate_rate
            or config.time_constant_replace_rate
        ):
            super().mutate(config)
            return
        self.bias: float = BIAS.mutate_value(self.bias, config)
        attributes.random()  # the response and the time constant draw even at a rate of 0
        attributes.random()

    def crossover(self, other: "Node") -> "Node":
        child, draw = blank(Node), genes.random
        child.key = self.key
        child.bias = (self if draw() > 0.5 else other).bias
        child.response = (self if draw() > 0.5 else other).response
        child.activation = (self if draw() > 0.5 else other).activation
        child.aggregation = (self if draw() > 0.5 else other).aggregation
        child.time_constant = (self if draw() > 0.5 else other).time_constant
        return child


BIAS = Node._gene_attributes[0]
