"""The activation and aggregation functions that a config's nodes can have, users' own too."""

from collections.abc import Callable, Mapping
from typing import Any

from evolvarium.core.errors import InputError, unknown

type Functions = Mapping[str, Callable[[Any], float]]

SAMPLES = {"activation": 0.5, "aggregation": [0.5, 0.25]}  # an argument for each kind


def known(config: Any, kind: str) -> dict[str, Callable[[Any], float]]:
    """The config's own table, by name. Unlike its `add`, it takes any callable."""
    return getattr(config.genome_config, f"{kind}_defs").functions


def reachable(config: Any, kind: str) -> list[str]:
    """The names that a node can start with, or mutate to."""
    first, options, rate = (
        getattr(config.genome_config, f"{kind}_{key}")
        for key in ("default", "options", "mutate_rate")
    )
    return options if rate > 0 or first in ("random", "none") else [first]


def check_functions(config: Any) -> None:
    """neat-python would fail on these only in mid-run."""
    for kind, sample in SAMPLES.items():
        functions = known(config, kind)
        for name in reachable(config, kind):
            if name not in functions:
                raise InputError(
                    f"{unknown(kind, name, functions)} One of your own goes in the `{kind}s` of "
                    "a subclass of Neat."
                )
            try:
                float(functions[name](sample))
            except TypeError as error:
                raise InputError(
                    f"The {kind} '{name}' must take one argument, such as {sample}, and return "
                    f"a number: {error}."
                ) from None
