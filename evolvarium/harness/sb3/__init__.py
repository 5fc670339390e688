"""The bridge to Stable-Baselines3. Only training and converting need it; replaying does not."""

from importlib.util import find_spec

from evolvarium.core.errors import InputError


class MissingExtraError(InputError, ImportError):
    pass


def require_sb3() -> None:
    if not all(find_spec(package) for package in ("torch", "stable_baselines3", "sb3_contrib")):
        raise MissingExtraError(
            "Reinforcement learning needs Stable-Baselines3, in the rl extra. "
            'In your clone of Evolvarium, run: pip install ".[rl]"'
        )
