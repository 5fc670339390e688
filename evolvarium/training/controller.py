"""`Controller`: a method as genes, memory and one plain function for one agent."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from evolvarium.controllers.genes import GeneEncoding, Genes
from evolvarium.core.arrays import Array
from evolvarium.core.body import Body
from evolvarium.core.errors import InputError, unknown
from evolvarium.core.offers import Analyses
from evolvarium.core.options import Share
from evolvarium.core.policy import Gauge
from evolvarium.core.task import Task
from evolvarium.kernels.fingerprint import is_ours
from evolvarium.kernels.policy import KernelPolicy
from evolvarium.kernels.rules.plain import is_plain
from evolvarium.kernels.rules.trial import TRIAL_STEPS, trial
from evolvarium.training.evolutionary import EncodedMethod
from evolvarium.training.settings import fastest_task


class Controller(EncodedMethod):
    """A controller whose `act` is plain Python for one agent, and is compiled for many at once.

    Give `genes` and `act`, and `memory` if it remembers anything. Registered, it is a method like
    any other. A field with a type, such as `neurons: int = 8`, is an option, beside those of an
    `EncodedMethod`, such as `search` and `population`. See docs/own-controller.md.

    Attributes:
        mutation_rate: an option, the share of genes that a mutation moves; 0.1 by default.
        mutation_step: an option, how far at most, as a share of their range; 0.1 by default.
            It also sets CMA-ES's first step.
        precision: of the genes and the memory, `np.float32` by default, or `np.float64`.

    Raises:
        RuleError: a rule has a mistake. The message names the line.
    """

    precision: ClassVar[type] = np.float32

    tunable: ClassVar[Mapping[str, Any]] = {
        "search": ["genetic", "cma-es", "differential"],
        "mutation_rate": (0.01, 1.0),
        "mutation_step": (0.001, 1.0),
    }

    mutation_rate: Share = 0.1
    mutation_step: Share = 0.1

    @abstractmethod
    def genes(self, body: Body) -> Mapping[str, Genes]:
        """Return what evolves for agents with this `body`, by name. All have the same genes."""

    def memory(self, body: Body) -> Mapping[str, Any]:
        """Return what each agent with this `body` remembers. It is zero when an episode starts.

        Returns:
            By name, a shape, a type (float, int or bool), or both as `(int, 3)`.
        """
        return {}

    @abstractmethod
    def act(self, genes: Any, memory: Any, agent: Any) -> None:
        """The rule for one agent in one step. It may be a static method, if it reads no option.

        Args:
            genes: each of them as an attribute, to read.
            memory: this agent's, as attributes to read and set.
            agent: read its `observation`, and set its `action`, which starts each step at 0.
                Actions are then clipped to [-1, 1], and a NaN becomes the actuator's rest.
                `agent.uniform(low, high)` and `agent.normal(mean, deviation)` are random numbers.
        """

    def start(self, genes: Any, memory: Any, agent: Any) -> None:
        """A rule that runs just before an episode's first `act`.

        It gets the same `genes`, `memory` and `agent`.
        """

    def message_size(self, body: Body) -> int:
        """Return the length of `agent.to_left` and `agent.to_right` for this `body`; 0 by default.

        One step later, the neighbours have them as `agent.from_right` and `agent.from_left`.
        """
        return 0

    def constants(self, task: Task) -> Mapping[str, Any]:
        """Return numbers and arrays that depend on the `task`, by name, as attributes of `self`."""
        return {}

    def develop(self, genes: dict[str, Array], body: Body) -> Mapping[str, Array]:
        """Return what the rules get as their genes, made with numpy: an indirect encoding.

        Args:
            genes: by name. These arrays, and those returned, have a first axis over genomes.
            body: the agents'.
        """
        return genes

    def gauges(self, memory: Any) -> dict[str, Gauge]:
        """Return what `watch` and `analyze` show, by name; by default all of the `memory`.

        Here, its fields have a first axis over agents.
        """
        fields = {name: np.asarray(values, float) for name, values in vars(memory).items()}
        single = {name: values for name, values in fields.items() if values.ndim == 1}
        gauges = {
            name: _gauge(values, [f"{name} {list(at)}" for at in np.ndindex(values.shape[1:])])
            for name, values in fields.items()
            if name not in single and values.size
        }
        if single:
            gauges["memory"] = _gauge(np.transpose([*single.values()]), [*single])
        return gauges

    def ablations(self) -> Mapping[str, Mapping[str, Any]]:
        """Return parts for `analyze` to switch off, each with the genes' values that do so.

        An example is `{"plasticity": {"rate": 0}}`.
        """
        return {}

    def analyses(self) -> Analyses:
        """Return more sections for `analyze`, as `Task.analyses` does."""
        return {}

    def policy(self, task: str | Task, /, **genes: Any) -> KernelPolicy:
        """Return this controller with genes of your choice, for `evaluate` and `watch`.

        Args:
            task: a task or its name.
            **genes: values by name. Those left out are in the middle of their range.

        Raises:
            InputError: a gene is unknown, or its value has another shape.
        """
        encoding = self.model_copy().decoder(fastest_task(task))
        genome = (encoding.low[None] + encoding.high) / 2
        places = encoding.by_name(genome)
        for name, values in genes.items():
            if name not in places:
                raise InputError(unknown("gene", name, places))
            try:
                places[name][...] = values
            except (TypeError, ValueError):
                raise InputError(f"The gene '{name}' has shape {places[name].shape[1:]}.") from None
        return encoding.decode(genome)[0]

    def decoder(self, task: Task) -> GeneEncoding:
        return GeneEncoding(self, Controller, task)

    def is_random(self, task: Task) -> bool:
        return bool({"uniform", "normal"} & self.decoder(task).architecture.built.members.names)

    def check(self, task: Task) -> None:
        super().check(task)
        if is_ours(type(self)) or is_plain():
            return
        encoding, rng = self.decoder(task), np.random.default_rng(0)
        architecture, batch = encoding.architecture, encoding.decode(encoding.random(1, rng))
        policy = KernelPolicy(architecture, batch.parameters, plain=True)
        with trial([architecture.built.rule], architecture.blank_records(1)):
            for observation in task.body.sample_observations(rng, TRIAL_STEPS, 2):
                policy.act(observation)


def _gauge(values: Array, labels: list[str]) -> Gauge:
    largest = np.abs(values[np.isfinite(values)]).max(initial=1)
    reach = float(2 ** np.ceil(np.log2(largest)))
    return Gauge(values.reshape(len(values), -1), labels, -reach, reach)
