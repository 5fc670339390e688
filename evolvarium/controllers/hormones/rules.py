"""What a rule means (equations 4-8)."""

import numpy as np

from evolvarium.core.arrays import Array
from evolvarium.kernels.jit import kernel
from evolvarium.kernels.maths import ONE, ZERO, Real, floor

RULE_GENES = (
    "actuator_weight", "sensor_weight", "linear_weight", "nonlinear_weight", "idle_weight",
    "centre", "width", "dependent_dose", "fixed_dose", "sensor", "actuator", "target", "source",
)  # fmt: skip
(
    ACTUATOR_WEIGHT, SENSOR_WEIGHT, LINEAR_WEIGHT, NONLINEAR_WEIGHT, IDLE_WEIGHT,
    CENTRE, WIDTH, DEPENDENT_DOSE, FIXED_DOSE, SENSOR, ACTUATOR, TARGET, SOURCE,
) = range(len(RULE_GENES))  # fmt: skip
# In the paper's letters: zeta, eta, lambda, kappa, s, a, h and k. A rule reads k and changes h.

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
