"""Arguments that several commands take."""

import json
from typing import Annotated, Any

import typer

from evolvarium.core.errors import InputError

PolicySource = Annotated[
    str, typer.Argument(metavar="POLICY", help="A policy file, a run folder, or zoo:NAME.")
]
Agents = Annotated[int | None, typer.Option("--agents", help="The number of agents.")]
Seed = Annotated[int, typer.Option(help="The same seed gives the same result.")]
Workers = Annotated[int | None, typer.Option(help="Cores to use.", show_default="all")]
Device = Annotated[str, typer.Option(help="cpu, or cuda for an NVIDIA GPU.")]
Assignments = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="KEY=VALUE", help="An option; `evolvarium list NAME` shows them."
    ),
]


def count(description: str) -> typer.models.OptionInfo:
    """Taken as text, so that 1e6 is a count too."""
    return typer.Option(metavar="N", help=description)


def options_from(assignments: list[str] | None, **flags: Any) -> dict[str, Any]:
    """Join --set assignments with the flags that were given."""
    options = {key: value for key, value in flags.items() if value is not None}
    for assignment in assignments or ():
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not (key and equals):
            raise InputError(f"--set takes KEY=VALUE, not '{assignment}'.")
        key = key.replace("-", "_")
        if key in ("seed", "workers", "device", "out"):
            raise InputError(f"Give {key} as --{key}, not with --set.")
        if key in options:
            raise InputError(f"{key} is given twice.")
        try:
            options[key] = json.loads(text)
        except ValueError:
            options[key] = text
    return options
