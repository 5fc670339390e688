"""A short try of a user's rules, which finds most mistakes before anything is compiled."""

import contextlib
import traceback
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any

from evolvarium.kernels.rules.errors import RuleError, Site, at_users_line
from evolvarium.kernels.rules.rule import Rule, Source, sources_of

TRIAL_STEPS = 3


@contextlib.contextmanager
def trial(rules: Iterable[Rule], records: Sequence[Any]) -> Iterator[None]:
    """Translates the rules. What they then raise in plain Python becomes a RuleError too."""
    for rule in rules:
        _translate_once(rule, *sources_of(records))
    try:
        yield
    except (IndexError, AssertionError) as error:
        frames = traceback.extract_tb(error.__traceback__)
        sites = [Site(frame.filename, frame.lineno or 0, frame.name) for frame in frames[1:]]
        start = "An index is out of range: " if isinstance(error, IndexError) else ""
        problem = f"{start}{error}".rstrip(".") or "This line raised an error"
        raise RuleError(at_users_line(sites, f"{problem}.")) from None


@cache
def _translate_once(rule: Rule, *sources: Source) -> None:
    rule.translate(sources)
