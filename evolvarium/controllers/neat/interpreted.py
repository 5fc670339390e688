"""neat-python's own networks as a policy, for genomes that the kernel does not cover."""

import copy
from collections.abc import Callable
from functools import partial
from typing import Any

import neat
import numpy as np

from evolvarium.controllers.networks.graph import SECTIONS
from evolvarium.core.arrays import Array
from evolvarium.core.body import Body
from evolvarium.core.offers import Analyses
from evolvarium.core.policy import Policy

NEVER_NEGATIVE = {"sigmoid", "relu", "gauss", "hat", "abs", "softplus", "exp", "square"}


def phenotype(genome: Any, config: Any) -> Any:
    feeds_forward = config.genome_config.feed_forward
    kind = neat.nn.FeedForwardNetwork if feeds_forward else neat.nn.RecurrentNetwork
    return kind.create(genome, config)


def _new_network(genome: Any, config: Any) -> Callable[[list[float]], list[float]]:
    """From a fresh network's inputs to its outputs, one step later."""
    if (step := config.ctrnn_step) is None:
        return phenotype(genome, config).activate
    network = neat.ctrnn.CTRNN.create(genome, config)
    return partial(network.advance, advance_time=step, time_step=step)


def output_scaling(activation: str) -> tuple[float, float]:
    """The scale and offset that turn an output into an action in [-1, 1]."""
    return (2, -1) if activation in NEVER_NEGATIVE else (1, 0)


class InterpretedNetwork:
    _hears = True

    def __init__(self, body: Body, genome: Any, config: Any) -> None:
        self._genome, self._config = genome, config
        self.passes_messages = config.genome_config.num_inputs > len(body.sensors)
        scalings = [
            output_scaling(genome.nodes[key].activation) for key in range(len(body.actuators))
        ]
        self._scale, self._offset = np.transpose(scalings)
        self.reset()

    def analyses(self) -> Analyses:
        return SECTIONS

    def ablations(self) -> dict[str, Policy]:
        deaf = copy.copy(self)
        deaf._hears = False
        return {"messages": deaf} if self.passes_messages else {}

    def reset(self) -> None:
        self._networks: list[Any] = []
        self._outputs: list[list[float]] = []

    def act(self, observation: Array) -> Array:
        inputs = np.asarray(observation).tolist()
        if not self._networks:
            self._networks = [_new_network(self._genome, self._config) for _ in inputs]
            self._outputs = [[0.0, 0.0] for _ in inputs]
        if self.passes_messages:
            sent = [[0.0, 0.0], *self._outputs, [0.0, 0.0]]
            for agent, own in enumerate(inputs):
                own += [sent[agent][-1], sent[agent + 2][-2]] if self._hears else [0.0, 0.0]
        try:
            self._outputs = [net(own) for net, own in zip(self._networks, inputs, strict=True)]
        except OverflowError:  # unbounded activations in a loop can run away
            self._outputs = [[0.0] * self._config.genome_config.num_outputs for _ in inputs]
        actions = np.array(self._outputs)[:, : len(self._scale)] * self._scale + self._offset
        return np.fmin(np.fmax(actions, -1), 1).astype(np.float32)
