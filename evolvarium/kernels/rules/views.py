"""What a rule is given: some fields of one lane, under the names that its author chose."""

import math
from collections.abc import Callable, Mapping, Sequence
from types import MethodType
from typing import Any, NamedTuple

import numpy as np

from evolvarium.core.arrays import Array
from evolvarium.core.errors import unknown

FLAG = np.uint8  # holds a bool, since numba's records can have no array of those


def with_bools(array: Array) -> Array:
    return array.view(bool) if array.dtype == FLAG else array


class Field(NamedTuple):
    source: int  # which of the rule's records holds it
    name: str
    is_writable: bool = False
    has_lanes: bool = True
    window: tuple[int, tuple[int, ...]] | None = None  # a start and a shape within a flat field

    def kind(self, dtype: np.dtype[Any]) -> Any:
        """Python's own types widen nothing that they meet, so counts and options get those."""
        if dtype.base == np.float64 and not (self.has_lanes or dtype.shape):
            return float
        return {np.int64: int, FLAG: bool}.get(dtype.base.type, dtype.base.type)


class Method(NamedTuple):
    """A function that takes the view first."""

    function: Callable[..., Any]


class Outline(NamedTuple):
    """If its source is an array of records, the rule gets a sequence with a view of each."""

    label: str
    source: int
    fields: Mapping[str, Field]
    members: Mapping[str, Any]  # constants, functions and methods


class View:
    """In plain Python, the fields are numpy's views of the records."""

    def __init__(
        self, label: str, arrays: dict[str, Array], members: Mapping[str, Any] | None = None
    ) -> None:
        vars(self).update(_label=label, _arrays=arrays, _members=members or {})

    def __getattr__(self, name: str) -> Any:
        own = vars(self)
        if name in own.get("_members", ()):
            member = own["_members"][name]
            return MethodType(member.function, self) if isinstance(member, Method) else member
        if name not in own.get("_arrays", ()):
            raise AttributeError(unknown(f"field of {own.get('_label')}", name, dir(self)))
        array = own["_arrays"][name]
        return array if array.ndim else array[()]

    def __setattr__(self, name: str, value: Any) -> None:
        getattr(self, name)
        self._arrays[name][...] = value

    def __dir__(self) -> list[str]:
        names = (*vars(self).get("_arrays", ()), *vars(self).get("_members", ()))
        return [name for name in names if name[0] != "_"]

    def __repr__(self) -> str:
        shown = (f"{name}={getattr(self, name)}" for name in self._arrays if name[0] != "_")
        return f"{self._label}({', '.join(shown)})"


class _PythonNumbers(np.ndarray[Any, Any]):
    def __getitem__(self, index: Any) -> Any:
        item = super().__getitem__(index)
        return item.item() if isinstance(item, np.generic) else item


def view_of(outline: Outline, records: Sequence[Any], lane: int = 0) -> Any:
    """A view, or a tuple of them."""

    def one(*agent: int) -> View:
        arrays = {}
        for name, field in outline.fields.items():
            record: Any = np.asarray(records[field.source])
            array = record[field.name][(*agent, ..., *[lane] * field.has_lanes)]
            if field.window:
                first, shape = field.window
                array = array[first : first + math.prod(shape)].reshape(shape)
            if field.kind(record.dtype[field.name]) in (bool, int, float):
                array = with_bools(array).view(_PythonNumbers)
            array.flags.writeable = field.is_writable
            arrays[name] = array
        return View(outline.label, arrays, outline.members)

    source = records[outline.source]
    return tuple(map(one, range(len(source)))) if np.ndim(source) else one()
