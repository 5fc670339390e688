"""The optional libraries, and what to say when one is not installed."""

from importlib.util import find_spec

from evolvarium.core.errors import InputError

# What needs the extra, and the packages that it brings.
EXTRAS = {
    "rl": (
        "Reinforcement learning needs Stable-Baselines3",
        ("torch", "stable_baselines3", "sb3_contrib"),
    ),
    "cluster": ("A cluster needs Dask", ("distributed",)),
    "cuda": ("The cuda device needs numba-cuda", ("numba_cuda",)),
}


class MissingExtraError(InputError, ImportError):
    pass


def require_extra(name: str) -> None:
    need, packages = EXTRAS[name]
    if not all(find_spec(package) for package in packages):
        raise MissingExtraError(
            f"{need}, in the {name} extra. "
            f'In your clone of Evolvarium, run: pip install ".[{name}]"'
        )
