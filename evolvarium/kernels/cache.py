"""Machine code on disk. A file that is damaged, or cannot be written, only costs a compilation."""

import contextlib
import hashlib
import pickle
import sys
import uuid
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.registry import cpu_target
from numba.core.serialize import dumps

SUFFIX = ".kernel"
MOST_FILES = 500  # in a folder; every edit of a rule makes new ones
CHECKSUM_BYTES = 32


@cache
def toolchain() -> str:
    """All that decides machine code, besides the function: the processor and the compilers."""
    settings = ("OPT", "BOUNDSCHECK", "LOOP_VECTORIZE", "SLP_VECTORIZE", "DEBUGINFO_DEFAULT")
    facts = (
        cpu_target.target_context.codegen().magic_tuple(),
        [module.__version__ for module in (numba, llvmlite, np)],
        sys.version,
        [getattr(numba.config, name) for name in settings],
    )
    digest = hashlib.sha256(repr(facts).encode())
    for source in sorted(Path(__file__).parent.rglob("*.py")):
        digest.update(source.read_bytes())
    return digest.hexdigest()


class KernelCache(FunctionCache):
    """One file, named after the function. That name must tell it from every other version."""

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        self._cache_file = _File(Path(self.cache_path, function.__qualname__ + SUFFIX))

    def _index_key(self, *_: Any) -> None:
        """numba's would pickle the function's closure."""

    def save_overload(self, *compiled: Any) -> None:
        with contextlib.suppress(OSError):
            super().save_overload(*compiled)


class _File:
    def __init__(self, path: Path) -> None:
        self._path = path

    def load(self, _: None) -> Any:
        try:
            stored = self._path.read_bytes()
        except OSError:
            return None
        checksum, content = stored[:CHECKSUM_BYTES], stored[CHECKSUM_BYTES:]
        if hashlib.sha256(content).digest() != checksum:
            return None
        with contextlib.suppress(OSError):
            self._path.touch()
        return pickle.loads(content)

    def save(self, _: None, compiled: Any) -> None:
        content, folder = dumps(compiled), self._path.parent
        temporary = folder / f"{uuid.uuid4().hex}{SUFFIX}"
        try:
            by_age = sorted(folder.glob(f"*{SUFFIX}"), key=lambda path: path.stat().st_mtime)
            for unused in by_age[:-MOST_FILES]:
                unused.unlink(missing_ok=True)
            temporary.write_bytes(hashlib.sha256(content).digest() + content)
            temporary.replace(self._path)
        finally:
            temporary.unlink(missing_ok=True)
