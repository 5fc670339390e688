"""Finding what a user's search, encoding or trainer would lose in a checkpoint."""

import contextlib
import pickle
import random
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from evolvarium.core.encoding import Decoder
from evolvarium.core.errors import InputError
from evolvarium.core.process_wide import LIBRARY_GLOBALS
from evolvarium.core.search import Search, State
from evolvarium.kernels.fingerprint import is_a_librarys, is_ours
from evolvarium.training.files import packed, unpacked
from evolvarium.training.method import Trainer

PARTS = (Trainer, Search, Decoder)


def lost_in_saving(
    trainer: Trainer, state: State, new_trainer: Callable[[], Trainer]
) -> str | None:
    """What differs in a new trainer that is restored from `state`, and what to do about it."""
    parts = list(_users_parts(trainer))
    if not parts:
        return None
    with LIBRARY_GLOBALS:
        before = _global_generators()
        try:
            restored = new_trainer()
            restored.restore(unpacked(packed(state)))
        except (InputError, TypeError, ValueError) as error:
            return f"{type(parts[0]).__name__} cannot be saved: {str(error).rstrip('.')}."
        finally:
            is_reseeded = not _is_same(before, _global_generators(), set())
            random.setstate(before[0])
            np.random.set_state(before[1])
    if is_reseeded:
        return f"{type(parts[0]).__name__} seeds a global generator. Draw from the one it is given."
    for live, twin in zip(parts, _users_parts(restored), strict=False):
        for name, value in vars(live).items():
            if not _is_same(value, getattr(twin, name, None), set()):
                lost = f"{type(live).__name__}.{name} would be lost in a checkpoint."
                return f"{lost} {_advice(live, name)}"
    return None


def _advice(part: object, name: str) -> str:
    if isinstance(part, Decoder):
        return "An encoding must not change as it is used."
    if isinstance(part, Search) and name not in part.remembered:
        return "List it in `remembered`."
    return "Save it as arrays, numbers, text, lists, or dicts with text for keys."


def _global_generators() -> tuple[Any, Any]:
    return random.getstate(), np.random.get_state()


def _users_parts(part: object) -> Iterator[object]:
    if not is_ours(type(part)):
        yield part
    for value in vars(part).values():
        if isinstance(value, PARTS) and not (
            isinstance(part, Decoder) or isinstance(value, Trainer)
        ):
            yield from _users_parts(value)


def _is_same(live: Any, restored: Any, seen: set[int]) -> bool:
    if isinstance(live, np.float64 | np.int64 | np.bool_) and type(live) is not type(restored):
        live = live.item()  # which acts the same
    if live is restored or isinstance(live, PARTS) or is_ours(type(live)) or id(live) in seen:
        return True
    if type(live) is not type(restored):
        return False
    if isinstance(live, np.ndarray) and not live.dtype.hasobject:
        return (live.dtype, live.shape, live.tobytes()) == (
            restored.dtype,
            restored.shape,
            restored.tobytes(),
        )
    if isinstance(live, dict):
        seen.add(id(live))
        return [*live] == [*restored] and all(
            _is_same(live[key], restored[key], seen) for key in live
        )
    if isinstance(live, list | tuple):
        seen.add(id(live))
        return len(live) == len(restored) and all(
            _is_same(*pair, seen) for pair in zip(live, restored, strict=True)
        )
    if hasattr(live, "__dict__") and not is_a_librarys(type(live)):
        return _is_same(vars(live), vars(restored), seen)
    if callable(live):
        return True
    with contextlib.suppress(Exception):  # what cannot be pickled, such as a file, is no state
        return pickle.dumps(live) == pickle.dumps(restored)
    return True
