"""What is said of a rule that cannot be compiled, or that fails as it runs."""

import linecache
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from evolvarium.core.errors import InputError

PACKAGE = str(Path(__file__).parents[2] / "_")[:-1]
# What working out a rule's constants may raise.
PYTHONS_ERRORS = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)
TO_DEBUG = (
    "works only in plain Python. Put your call in `with evolvarium.plain_python():`, or give the "
    "command --plain-python."
)


class RuleError(InputError):
    """A mistake in a controller's or a task's rules. The message starts with the line."""


class Refusal(Exception):
    """Says what is wrong; whoever catches it knows where."""


class Site(NamedTuple):
    file: str
    line: int
    function: str


def at_users_line(sites: Sequence[Site], problem: str) -> str:
    """`sites` is a call stack, innermost last. Our own helpers are no place to send a user to."""
    users = [site for site in sites if not site.file.startswith(PACKAGE)]
    if not users:
        return problem
    file, line, function = users[-1]
    source = linecache.getline(file, line).strip()
    return f"{file}, line {line}, in {function}:\n" + f"    {source}\n" * bool(source) + problem
