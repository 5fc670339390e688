"""Options with several values to try."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

from evolvarium.core.errors import InputError
from evolvarium.core.options import Options

Sweeps = dict[str, list[Any]]


def as_sweeps(options: dict[str, Any], owner: type[Options]) -> Sweeps:
    """A list is a sweep, unless the option itself is a list: that takes a list of lists."""
    sweeps = {}
    for key, value in options.items():
        own_depth = _depth(owner.model_fields[key].default) if key in owner.model_fields else 0
        sweeps[key] = list(value) if _depth(value) > own_depth else [value]
        if not sweeps[key]:
            raise InputError(f"{key} is an empty list.")
    return sweeps


def _depth(value: Any) -> int:
    if not isinstance(value, list | tuple | range):
        return 0
    return 1 + (_depth(value[0]) if value else 0)


def count(sweeps: Sweeps) -> int:
    return math.prod(map(len, sweeps.values()))


def choices(sweeps: Sweeps) -> Iterator[dict[str, Any]]:
    return (
        dict(zip(sweeps, values, strict=True)) for values in itertools.product(*sweeps.values())
    )
