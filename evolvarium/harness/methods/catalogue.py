"""Methods by name."""

from typing import Any

from evolvarium.core.registry import Registry
from evolvarium.harness.methods.base import Method

BUILT_IN = {
    "ahhs": "hormones:Ahhs",
    "age": "age:Age",
    "modular-age": "age:ModularAge",
    "hand-set": "hand_set:HandSet",
}


def _adapt(name: str, part: Any) -> type[Method]:
    raise NotImplementedError


METHODS = Registry(
    "method",
    "evolvarium.methods",
    {name: f"evolvarium.harness.methods.{place}" for name, place in BUILT_IN.items()},
    _adapt,
)
