"""Yardstick: one robot in the T-maze under the reference learner, in plain pymunk and numpy."""

import math

import numpy as np
import pymunk

WALLS = [(-52, 52, -20, 0), (-52, 52, 48, 68), (8, 52, -20, 32), (-52, -8, -20, 32)]


def trial(rng, high_side=1, with_network=True):
    """Returns the reward collected in 3,000 steps."""
    space = pymunk.Space()
    space.collision_slop = space.collision_bias = 0
    for x0, x1, y0, y1 in WALLS:
        space.add(pymunk.Poly(space.static_body, [(x0, y0), (x1, y0), (x1, y1), (x0, y1)]))
    body = pymunk.Body(1, math.inf)
    shape = pymunk.Circle(body, 3.7)
    shape.filter = pymunk.ShapeFilter(group=1)
    not_itself = shape.filter
    space.add(body, shape)
    weights = np.array([[10.0, 2, 0, 2], [0, 0, -3, 3]])
    plastic = np.array([1.0, 1, 0, 1])
    swap, total, reward, out = rng.uniform(1250, 1750), 0, 1, 0.0
    for step in range(3000):
        if reward:
            pymunk.Body.update_position(body, 0)
            body.position = 0, 6
            heading, reward = math.pi / 2 + rng.uniform(-math.pi / 4, math.pi / 4), 0
        else:
            left, right = (12.8, 12.8) if abs(out) <= 0.3 else (6.4, -6.4) if out > 0 else (-6.4, 6.4)
            left, right = left * rng.uniform(0.95, 1.05), right * rng.uniform(0.95, 1.05)
            speed = (left + right) / 2
            body.velocity = speed * math.cos(heading), speed * math.sin(heading)
            space.step(0.1)
            body.velocity = 0, 0
            space.step(0.1)
            heading += (right - left) / 5.1 * 0.1
        x, y = body.position
        if abs(x) >= 22:
            reward = 10 if (x * high_side > 0) == (step < swap) else 1
            total += reward
        cos, sin, infrared = math.cos(heading), math.sin(heading), rng.normal(0, 0.003)
        for side in (1, -1):
            start = x + 2.3 * cos - side * 2.6 * sin, y + 2.3 * sin + side * 2.6 * cos
            angle = heading + side * math.pi / 4
            end = start[0] + 12 * math.cos(angle), start[1] + 12 * math.sin(angle)
            if hit := space.segment_query_first(start, end, 0, not_itself):
                infrared += side * 0.61 / (max(12 * hit.alpha - 0.3, 0) ** 2 + 0.61)
        dx, dy = -x - 3.7 * cos, 48 - y - 3.7 * sin
        distance = math.hypot(dx, dy)
        camera = distance <= 14 and dx * cos + dy * sin >= distance * math.cos(math.pi / 6)
        observation = np.array([min(max(infrared, -1), 1), camera, reward / 10, reward > 0])
        if with_network:
            out, modulator = np.tanh(1.5 * (weights @ observation))
            weights[0] = np.clip(weights[0] - 4 * modulator * out * plastic, -30, 30)
    return total
