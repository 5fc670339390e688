"""Named parts: built in, registered by a call, or offered by another package's entry point."""

import pkgutil
import re
import sys
from collections.abc import Callable
from functools import lru_cache
from importlib import metadata
from typing import Any

from evolvarium.core.errors import InputError, brief, unknown

OWN_PARTS = "One of your own must be registered first; for a command, with --plugin FILE.py."


def canonical(name: object) -> str:
    return str(name).strip().lower().replace("_", "-").replace(" ", "-")


class Registry[Part]:
    """`built_in` maps names to "module:attribute", imported on first use.

    `adapt(name, part)` checks what a user offers and returns what the registry is to hold.
    """

    def __init__(
        self, kind: str, group: str, built_in: dict[str, str], adapt: Callable[[str, Any], Part]
    ) -> None:
        self.kind = kind
        self.offered: dict[str, Any] = {}  # as given to `register`, for worker processes to repeat
        self._group = group
        self._built_in = built_in
        self._adapt = adapt
        self._loaded: dict[str, Part] = {}

    def register(self, name: str, part: Any) -> None:
        name = canonical(name)
        if not re.fullmatch(r"[\w.-]{1,64}", name):
            raise InputError(
                f"A name may hold up to 64 letters, digits, '.' and '-', unlike {brief(name)}."
            )
        if name in self._built_in:
            raise InputError(f"'{name}' is a built-in {self.kind}. Give yours another name.")
        self._loaded[name] = self._adapt(name, part)
        self.offered[name] = part

    def names(self) -> list[str]:
        return list(dict.fromkeys([*self._built_in, *self._entry_points(), *self._loaded]))

    def __contains__(self, name: object) -> bool:
        key = canonical(name)
        return key in self._built_in or key in self._loaded or key in self._entry_points()

    def __getitem__(self, name: object) -> Part:
        key = canonical(name)
        if key not in self:
            raise InputError(f"{unknown(self.kind, name, self.names())} {OWN_PARTS}")
        if key not in self._loaded:
            if key in self._built_in:
                self._loaded[key] = pkgutil.resolve_name(self._built_in[key])
            else:
                self._loaded[key] = self._adapt(key, self._entry_points()[key].load())
        return self._loaded[key]

    def _entry_points(self) -> dict[str, metadata.EntryPoint]:
        return _entry_points(self._group, tuple(sys.path))


@lru_cache
def _entry_points(group: str, _search_path: tuple[str, ...]) -> dict[str, metadata.EntryPoint]:
    """Reading every package's metadata takes longer than a small run."""
    return {canonical(point.name): point for point in metadata.entry_points(group=group)}
