"""Small functions for rules. They also work on ordinary numbers, outside a rule."""

import math

from evolvarium.kernels.elementary import sigmoid
from evolvarium.kernels.maths import Real
from evolvarium.kernels.rules.library import argmax, clip, dot, sign

__all__ = ["argmax", "clip", "dot", "relu", "sigmoid", "sign", "wrap_angle"]


def relu(x: Real) -> Real:
    """`x` if it is positive, or else 0."""
    return max(x, 0)


def wrap_angle(angle: Real) -> Real:
    """The same direction as `angle`, in radians from -pi to pi."""
    return angle - math.tau * math.floor(angle / math.tau + 0.5)
