"""The errors that bad input raises, and helpers that word them."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """Something that you gave is wrong, and the message says what. A command prints only that."""


class NotFiniteError(InputError):
    """A task gave a NaN, or an infinity that cannot be used. It names the episode and the step."""


def nearest_name(name: object, known: Iterable[str]) -> str | None:
    spellings = {choice.lower(): choice for choice in known}
    nearest = difflib.get_close_matches(str(name).lower()[:200], spellings, n=1)
    return spellings[nearest[0]] if nearest else None


def unknown(kind: str, name: object, known: Iterable[str]) -> str:
    """Say that `name` is no `kind`, with the nearest right name and all the choices."""
    choices = sorted(known)
    nearest = nearest_name(name, choices)
    hint = f" Did you mean '{nearest}'?" if nearest else ""
    return f"Unknown {kind} {brief(name)}.{hint} Choose from: {', '.join(choices) or '(none)'}."


def brief(value: object, limit: int = 80) -> str:
    text = repr(value)
    return text if len(text) <= limit else text[: limit - 3] + "..."
