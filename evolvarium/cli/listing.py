"""The `list` command."""

import inspect
import typing
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from evolvarium.core.options import Options


def list_all(
    name: Annotated[
        str | None,
        typer.Argument(help="A task or method for its options, or zoo:NAME for its command."),
    ] = None,
) -> None:
    """List the tasks, methods and trained policies, or one's options."""
    from evolvarium.cli.recipe import training_command
    from evolvarium.core.errors import InputError, unknown
    from evolvarium.core.registry import OWN_PARTS, canonical
    from evolvarium.envs.catalogue import TASKS
    from evolvarium.training.catalogue import METHODS
    from evolvarium.training.champion import load, zoo_names
    from evolvarium.training.evolutionary import OUTSIDE, SEARCHES

    if name is None:
        for title, registry in (("Tasks", TASKS), ("Methods", METHODS)):
            print(title)
            for each in registry.names():
                if registry is TASKS or METHODS[each].can_train():
                    print(f"  {each:<16} {_summary(registry[each])}")
        print("Searches, for --set search=NAME", *SEARCHES.names(), sep="\n  ")
        print("Trained policies", *zoo_names(), sep="\n  ")
    elif canonical(name).startswith("zoo:"):
        settings = load(name).settings
        if getattr(settings.method, "search", None) == OUTSIDE:
            print(f"A {settings.method.name} from an outside optimiser. See docs/zoo.md.")
        elif settings.method.can_train():
            print(training_command(settings))
        else:
            print(_summary(type(settings.method)))
    elif name in TASKS or name in METHODS:
        _print_options(TASKS[name] if name in TASKS else METHODS[name])
    else:
        known = TASKS.names() + METHODS.names()
        raise InputError(f"{unknown('task or method', name, known)} {OWN_PARTS}")


def _summary(part: type) -> str:
    return inspect.cleandoc(part.__doc__ or "").partition("\n")[0]


def _print_options(part: "type[Options]") -> None:
    print(_summary(part))
    for key, field in part.model_fields.items():
        choices = [
            choice for choice in typing.get_args(field.annotation) if isinstance(choice, str)
        ]
        print(f"  {key:<28} {field.default!s:<14} {' | '.join(choices)}".rstrip())
