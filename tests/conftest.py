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


@pytest.fixture(scope="session")
def hurried(tmp_path_factory):
    """An environment for new Pythons, in which even a short run can be stopped midway."""
    folder = tmp_path_factory.mktemp("site")
    (folder / "sitecustomize.py").write_text(
        "from evolvarium.experiments import segment\n"
        "from evolvarium.training import train\n"
        "segment.SEGMENT_SECONDS = train.CHECKPOINT_SECONDS = 0.1\n"
    )
    return os.environ | {"PYTHONPATH": str(folder)}
