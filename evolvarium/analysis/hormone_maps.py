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
    """Curves over 128 even steps from 0 to 1. Hormone k changes h by offset + H_h * slope."""

    body: Body
    sensing: Array  # [sensor, h, entry]
    offset: Array  # [k, h, entry]
    slope: Array  # [k, h, entry]
    actuating: Array  # [actuator, k, entry]
    production: Array  # [h]
    decay: Array
    diffusion: Array
    rules: Array  # [rule, k, h, entry]: each rule's part of `offset`; empty if it has no rules

    def sensor_doses(self, observations: Array) -> Array:
        """From [..., sensor] to [..., side, hormone]."""
        shares = sensor_shares(self.body, observations)
        doses = self.sensing[np.arange(len(self.sensing)), :, nearest_entry(shares)]
        sides = wiring(self.body).place_of_sensor[:, 0]
        own_side = [doses[..., sides == side, :] for side in range(1 + self.body.has_sides)]
        return np.stack([each.sum(axis=-2) for each in own_side], axis=-2)

    def change(self, levels: Array) -> Array:
        """Of levels [..., hormone] in one step, without sensors and diffusion: equation 14."""
        sources = np.arange(len(self.decay))
        offset, slope = (
            table[sources, :, nearest_entry(levels)].sum(axis=-2)
            for table in (self.offset, self.slope)
        )
        return self.production - self.decay * levels + offset + slope * levels


class Bifurcation(NamedTuple):
    doses: Array  # the constant sum of the sensors' doses
    levels: Array  # [dose, step]: where the hormone settles


class VectorField(NamedTuple):
    axes: list[str]
    points: Array  # [row, column, axis]
    changes: Array  # the same
    trajectory: Array  # [step, axis], of the first agent


def mappings(policy: Source) -> Mappings:
    """The summed mappings from sensors to hormones, among hormones, and on to the actuators."""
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
    """Those of the best so far, at up to `count` generations. The run is made again from its seed.

    It is given up as soon as it looks like taking over `most_steps` agent-steps.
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
    """A lone compartment, in which the sensors add a constant dose, by default -1 to 1."""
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
    """Without sensors, over the first two hormones of a compartment, the others at their means.

    With one hormone, it is over an agent's two compartments, with the diffusion between them.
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
