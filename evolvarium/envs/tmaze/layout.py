"""The maze's and the robot's measures, in centimetres, and a trial's state.

x runs to the right and y up the stem. Everything is float32, which doubles the lanes in a vector.
"""

import math
from typing import Any

import numpy as np

from evolvarium.core.arrays import Fields

f32: Any = np.float32

DT = f32(0.1)
MOST_ROBOTS = 4
TRIALS = 4  # in one evaluation

STEM_HALF_WIDTH, BAR_HALF_WIDTH = f32(8), f32(32)
BAR_BOTTOM, BAR_TOP = f32(32), f32(48)
END_ZONE = f32(22)
START_Y = f32(6)
START_SPREAD = f32(math.pi / 4)

RADIUS, AXLE = f32(3.7), f32(5.1)
DIAMETER = RADIUS + RADIUS
DRIVING_SPEED, TURNING_SPEED = f32(12.8), f32(6.4)
STRAIGHT_BELOW = f32(0.3)

IR_PLACES = {45: (2.3, 2.6), 18: (3.35, 1.05)}  # by angle: ahead of the centre, and aside
IR_RANGE, IR_BLIND, IR_FALLOFF = f32(12), f32(0.3), f32(0.61)
CAMERA_HALF_ANGLE = math.radians(30)

HIGH_REWARD, LOW_REWARD = f32(10), f32(1)
EARLIEST_SWAP, LATEST_SWAP = 1250, 1750  # steps
PATIENCE = 50  # steps at the head of the queue

SENSORS = ("IR", "Cam", "Reward", "End")
IR, CAM, REWARD, END = range(len(SENSORS))
COUNTERS = ("high_rewards", "low_rewards", "wall_contacts")
NOISE_USES = 4
LEFT_WHEEL, RIGHT_WHEEL, IR_NOISE, ENTRY_HEADING = range(NOISE_USES)

ROBOT: Fields = {
    **dict.fromkeys(("x", "y", "heading", "ahead_x", "ahead_y"), f32),  # anticlockwise from +x
    **dict.fromkeys(("left_ray", "right_ray"), f32),
    **dict.fromkeys(("noise", "coming_noise"), (f32, (NOISE_USES,))),
    "rays": (f32, (2, 4)),  # for pymunk to cast, as `senses.ray` gives them
    "present": np.int32,  # 0 while it waits for the start
    "ticket": np.int32,  # its place in the queue: the lowest goes first
}
MAZE: Fields = {
    **dict.fromkeys(COUNTERS, np.int32),
    "high_side": float,  # as `reset` was told
    "first_key": np.uint32,
    "second_key": np.uint32,
    "first_high_side": f32,  # 1 is right, and -1 left
    "swap_step": np.int32,  # the first step that pays the other way round
    "waited": np.int32,  # steps for which the queue's head has been held up
    "waiting": np.int32,  # robots in the queue
}
