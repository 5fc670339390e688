"""Whether plain weights act as the model that they were read from."""

import copy
from typing import Any

import numpy as np
from gymnasium import spaces

from evolvarium.controllers.scaling import WIDEST_RANGE
from evolvarium.core.arrays import Array
from evolvarium.core.policy import Policy
from evolvarium.envs.foreign.spaces import AgentSpaces
from evolvarium.kernels.policy import KernelPolicy

AGENTS, STEPS = 64, 6  # several steps, for a model that remembers
# Of the largest action. Single precision alone can reach a tenth of it, on a near-constant sensor.
TOLERANCE = 5e-3
USUAL_VALUE = 5  # of a sensor without bounds


def act_alike(weights: KernelPolicy, model: Policy, own: AgentSpaces) -> bool:
    """`own` holds the model's spaces."""
    rng = np.random.default_rng(0)
    observations = _samples(own.observed, rng).reshape(STEPS, AGENTS, -1)
    # Half lie where a normaliser expects them, since it clips the others.
    shift, scale = weights.parameters[0, : 2 * observations.shape[-1]].reshape(2, -1)
    usual = shift + rng.normal(size=observations[:, ::2].shape) / scale
    observations[:, ::2] = np.where(scale == 1, observations[:, ::2], usual)
    # A Box of integers can show only those.
    shown = [
        own.readings(own.own_observation(row)) for row in observations.reshape(STEPS * AGENTS, -1)
    ]
    ours, theirs = (
        np.vstack([policy.act(step) for step in np.reshape(shown, observations.shape)])
        for policy in (weights, model)
    )
    weights.reset()
    if isinstance(own.moved, spaces.Box):
        return bool(abs(ours - theirs).max() <= TOLERANCE * abs(theirs).max() + 1e-6)
    return np.array_equal(own.own_actions(ours, len(ours)), own.own_actions(theirs, len(ours)))


def _samples(space: spaces.Space[Any], rng: np.random.Generator) -> Array:
    count = AGENTS * STEPS
    if isinstance(space, spaces.Dict):
        return np.hstack([_samples(part, rng) for part in space.values()])
    if isinstance(space, spaces.Box):
        bounds = np.array([space.low.ravel(), space.high.ravel()], float)
        usual = np.clip([[-USUAL_VALUE], [USUAL_VALUE]], *bounds)
        low, high = np.where(abs(bounds) < WIDEST_RANGE, bounds, usual)
        return rng.uniform(low, high, (count, len(low)))
    space = copy.deepcopy(space)
    space.seed(0)
    return np.array([spaces.flatten(space, space.sample()) for _ in range(count)], float)
