import gymnasium as gym
import numpy as np
import pytest
from support import PENDULUMS, TMAZE

import evolvarium

pytest.importorskip("stable_baselines3")


@pytest.mark.parametrize(
    ("env_id", "task_options", "options"),
    [
        (PENDULUMS, {"start": "random"}, [{"angles": [0.1, 0.2]}, {}, {"angles": np.ones(2)}]),
        (TMAZE, {}, [{}, {"high_side": "left"}, {"high_side": "right"}]),
    ],
)
def test_each_world_is_reset_with_its_slots_options(env_id, task_options, options):
    task_options = task_options | {"n_agents": 2}
    slots = evolvarium.sb3_env(env_id, 3, seed=7, **task_options)
    singles = [gym.make(env_id, **task_options) for _ in options]
    for seeds in ([7, 8, 9], [None] * 3):
        slots.set_options([each for each in options for _ in range(2)])
        expected = [
            env.reset(seed=seed, options=own)[0]
            for env, seed, own in zip(singles, seeds, options, strict=True)
        ]
        assert np.array_equal(slots.reset(), np.concatenate(expected))
    assert np.array_equal(slots.reset(), np.concatenate([env.reset()[0] for env in singles]))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([{"angles": [1, 2]}, {}, {}, {}], "Slots 0 and 1"),
        ([{}, {}], "each of the 4 slots"),
        ([{}, {}, {"angle": 1}, {}], "Did you mean 'angles'"),
        ({"angles": [1]}, "2 finite numbers"),
    ],
)
def test_options_that_cannot_hold_are_refused(options, message):
    with pytest.raises(evolvarium.InputError, match=message):
        evolvarium.sb3_env("pendulums", 2).set_options(options)


def test_a_slot_tells_of_itself_and_refuses_changes():
    slots = evolvarium.sb3_env("pendulums", 2, render_mode="rgb_array", start="random", seed=0)
    slots.reset()
    assert slots.get_attr("pole_length", [0, 3]) == [0.5, 0.5]
    assert slots.env_method("get_wrapper_attr", "action_space", indices=1) == [slots.action_space]
    assert not slots.has_attr("action_masks")
    first, second = slots.get_images()
    np.testing.assert_equal(slots.env_method("render", indices=[1, 2]), [first, second])
    with pytest.raises(evolvarium.InputError, match="options are fixed"):
        slots.set_attr("pole_length", 0.3, indices=0)
    with pytest.raises(evolvarium.InputError, match="Unknown method of a slot 'reset'"):
        slots.env_method("reset", indices=0)
