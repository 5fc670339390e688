"""The sections of an analysis that built-in controllers and tasks offer."""

import numpy as np

from evolvarium.analysis import hormone_maps, wiring
from evolvarium.analysis.explanation import Explanation, Finding
from evolvarium.analysis.plots import behaviour, hormones
from evolvarium.analysis.plots.network import network_plot
from evolvarium.analysis.start_angles import start_angle_map
from evolvarium.analysis.statistics import rounded


def diagram(of: Explanation) -> Finding:
    return hormones.controller_diagram(hormone_maps.mappings(of.policy)), (
        "Sensors feed hormones, hormones act on each other, and drive the actuators. "
        "Each curve runs over its input's whole range, and has the colour of a hormone."
    )


def network(of: Explanation) -> Finding:
    found = wiring.network(of.policy)
    heard = "".join(
        f" Module {number} hears {', '.join(module.sensors) or 'no sensor'}."
        for number, module in enumerate(found.modules, 1)
    )
    counts = f"{found.working_modules} of {len(found.modules)}"
    return network_plot(found), f"Modules with an input and an output: {counts}.{heard}"


def mappings(of: Explanation) -> Finding:
    return hormones.mapping_plot(hormone_maps.mappings(of.policy)), (
        "How the first hormone changes itself: the linear part, with a thin line for each "
        "rule, and the whole with the nonlinear part."
    )


def generations(of: Explanation) -> Finding:
    found = hormone_maps.mappings_over_generations(of.policy, most_steps=of.effort.replayed_steps)
    return hormones.generations_plot(found), "The best so far, from making the run again."


def bifurcation(of: Explanation) -> Finding:
    usual = hormone_maps.mappings(of.policy).sensor_doses(of.episode.sensors.values)[..., 0]
    reach = max(1, *abs(np.percentile(usual, [5, 95])))
    found = hormone_maps.bifurcation(of.policy, doses=np.linspace(-reach, reach, 501))
    return hormones.bifurcation_plot(found, usual), (
        "The levels that the first hormone settles on in a lone compartment. "
        "Two branches are a period of two steps, and so on."
    )


def vector_field(of: Explanation) -> Finding:
    return hormones.vector_field_plot(hormone_maps.vector_field(of.policy, of.episode)), (
        "Where the hormones go without sensors, and in orange where the first agent's went."
    )


def start_angles(of: Explanation) -> Finding:
    found = start_angle_map(of.policy, of.task, angles=of.effort.angles)
    lower, median, upper = map(rounded, np.percentile(found.fitness, [25, 50, 75]))
    return behaviour.angle_map_plot(found), (
        f"Over {found.fitness.size:,} starts the median is {median}, between quartiles of "
        f"{lower} and {upper}. The cross is the paper's start."
    )
