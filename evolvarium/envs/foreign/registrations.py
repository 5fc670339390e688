"""This process's Gymnasium ids, for a worker process to register too."""

import contextlib
import sys
from collections.abc import Collection
from types import ModuleType
from typing import Any, NamedTuple

import cloudpickle
import gymnasium as gym
from gymnasium.envs.registration import EnvSpec, load_env_creator


class GymnasiumIds(NamedTuple):
    """One id may make another, so all are sent. Only a `needed` one must arrive."""

    packed: dict[str, bytes]
    needed: Collection[str]

    @classmethod
    def now(cls, needed: Collection[str]) -> "GymnasiumIds":
        packed = {}
        for env_id, spec in gym.registry.items():
            with failing_only_if(env_id in needed):
                packed[env_id] = cloudpickle.dumps((spec, _beyond_import(spec)))
        return cls(packed, needed)

    def repeat(self) -> None:
        for env_id, packed in self.packed.items():
            with failing_only_if(env_id in self.needed):
                gym.registry[env_id], named = cloudpickle.loads(packed)
                for place, value in named.items():
                    module, _, name = place.partition(":")
                    setattr(sys.modules.setdefault(module, ModuleType(module)), name, value)


def _beyond_import(spec: EnvSpec) -> dict[str, Any]:
    """What a spec names as "module:attribute" in a script or a plug-in, which workers lack."""
    local = {"__main__", *cloudpickle.list_registry_pickle_by_value()}
    places = spec.entry_point, *(wrapper.entry_point for wrapper in spec.additional_wrappers)
    return {
        place: load_env_creator(place)
        for place in places
        if isinstance(place, str) and place.partition(":")[0] in local
    }


def failing_only_if(is_needed: bool) -> contextlib.AbstractContextManager[None]:
    return contextlib.nullcontext() if is_needed else contextlib.suppress(Exception)
