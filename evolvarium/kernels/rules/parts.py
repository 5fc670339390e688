"""What the rules of a controller and of a task have in common: fields, `self` and randomness."""

import inspect
import itertools
import math
import operator
import weakref
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from types import MethodType
from typing import Any, NamedTuple, Self

import numpy as np

from evolvarium.core.arrays import Fields
from evolvarium.core.errors import InputError, brief
from evolvarium.core.options import Options
from evolvarium.kernels import noise
from evolvarium.kernels.fingerprint import Fingerprint, is_ours
from evolvarium.kernels.maths import Real
from evolvarium.kernels.rules.views import FLAG, Field, Method, Outline

MOST_NUMBERS = 1_000_000  # in a genome, a memory or a state
TYPES = (FLAG, np.int32, np.uint32, np.int64, np.uint64, np.float32, np.float64)
STREAM: Fields = dict.fromkeys(("first_key", "second_key", "draws"), np.uint32)
SIZES = ("n_agents", "episode_steps")  # they change often, so they are not compiled in


def checked_shape(shape: Any, what: str) -> tuple[int, ...]:
    try:
        sizes = tuple(map(operator.index, shape if isinstance(shape, tuple | list) else (shape,)))
    except TypeError:
        sizes = (-1,)
    if min(sizes, default=0) < 0:
        raise InputError(f"The shape of {what} must be whole numbers, or (), not {brief(shape)}.")
    if math.prod(sizes) > MOST_NUMBERS:
        raise InputError(f"{what} holds more than the limit of {MOST_NUMBERS:,} numbers.")
    return sizes


def checked_names(given: Any, what: str, taken: Iterable[str] = ()) -> Mapping[str, Any]:
    if not isinstance(given, Mapping):
        raise InputError(f"{what} must be a dict, not {brief(given)}.")
    for name in given:
        if not (isinstance(name, str) and name.isidentifier()) or name[0] == "_":
            raise InputError(f"{brief(name)} in {what} must be a name that can follow a dot.")
        if name in taken:
            raise InputError(f"'{name}' in {what} is there already. Choose another name.")
    return given


def declared(given: Any, what: str, precision: type, taken: Iterable[str] = ()) -> Fields:
    """Fields from a dict that gives each a shape, a type, or a type and a shape."""
    fields = {}
    for name, entry in checked_names(given, what, taken).items():
        kind, shape = (entry, ()) if isinstance(entry, type) else (float, entry)
        if isinstance(entry, tuple) and len(entry) == 2 and isinstance(entry[0], type):
            kind, shape = entry
        kind = {float: precision, int: np.int64, bool: FLAG, np.bool_: FLAG}.get(kind, kind)
        if kind not in TYPES:
            raise InputError(f"'{name}' in {what} must hold float, int or bool, not {kind}.")
        fields[name] = (kind, checked_shape(shape, f"'{name}' in {what}"))
    return fields


def stored_name(name: str) -> str:
    """The name that a declared field has in a record, where ours lie beside it."""
    return f"own_{name}"


def stored(fields: Fields) -> Fields:
    return {stored_name(name): kind for name, kind in fields.items()}


def own_fields(names: Iterable[str], source: int, is_writable: bool = True) -> dict[str, Field]:
    return {name: Field(source, stored_name(name), is_writable) for name in names}


def our_fields(names: Iterable[str], source: int, is_writable: bool = True) -> dict[str, Field]:
    return {name: Field(source, name, is_writable) for name in names}


def windows(shapes: Mapping[str, tuple[int, ...]], source: int, flat: str) -> dict[str, Field]:
    """Read-only fields that lie one after another in the record's field `flat`."""
    firsts = itertools.accumulate(map(math.prod, shapes.values()), initial=0)
    return {
        name: Field(source, flat, window=(first, shape))
        for (name, shape), first in zip(shapes.items(), firsts, strict=False)
    }


