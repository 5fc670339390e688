"""Arguments that several commands take."""

import json
import re
from collections.abc import Mapping
from typing import Annotated, Any

import typer

from evolvarium.core.errors import InputError

FLAGS = {key: key for key in ("seed", "workers", "device", "out")} | {
    "start_from": "start-from",
    "conditions": "condition",
}

PolicySource = Annotated[
    str, typer.Argument(metavar="POLICY", help="A policy file, a run folder, or zoo:NAME.")
]
Agents = Annotated[int | None, typer.Option("--agents", help="The number of agents.")]
Seed = Annotated[int, typer.Option(help="The same seed gives the same result.")]
Workers = Annotated[int | None, typer.Option(help="Cores to use.", show_default="all")]
Device = Annotated[str, typer.Option(help="cpu, or cuda for an NVIDIA GPU.")]
Cluster = Annotated[str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler to run on.")]
Assignments = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="KEY=VALUE", help="An option; `evolvarium list NAME` shows them."
    ),
]
Conditions = Annotated[
    list[str] | None,
    typer.Option(
        metavar="KEY=VALUE,...",
        help="Task options of one condition. Repeat it, to score on the conditions' mean.",
    ),
]


def count(description: str) -> typer.models.OptionInfo:
    """Taken as text, so that 1e6 is a count too."""
    return typer.Option(metavar="N", help=description)


Generations = Annotated[str | None, count("A budget in generations.")]
Evaluations = Annotated[str | None, count("A budget in evaluations.")]
Steps = Annotated[str | None, count("A budget in world steps, such as 1e6.")]


def as_assignments(options: Mapping[str, Any]) -> list[str]:
    """The words that `options_from` reads back."""
    spelt = {key: own if isinstance(own, str) else json.dumps(own) for key, own in options.items()}
    return [word for key, text in spelt.items() for word in ("--set", f"{key}={text}")]


def options_from(assignments: list[str] | None, **flags: Any) -> dict[str, Any]:
    """Join --set assignments with the flags that were given."""
    options = {key: value for key, value in flags.items() if value is not None}
    for assignment in assignments or ():
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not (key and equals):
            raise InputError(f"--set takes KEY=VALUE, not '{assignment}'.")
        key = key.replace("-", "_")
        if key in FLAGS:
            raise InputError(f"Give {key} as --{FLAGS[key]}, not with --set.")
        if key in options:
            raise InputError(f"{key} is given twice.")
        options[key] = as_value(text)
    return options


def as_value(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text


def conditions_from(given: list[str] | None) -> list[dict[str, Any]] | None:
    """A comma starts another option only before a name and "=", so that a value may be a list."""
    if not given:
        return None
    return [options_from(re.split(r",(?=\s*[\w-]+\s*=)", each)) for each in given]
