"""What a rule means (equations 4-8), and how rules are summed into tables."""

import numpy as np

from evolvarium.controllers.hormones.dynamics import ENTRIES
from evolvarium.controllers.hormones.tables import OFFSET, SLOPE
from evolvarium.core.jit import Compiled, kernel
from evolvarium.core.lanes import Array, Records
from evolvarium.core.maths import ONE, ZERO, Real, floor

RULE_GENES = (
    "actuator_weight", "sensor_weight", "linear_weight", "nonlinear_weight", "idle_weight",
    "centre", "width", "dependent_dose", "fixed_dose", "sensor", "actuator", "target", "source",
)  # fmt: skip
(
    ACTUATOR_WEIGHT, SENSOR_WEIGHT, LINEAR_WEIGHT, NONLINEAR_WEIGHT, IDLE_WEIGHT,
    CENTRE, WIDTH, DEPENDENT_DOSE, FIXED_DOSE, SENSOR, ACTUATOR, TARGET, SOURCE,
) = range(len(RULE_GENES))  # fmt: skip
# In the paper's letters: zeta, eta, lambda, kappa, s, a, h and k. A rule reads k and changes h.

GRID = np.linspace(0, 1, ENTRIES).astype(np.float32)
NARROWEST = np.float32(1e-30)


@kernel
def weights(rule: Array) -> tuple[float, float, float, float]:
    """The actuator, sensor, linear and nonlinear sub-rules' shares; the rest is idle."""
    total = 0.0
    for gene in range(IDLE_WEIGHT + 1):
        total += rule[gene]
    unit = 1 / total if total > NARROWEST else 0.0
    return (
        unit * rule[ACTUATOR_WEIGHT],
        unit * rule[SENSOR_WEIGHT],
        unit * rule[LINEAR_WEIGHT],
        unit * rule[NONLINEAR_WEIGHT],
    )


@kernel
def trigger(x: Real, centre: Real, width: Real) -> Real:
    """Equation 5."""
    return max(width - abs(x - centre), ZERO) * (ONE / max(width, NARROWEST))


@kernel
def share(floating_index: float, index: int) -> float:
    """How much of a floating index falls on a whole one."""
    return max(1.0 - abs(floating_index - index), 0.0)


@kernel
def neighbours(floating_index: float) -> range:
    return range(int(floor(floating_index)), 1 - int(floor(-floating_index)))


@kernel
def add_curve(table: Array, window: Array, slope: Real, offset: Real) -> None:
    slope, offset = np.float32(slope), np.float32(offset)
    for entry in range(len(window)):
        table[entry] += window[entry] * (slope * GRID[entry] + offset)


@kernel
def add_reaction(table: Array, window: Array, linear: Real, nonlinear: Real, fixed: Real) -> None:
    linear, nonlinear, fixed = np.float32(linear), np.float32(nonlinear), np.float32(fixed)
    for entry in range(len(window)):
        table[entry, OFFSET] += window[entry] * (linear * GRID[entry] + fixed)
        table[entry, SLOPE] += window[entry] * (nonlinear * GRID[entry])


@Compiled
def sum_into_tables(
    rules: Array,
    place_of_sensor: Array,
    sensor_scale: float,
    actuator_scale: float,
    tables: Records,
) -> None:
    """Add rules [genome, rule, gene] to blank tables."""
    window = np.empty(ENTRIES, np.float32)
    for genome in range(len(rules)):
        own = tables[genome]
        for rule in rules[genome]:
            centre, width = np.float32(rule[CENTRE]), np.float32(rule[WIDTH])
            for entry in range(len(window)):
                window[entry] = trigger(GRID[entry], centre, width)
            dependent, fixed = rule[DEPENDENT_DOSE], rule[FIXED_DOSE]
            acting, sensing, linear, nonlinear = weights(rule)
            for target in neighbours(rule[TARGET]):
                for sensor in neighbours(rule[SENSOR]):
                    part = sensing * share(rule[TARGET], target) * share(rule[SENSOR], sensor)
                    table = own.sensing[
                        place_of_sensor[sensor, 0], place_of_sensor[sensor, 1], target
                    ]
                    add_curve(table, window, part * sensor_scale * dependent, part * fixed)
                for source in neighbours(rule[SOURCE]):
                    part = share(rule[TARGET], target) * share(rule[SOURCE], source)
                    add_reaction(
                        own.reaction[source, target],
                        window,
                        part * linear * dependent,
                        part * nonlinear * dependent,
                        part * (linear + nonlinear) * fixed,
                    )
            for source in neighbours(rule[SOURCE]):
                for actuator in neighbours(rule[ACTUATOR]):
                    part = share(rule[SOURCE], source) * share(rule[ACTUATOR], actuator)
                    part *= acting * actuator_scale
                    add_curve(
                        own.actuating[actuator, source], window, part * dependent, part * fixed
                    )