class Members(NamedTuple):
    """What rules read from `self`. Real numbers lie in the record; the rest is compiled in."""

    outline: Outline
    numbers: dict[str, Any]
    names: set[str]  # all that the rules mention
    version: tuple[str, ...]  # it changes with all that is compiled in

    @classmethod
    def of(
        cls, part: Options, base: type, rules: Mapping[str, str], more: Mapping[str, Any]
    ) -> Self:
        """`rules` gives each one's parameters. Other attributes of `base` are no members."""
        members = {name: _member(part, name) for name in rules}
        for name, parameters in () if is_ours(type(part)) else rules.items():
            _check_signature(part, name, parameters)
        numbers: dict[str, Any] = {}
        own = _own_attributes(type(part), base) | more.keys()
        while new := sorted(
            ((found := Fingerprint(members)).names & own) - members.keys() - numbers.keys()
        ):
            for name in new:
                value = more[name] if name in more else _member(part, name)
                is_number = name in SIZES or isinstance(value, float | np.floating | np.ndarray)
                (numbers if is_number else members)[name] = value
        fields = {name: Field(0, f"option_{name}", has_lanes=False) for name in numbers}
        numbers = {f"option_{name}": _storable(name, value) for name, value in numbers.items()}
        outline = Outline("self", 0, fields, members)
        return cls(outline, numbers, found.names, (found.digest, *numbers))


def _storable(name: str, value: Any) -> Any:
    if not isinstance(value, np.ndarray) or value.dtype.kind == "f":
        return value
    if value.dtype.kind not in "biu":
        raise InputError(f"Rules can read arrays of numbers, which '{name}' is not.")
    return value.astype(FLAG if value.dtype == bool else np.int64)


def _own_attributes(kind: type[Options], base: type) -> set[str]:
    classes = (each for each in kind.__mro__ if each not in base.__mro__)
    return set(kind.model_fields).union(*map(vars, classes)) - (_attributes(base) - {"body"})


@cache
def _attributes(base: type) -> set[str]:
    return set(dir(base))


def _member(part: Options, name: str) -> Any:
    value = getattr(part, name)
    is_method = isinstance(value, MethodType) and value.__self__ is part
    return Method(value.__func__) if is_method else value


def _check_signature(part: Options, name: str, parameters: str) -> None:
    try:
        inspect.signature(getattr(part, name)).bind(*parameters.split())
    except TypeError:
        raise InputError(
            f"Write {type(part).__name__}.{name} as `def {name}(self, {parameters})`, or under "
            f"@staticmethod as `def {name}({parameters})`."
        ) from None


def once_for_each[Result](make: Callable[[Any], Result]) -> Callable[[Any], Result]:
    """A cache by identity, which neither copies nor pickles of the object carry along."""
    made: dict[int, Result] = {}

    def cached(owner: Any) -> Result:
        if id(owner) not in made:
            made[id(owner)] = make(owner)
            weakref.finalize(owner, made.pop, id(owner), None)
        return made[id(owner)]

    return cached


def random_stream(source: int, precision: type) -> tuple[dict[str, Field], dict[str, Any]]:
    """The fields and members that give a view `uniform()` and `normal()`."""
    fields = {f"_{name}": Field(source, name, True) for name in STREAM}
    return fields, {"uniform": Method(uniform), "normal": Method(normal), "_real": precision}


def open_stream(view: Any, seed: noise.Bits, stream: int) -> None:
    view._first_key, view._second_key = noise.stream_key(seed, stream)
    view._draws = 0


def _next_bits(view: Any) -> noise.Bits:
    view._draws += 1
    return noise.quick_bits(view._first_key, view._second_key, view._draws)


def uniform(view: Any, low: Real = 0, high: Real = 1) -> Real:
    return low + (high - low) * (view._real(np.int32(_next_bits(view) >> 8)) * 2.0**-24)


def normal(view: Any, mean: Real = 0, deviation: Real = 1) -> Real:
    return mean + deviation * view._real(noise.gaussian(_next_bits(view)))
