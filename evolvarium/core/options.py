"""Typed, frozen settings whose mistakes are reported in plain words."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from evolvarium.core.errors import InputError, brief, unknown
from evolvarium.core.offers import Demo


def _whole(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("should be a whole number")
    return (
        float(value)
        if isinstance(value, str) and "e" in value.lower() and value[0].isdigit()
        else value
    )


Whole = Annotated[int, BeforeValidator(_whole)]  # takes 1e6, but not True
Share = Annotated[float, Field(ge=0, le=1)]
Scale = Annotated[float, Field(gt=0, le=1000)]


@dataclass(frozen=True)
class Formerly:
    """Annotates an option with its default in release 0.1.0, or with what stood in for it then.

    A subclass that gives the option a default of its own drops this with the old one.
    """

    value: Any


def spelt_out(options: Mapping[str, Any]) -> str:
    return ", ".join(f"{key} = {value}" for key, value in options.items())


class Options(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    def __init__(self, /, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            problems = (self._explain(problem) for problem in error.errors()[:3])
            raise InputError(" ".join(problems)) from None

    def replace(self, /, **changes: Any) -> Self:
        """Return a copy, with the options in `changes` set anew.

        Raises:
            InputError: an option is unknown, or its value is not allowed.
        """
        return type(self)(**(self.model_dump() | changes))

    def changed_options(self) -> dict[str, Any]:
        """The options that are not at their defaults."""
        return self.model_dump(exclude_defaults=True)

    @classmethod
    def former_defaults(cls) -> dict[str, Any]:
        """What a file or a folder of release 0.1.0 means by leaving an option out."""
        return {
            name: note.value
            for name, field in cls.model_fields.items()
            for note in field.metadata
            if isinstance(note, Formerly)
        }

    def idle_options(self) -> dict[str, str]:
        """Those that have no effect beside the others, each with words such as "with a = 1"."""
        return {}

    @classmethod
    def _explain(cls, problem: Mapping[str, Any]) -> str:
        key = ".".join(map(str, problem["loc"]))
        if problem["type"] == "extra_forbidden":
            return unknown("option", key, cls.model_fields)
        if problem["type"] == "missing":
            return f"{key} is missing."
        reason = problem["msg"].removeprefix("Value error, ").removeprefix("Input ").rstrip(".")
        if not key or isinstance(problem.get("ctx", {}).get("error"), InputError):
            return f"{reason}."
        return f"{key} = {brief(problem['input'])} is not allowed: {reason}."


def idle_among(given: Iterable[str], parts: Sequence[Options]) -> dict[str, str]:
    """The given options that have an effect in none of the parts, each with the reason."""
    each = [part.idle_options() for part in parts]
    return {key: each[0][key] for key in given if all(key in own for own in each)}


def changed_and_idle(given: Iterable[str], parts: Sequence[Options]) -> dict[str, str]:
    """As `idle_among`, but one at its default passes, so that stored options can be given back."""
    idle = idle_among(given, parts)
    return {key: idle[key] for key in idle if any(key in part.changed_options() for part in parts)}


def refuse_idle(idle: Mapping[str, str]) -> None:
    for option, reason in idle.items():
        raise InputError(f"{option} has no effect {reason}. Leave it out.")


class Named(Options):
    """Options that go by a name in a registry. A subclass does not inherit its parent's."""

    name: ClassVar[str]
    demo: ClassVar[Demo | None] = None

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        if "name" not in vars(cls):
            cls.name = cls.__name__

    def own_code(self) -> tuple[Any, ...]:
        """The classes and functions that decide what this part does."""
        return (type(self),)

    @classmethod
    def called(cls, name: str) -> type[Self]:
        """This class under `name`: itself if it has no other name yet, or else a subclass."""
        if cls.name in (cls.__name__, name):
            cls.name = name
            return cls
        return type(
            cls.__name__,
            (cls,),
            {"name": name, "__doc__": cls.__doc__, "__module__": cls.__module__},
        )
