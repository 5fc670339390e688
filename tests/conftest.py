import os

import hypothesis
import pytest

import evolvarium

os.environ["SDL_VIDEODRIVER"] = "dummy"
os.environ["SDL_AUDIODRIVER"] = "dummy"

# No deadline, because the first example of a test may compile a kernel.
hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=60,
    database=None,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(scope="session")
def champion():
    return evolvarium.train("ahhs", "pendulums", n_agents=2, generations=40).champion
