"""A hormone controller as curves and as a dynamical system (Figures 4, 9, 10 and 13)."""

import math
from typing import NamedTuple

import numpy as np

from evolvarium.analysis.subject import NotApplicableError, Source, trained
from evolvarium.analysis.traces import Trace
from evolvarium.controllers.hormones.direct_sum import DirectSum
from evolvarium.controllers.hormones.dynamics import ENTRIES, nearest_entry
from evolvarium.controllers.hormones.rule_encoding import RuleEncoding
from evolvarium.controllers.hormones.system import HORMONE_GENES, HormoneSystem, wiring
from evolvarium.controllers.hormones.tables import OFFSET, SLOPE, by_hormone
from evolvarium.controllers.scaling import sensor_shares
from evolvarium.core.arrays import Array
from evolvarium.core.body import Body
from evolvarium.core.errors import InputError
from evolvarium.kernels.policy import KernelPolicy
from evolvarium.simulation.rollout import Simulator
from evolvarium.training.champion import TrainedPolicy
from evolvarium.training.evaluation import as_policy, controller_of
from evolvarium.training.evolutionary import OUTSIDE
from evolvarium.training.run import Training

SETTLING_STEPS, KEPT_STEPS = 400, 60
ARROWS = 17  # along each axis


class Mappings(NamedTuple):
    """A hormone controller as curves, each with 128 entries for inputs from 0 to 1.

    In a step, hormone k changes hormone h by `offset`, plus `slope` times the level of h.

    Attributes:
        body: the agents'.
        sensing: [sensor, h, entry], the dose that a reading adds.
        offset: [k, h, entry].
        slope: [k, h, entry].
        actuating: [actuator, k, entry], what a level adds to an actuator.
        production: [h], what each step adds.
        decay: [h], the share that each step removes.
        diffusion: [h], the rate of flow between compartments.
        rules: [rule, k, h, entry], each rule's part of `offset`. It is empty if there are no rules.
    """

    body: Body
    sensing: Array
    offset: Array
    slope: Array
    actuating: Array
    production: Array
    decay: Array
    diffusion: Array
    rules: Array

    def sensor_doses(self, observations: Array) -> Array:
        """Return the doses [..., side, hormone] that `observations` [..., sensor] add."""
        shares = sensor_shares(self.body, observations)
        doses = self.sensing[np.arange(len(self.sensing)), :, nearest_entry(shares)]
        sides = wiring(self.body).place_of_sensor[:, 0]
        own_side = [doses[..., sides == side, :] for side in range(1 + self.body.has_sides)]
        return np.stack([each.sum(axis=-2) for each in own_side], axis=-2)

    def change(self, levels: Array) -> Array:
        """Return one step's change of `levels` [..., hormone], without sensors and diffusion.

        This is equation 14 of the hormone paper.
        """
        sources = np.arange(len(self.decay))
        offset, slope = (
            table[sources, :, nearest_entry(levels)].sum(axis=-2)
            for table in (self.offset, self.slope)
        )
        return self.production - self.decay * levels + offset + slope * levels


class Bifurcation(NamedTuple):
    """What `bifurcation` found.

    Attributes:
        doses: the constant doses that were tried.
        levels: [dose, step], the hormone's over 60 steps, after 400 in which it settles.
    """

    doses: Array
    levels: Array


class VectorField(NamedTuple):
    """What `vector_field` found.

    Attributes:
        axes: the names of its two axes.
        points: [row, column, axis], a grid of levels.
        changes: the same shape, one step's change at each point.
        trajectory: [step, axis], the first agent's levels in the episode.
    """

    axes: list[str]
    points: Array
    changes: Array
    trajectory: Array


def mappings(policy: Source) -> Mappings:
    """Sum a hormone controller's rules into curves: from sensors, among hormones, to actuators.

    Args:
        policy: a hormone controller, or anything that `load` takes.

    Returns:
        The curves.

    Raises:
        NotApplicableError: it is no hormone controller.
    """
    policy = as_policy(policy)
    controller = controller_of(policy)
    if not isinstance(controller, KernelPolicy) or not isinstance(
        controller.architecture, HormoneSystem
    ):
        raise NotApplicableError("This is no hormone controller.")
    body, tables = controller.architecture.body, controller.parameters
    rules = np.empty((0, *[controller.architecture.hormones] * 2, ENTRIES))
    if isinstance(policy, TrainedPolicy) or isinstance(controller.architecture, DirectSum):
        stored = trained(policy)
        encoding = stored.settings.method.decoder(stored.settings.task)
        if isinstance(encoding, RuleEncoding):
            genome = encoding.parse(stored.genome)
            tables = encoding.as_tables(genome)
            rules = by_hormone(encoding.rule_by_rule(genome[0]))[1][..., OFFSET]
    own = tables[0]
    sensing, reaction = by_hormone(own)
    return Mappings(
        body,
        sensing[tuple(wiring(body).place_of_sensor.T)],
        reaction[..., OFFSET],
        reaction[..., SLOPE],
        own["actuating"],
        rules=rules,
        **{gene: own[gene] for gene in HORMONE_GENES},
    )


