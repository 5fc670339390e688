"""`register`: users' own parts, by name."""

import importlib.util
import re
import sys
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

import cloudpickle
import gymnasium as gym

from evolvarium import _register_env
from evolvarium.core.errors import InputError
from evolvarium.core.registry import Registry, canonical
from evolvarium.core.search import Search
from evolvarium.core.task import Task
from evolvarium.envs.catalogue import TASKS
from evolvarium.envs.foreign.registrations import GymnasiumIds, failing_only_if
from evolvarium.kernels.fingerprint import LIBRARIES, is_ours
from evolvarium.training.catalogue import METHODS
from evolvarium.training.evolutionary import SEARCHES

REGISTRIES: tuple[Registry[Any], ...] = (TASKS, METHODS, SEARCHES)


def register(name: str, part: type) -> None:
    """Give a part of your own a name, by which functions, commands and files know it.

    Args:
        name: up to 64 letters, digits, "." and "-". One that you gave before passes to this part.
        part: the class of a Controller, Task, Method, Encoding, Search or policy. A controller,
            an encoding or a policy becomes a method. A task also gets the Gymnasium id
            "evolvarium/NAME-v0".

    Raises:
        InputError: the name is a built-in one or has other characters, or the class is of another
            kind or lacks a method that it must give.
    """
    if missing := sorted(getattr(part, "__abstractmethods__", ())):
        raise InputError(f"{part.__name__} is abstract: it lacks {' and '.join(missing)}.")
    if isinstance(part, type) and issubclass(part, Task):
        TASKS.register(name, part)
        if (env_id := f"evolvarium/{canonical(name)}-v0") not in gym.registry:
            _register_env(canonical(name), env_id)
    elif isinstance(part, type) and issubclass(part, Search):
        SEARCHES.register(name, part)
    else:
        METHODS.register(name, part)


def load_plugin(path: Path) -> None:
    """Run a Python file that registers parts, as if it were imported."""
    path = path.expanduser().resolve()
    name = re.sub(r"\W", "_", path.stem)
    if getattr(sys.modules.get(name), "__file__", None) == str(path):
        return
    if name in sys.modules or name in LIBRARIES:
        name = f"{name}_plugin_{len(sys.modules)}"
    if path.suffix != ".py" or not path.is_file():
        raise InputError(f"--plugin takes a Python file, and there is none at {path}.")
    spec: Any = importlib.util.spec_from_file_location(name, path)
    before = _offered(), set(gym.registry)
    sys.path.append(str(path.parent))
    sys.modules[name] = importlib.util.module_from_spec(spec)
    # From its source, since Python's own cache can miss an edit within one second.
    exec(compile(path.read_bytes(), str(path), "exec"), vars(sys.modules[name]))
    if (_offered(), set(gym.registry)) == before:
        raise InputError(
            f"{path} registers nothing. Call evolvarium.register(NAME, CLASS) in it, outside "
            'any `if __name__ == "__main__":`.'
        )
    # A cluster's workers have neither the file nor the modules beside it, so all are sent along.
    for module in list(sys.modules.values()):
        if module is sys.modules[name] or _lies_in(module, path.parent):
            cloudpickle.register_pickle_by_value(module)


def _lies_in(module: Any, folder: Path) -> bool:
    """Whether it was imported from this folder, which an environment inside it is not."""
    file = getattr(module, "__dict__", {}).get("__file__")
    if not file or is_ours(module) or module.__name__ not in sys.modules:
        return False
    root = folder / module.__name__.partition(".")[0]
    return Path(file) == root.with_suffix(".py") or Path(file).is_relative_to(root)


def _offered() -> list[tuple[str, type]]:
    return [item for registry in REGISTRIES for item in registry.offered.items()]


class Registered(NamedTuple):
    """What calls in this process have registered, for a worker process to register too.

    One part may use another, so all are sent. Only a `needed` one must arrive.
    """

    parts: list[tuple[str, bytes]]
    gymnasium_ids: GymnasiumIds
    needed: Collection[str]

    @classmethod
    def now(cls, needed: Collection[str]) -> "Registered":
        parts = []
        for name, part in _offered():
            with failing_only_if(name in needed):
                parts.append((name, cloudpickle.dumps(part)))
        return cls(parts, GymnasiumIds.now(needed), needed)

    def repeat(self) -> None:
        self.gymnasium_ids.repeat()
        for name, part in self.parts:
            with failing_only_if(name in self.needed):
                register(name, cloudpickle.loads(part))
