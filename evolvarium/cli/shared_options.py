"""The options that every command takes, before its name or after it."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup


class Commands(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        shared, own, words = [], [], iter(args)
        for word in words:
            if word == "--plugin":
                shared += [word, next(words, "")]
            elif word == "--plain-python" or word.startswith("--plugin="):
                shared.append(word)
            else:
                own.append(word)
        return super().parse_args(ctx, shared + own)


def apply(
    context: typer.Context,
    plugin: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE.py", help="A file that registers your parts. May be repeated."),
    ] = None,
    plain_python: Annotated[
        bool,
        typer.Option("--plain-python", help="Run rules uncompiled, for print and a debugger."),
    ] = False,
) -> None:
    context.obj = [word for path in plugin or () for word in ("--plugin", str(path))]
    if plain_python:
        from evolvarium.kernels.rules import plain

        context.with_resource(plain.plain_python())
    for path in plugin or ():
        from evolvarium.extending.plugins import load_plugin

        load_plugin(path)
