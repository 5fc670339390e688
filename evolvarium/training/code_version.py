"""Which version of a user's parts made a run."""

import platform
import sys
import sysconfig
from functools import cache, cached_property
from types import FunctionType, ModuleType
from typing import Any, Self

import numpy as np
from llvmlite import binding

from evolvarium.core.options import Options
from evolvarium.kernels.fingerprint import Fingerprint, is_a_librarys, is_ours, names_in
from evolvarium.training.settings import Settings

INSTALLED = tuple({sysconfig.get_path(name) for name in ("purelib", "platlib")})
FRAMEWORKS = ("gymnasium", "pettingzoo", "neat")  # users' parts come wrapped in their classes


class CodeVersion(Options):
    """Equal digests mean equal code. Other digests may still mean equal behaviour."""

    parts: dict[str, str]  # a digest for each part that is not built in, such as "task 'maze'"
    machine: str | None = None  # on which the run can be made again to the last bit

    @classmethod
    def of(cls, settings: Settings) -> Self:
        method, task = settings.method, settings.task
        parts = {
            f"method '{method.name}'": method.own_code(),
            f"task '{task.name}'": task.own_code(),
        }
        parts |= {f"search '{name}'": (kind,) for name, kind in method.named_searches().items()}
        found = {
            name: _UsersCode(code).digest
            for name, code in parts.items()
            if not all(map(is_ours, code))
        }
        return cls(parts=found, machine=_this_machine())

    def edited_since(self, earlier: "CodeVersion") -> list[str]:
        return [
            name
            for name in earlier.parts | self.parts
            if earlier.parts.get(name) != self.parts.get(name)
        ]


@cache
def _this_machine() -> str:
    return f"{platform.system()}, {binding.get_host_cpu_name()}, numpy {np.__version__}"


def _module_of(thing: Any) -> str:
    return (
        thing.__name__ if isinstance(thing, ModuleType) else str(getattr(thing, "__module__", ""))
    )


def _is_written(name: str, member: Any) -> bool:
    """Whether a class's author wrote it. Python's function for annotations reaches far more."""
    return name != "__annotate_func__" and (callable(member) or name[:2] != "__")


class _UsersCode(Fingerprint):
    """All that it can reach, with no file names or line numbers. Libraries count by name alone."""

    def __init__(self, code: tuple[Any, ...]) -> None:
        self._packages = {_module_of(each).partition(".")[0] for each in code} - {*FRAMEWORKS}
        super().__init__(*code)

    def _is_users(self, thing: Any) -> bool:
        if is_ours(thing) or is_a_librarys(thing):
            return False
        module = _module_of(thing)
        file = getattr(sys.modules.get(module), "__file__", None) or ""
        return module.partition(".")[0] in self._packages or not file.startswith(INSTALLED)

    def _add_object(self, value: Any) -> None:
        kind = type(value)
        if isinstance(value, type):
            self._note(value.__name__)
            for base in filter(self._is_users, value.__mro__):
                self._add(tuple(each for each in vars(base).items() if _is_written(*each)))
        elif isinstance(value, ModuleType | FunctionType) and not self._is_users(value):
            self._note(value.__name__)
        elif isinstance(value, cached_property):
            self._add(value.func)
        elif (
            isinstance(value, ModuleType)
            or is_a_librarys(kind)
            or is_ours(kind)
            or self._is_users(kind)
        ):
            super()._add_object(value)

    def _add_function(self, function: FunctionType) -> None:
        if not self._is_users(function):  # it came in a wrapper
            return
        names = dict.fromkeys(names_in(function.__code__))
        self.names.update(names)
        space = function.__globals__
        used = [(name, space[name]) for name in names if name in space]
        cells = [cell.cell_contents for cell in function.__closure__ or ()]
        self._add((function.__code__, function.__defaults__, function.__kwdefaults__, used, cells))
