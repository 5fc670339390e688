"""An evolved network's neurons, links and modules (modular paper, Figures 9 and 10)."""

from typing import NamedTuple

from evolvarium.analysis.subject import NotApplicableError, Source
from evolvarium.controllers.age.encoding import AgeEncoding
from evolvarium.controllers.neat.decoder import NeatDecoder
from evolvarium.controllers.networks import entries as e
from evolvarium.controllers.networks.graph import GraphNetwork
from evolvarium.kernels.policy import KernelPolicy
from evolvarium.training.champion import TrainedPolicy
from evolvarium.training.evaluation import as_policy, controller_of


class Link(NamedTuple):
    """A connection in a `Network`.

    Attributes:
        source: the node that it comes from.
        target: the node that it goes to.
        weight: when an episode starts. For a modulation, it is the strongest term.
        modulates: whether it makes the target's weights change, instead of passing a signal.
    """

    source: int
    target: int
    weight: float
    modulates: bool


class Module(NamedTuple):
    """A group of neurons in a `Network`.

    Attributes:
        neurons: their nodes.
        sensors: the names of those that are wired to one of them.
        is_working: it has an input and an output. For AGE it is enough that it has their genes.
    """

    neurons: list[int]
    sensors: list[str]
    is_working: bool


class Network(NamedTuple):
    """What `network` found. A node is a number.

    Attributes:
        names: each node's.
        links: the connections among them.
        modules: an AGE network has its genome's, and any other is one module.
        numbering: where each kind of node starts. The bias and the sensors come first, then
            `inbox` (messages), `first_sink` (actuators), `outbox` and `first_neuron`.
    """

    names: dict[int, str]
    links: list[Link]
    modules: list[Module]
    numbering: e.Nodes

    @property
    def working_modules(self) -> int:
        """How many modules have an input and an output."""
        return sum(module.is_working for module in self.modules)

    def parts(self, first: str, second: str) -> bool:
        """Whether one module hears the sensor `first` but not `second`, and another `second`."""
        heard = [module.sensors for module in self.modules]
        has_alone = any(first in sensors and second not in sensors for sensors in heard)
        return has_alone and any(second in sensors for sensors in heard)


def network(policy: Source) -> Network:
    """Read out the wiring of an evolved network.

    Args:
        policy: one of NEAT or AGE, or anything that `load` takes.

    Returns:
        Its nodes, links and modules.

    Raises:
        NotApplicableError: it is no network with an evolved topology.
    """
    policy = as_policy(policy)
    controller, decoder = controller_of(policy), None
    if isinstance(policy, TrainedPolicy):
        decoder = policy.settings.method.decoder(policy.settings.task)
        genomes = decoder.parse(policy.genome)
    if isinstance(decoder, NeatDecoder):
        architecture, entries = decoder.network, decoder.entries(genomes)[0][0]
    elif isinstance(controller, KernelPolicy) and isinstance(controller.architecture, GraphNetwork):
        architecture, entries = controller.architecture, controller.parameters[0]
    else:
        raise NotApplicableError("This is no network with an evolved topology.")
    numbering, names = e.Nodes.of(architecture.body), architecture.node_names(entries)
    links = [
        Link(int(source), int(target), float(values[abs(values).argmax()]), kind == e.MODULATION)
        for kind, source, target, values in entries[entries["kind"] >= e.LINK]
        # A sink's bias only shifts an output's range.
        if values.any() and (source != e.BIAS or target >= numbering.first_neuron)
    ]

    def module(neurons: list[int], is_working: bool | None = None) -> Module:
        sources = {link.source for link in links if link.target in neurons}
        sensors = [names[node] for node in sorted(sources) if e.BIAS < node < numbering.inbox]
        drives = any(link.source in neurons and link.target < numbering.outbox for link in links)
        return Module(
            neurons, sensors, bool(sensors and drives) if is_working is None else is_working
        )

    if isinstance(decoder, AgeEncoding):
        genetic = zip(
            decoder.neurons_by_module(genomes[0]), decoder.working(genomes[0]), strict=True
        )
        modules = [module(list(neurons), is_working) for neurons, is_working in genetic]
    else:
        modules = [module(entries["target"][entries["kind"] == e.NEURON].tolist())]
    return Network(names, links, modules, numbering)
