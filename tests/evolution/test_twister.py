import pickle
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evolvarium.evolution.twister import Twister

DRAWS = {
    "random": lambda generator: generator.random(),
    "gauss": lambda generator: [generator.gauss(0.5, 2) for _ in range(301)],
    "choice": lambda generator: generator.choice(range(1000)),
    "uniform": lambda generator: generator.uniform(-3, 1),
    "sample": lambda generator: generator.sample(range(9), 9),
}


@given(st.integers(0, 2**63), st.lists(st.sampled_from([*DRAWS, "copy"]), max_size=12))
def test_it_draws_as_pythons_own_and_has_its_state(seed, steps):
    ours, theirs = Twister(seed), random.Random(seed)
    for step in steps:
        if step == "copy":
            ours = pickle.loads(pickle.dumps(ours))
        else:
            assert DRAWS[step](ours) == DRAWS[step](theirs)
        assert ours.getstate() == theirs.getstate()


def test_a_state_that_would_read_beyond_its_words_is_refused():
    version, words, spare = Twister(0).getstate()
    with pytest.raises(ValueError, match="invalid state"):
        Twister(0).setstate((version, (*words[:-1], -5), spare))