def mappings_over_generations(
    policy: Source, count: int = 6, most_steps: float = math.inf
) -> dict[int, Mappings]:
    """Make a hormone controller's run again from its seed, to see how its `mappings` evolved.

    Args:
        policy: from `train`, or anything that `load` takes.
        count: at how many generations to look, at most. The first and the last are among them.
        most_steps: it gives up as soon as the run looks like taking more agent-steps.

    Returns:
        Those of the best so far, by generation.

    Raises:
        NotApplicableError: it is no hormone controller, or its run cannot be made again.
    """
    mappings(policy)
    champion = trained(policy)
    settings, found = champion.settings, {}
    if getattr(settings.method, "search", None) == OUTSIDE:
        raise NotApplicableError("An outside optimiser found this genome.")
    with Simulator(workers=None) as simulator:
        training = Training(settings, simulator)
        shares = list(np.linspace(0, 1, max(count, 2)) ** 2)  # most change comes early
        while training.progress < 1:
            training.advance()
            steps = training.history[-1]["steps"] * settings.task.n_agents
            if steps / training.progress > most_steps:
                raise NotApplicableError("Making this run again would take long.")
            if training.progress >= shares[0]:
                found[len(training.history) - 1] = mappings(training.champion())
                shares = [share for share in shares if share > training.progress]
    if training.champion().genome != champion.genome:
        raise NotApplicableError("The stored settings do not lead to this genome.")
    return found


def bifurcation(policy: Source, hormone: int = 0, doses: Array | None = None) -> Bifurcation:
    """Find where a hormone settles in a lone compartment, when the sensors add a constant dose.

    Args:
        policy: a hormone controller, or anything that `load` takes.
        hormone: its index.
        doses: those to try; by default 501 from -1 to 1.

    Returns:
        The levels that it visits under each dose.

    Raises:
        InputError: there is no such hormone.
        NotApplicableError: it is no hormone controller.
    """
    curves = mappings(policy)
    if not 0 <= hormone < len(curves.decay):
        raise InputError(f"hormone must be from 0 to {len(curves.decay) - 1}, not {hormone}.")
    doses = np.linspace(-1, 1, 501) if doses is None else np.asarray(doses, float)
    levels, kept = np.zeros((len(doses), len(curves.decay))), []
    for _ in range(SETTLING_STEPS + KEPT_STEPS):
        levels = levels + curves.change(levels)
        levels[:, hormone] += doses
        levels = levels.clip(0, 1)
        kept.append(levels[:, hormone])
    return Bifurcation(doses, np.transpose(kept[SETTLING_STEPS:]))


def vector_field(policy: Source, episode: Trace) -> VectorField:
    """Find where a compartment's first two hormones go without sensors, from any two levels.

    Other hormones stay at their means. With only one, the plane is that of an agent's two
    compartments, with the diffusion between them.

    Args:
        policy: a hormone controller, or anything that `load` takes.
        episode: its `trace`.

    Returns:
        The arrows, and the path that the first agent's hormones took.

    Raises:
        NotApplicableError: it is no hormone controller, or has one hormone in one compartment.
    """
    curves, hormones = mappings(policy), episode.inner
    if len(hormones.labels) < 2:
        raise NotApplicableError("One hormone in one compartment spans no plane.")
    steps = np.linspace(0, 1, ARROWS)
    points = np.stack(np.meshgrid(steps, steps), axis=-1)
    if len(curves.decay) == 1:
        changes = curves.change(points[..., None])[..., 0]
        changes += curves.diffusion * (points[..., ::-1] - points)
    else:
        means = hormones.values[:, 0, 2 : len(curves.decay)].mean(axis=0)
        others = np.broadcast_to(means, (ARROWS, ARROWS, len(means)))
        changes = curves.change(np.concatenate([points, others], axis=-1))[..., :2]
    changes = (points + changes).clip(0, 1) - points
    return VectorField(hormones.labels[:2], points, changes, hormones.values[:, 0, :2])
