"""Reading and writing stored data: whole or not at all, versioned, and never as code."""

import contextlib
import io
import json
import os
import uuid
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from evolvarium.core.errors import InputError
from evolvarium.core.search import State

FORMAT_VERSION = 1
MOST_BYTES = 64 << 20
TEMPORARY_FILES = ".*.evolvarium-tmp"


class DamagedFileError(InputError):
    """Its content is wrong, so reading it again would not help."""


class NewerFormatError(InputError):
    pass


def write_atomically(path: Path, content: bytes | str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(TEMPORARY_FILES.replace("*", uuid.uuid4().hex))
    try:
        with temporary.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        _replace(temporary, path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        temporary.unlink(missing_ok=True)


def _replace(temporary: Path, path: Path) -> None:
    try:
        temporary.replace(path)
    except PermissionError as error:  # as Windows answers while the file is open
        reason = "Close the program that has this file open, such as a spreadsheet, and run the "
        raise OSError(
            error.errno, f"{reason}command again. No run is lost. Cannot replace"
        ) from None


def read_text(path: Path, most_bytes: int = MOST_BYTES) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(most_bytes + 1)
        if len(content) > most_bytes:
            raise InputError(f"{path} is larger than the limit of {most_bytes >> 20} MB.")
        return content.decode("utf-8-sig")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise DamagedFileError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


@contextlib.contextmanager
def reading(path: Path, kind: str) -> Iterator[None]:
    """Turn what malformed content raises into one message that names the file."""
    try:
        yield
    except DamagedFileError:
        raise
    except NewerFormatError as error:
        raise InputError(f"{path} is not a usable {kind} file: {error}.") from None
    except json.JSONDecodeError as error:
        raise DamagedFileError(
            f"{path} is cut off or is not JSON: {error.msg} (line {error.lineno})."
        ) from None
    except KeyError as error:
        raise DamagedFileError(f"{path} is not a whole {kind} file: it lacks {error}.") from None
    except (
        ValueError,
        TypeError,
        IndexError,
        OverflowError,
        RecursionError,
        EOFError,
        zipfile.BadZipFile,
        NotImplementedError,  # zipfile's, for a damaged header
        AttributeError,
    ) as error:
        raise DamagedFileError(
            f"{path} is not a usable {kind} file: {str(error).rstrip('.')}."
        ) from None


def document(kind: str, content: dict[str, Any]) -> str:
    """JSON, with each top-level key on a line of its own."""
    lines = [
        f"  {json.dumps(key)}: {json.dumps(value, allow_nan=False)}"
        for key, value in (_header(kind) | content).items()
    ]
    return "{\n" + ",\n".join(lines) + "\n}\n"


def read_document(path: Path, kind: str) -> dict[str, Any]:
    text = read_text(path)
    with reading(path, kind):
        return _without_header(json.loads(text), kind)


def packed(state: State) -> bytes:
    """An .npz without pickles: the arrays, and JSON that says where each belongs."""
    arrays: dict[str, Any] = {}

    def set_aside(value: object) -> object:
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray):
            raise InputError(
                f"A saved state holds JSON values and arrays, not {type(value).__name__}."
            )
        name = f"array_{len(arrays)}"
        arrays[name] = value
        return {"$array": name}

    outline = json.dumps(_header("checkpoint") | state, default=set_aside).encode()
    content = io.BytesIO()
    np.savez(content, allow_pickle=False, outline=np.frombuffer(outline, np.uint8), **arrays)
    return content.getvalue()


def unpacked(content: bytes) -> State:
    with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
        state = json.loads(
            arrays["outline"].tobytes(),
            object_hook=lambda item: arrays[item["$array"]] if "$array" in item else item,
        )
    return _without_header(state, "checkpoint")


def _header(kind: str) -> dict[str, Any]:
    return {"format": f"evolvarium-{kind}", "format_version": FORMAT_VERSION}


def _without_header(stored: Any, kind: str) -> dict[str, Any]:
    if not isinstance(stored, dict) or stored.pop("format", None) != f"evolvarium-{kind}":
        raise InputError(f'it does not say "format": "evolvarium-{kind}"')
    if (version := stored.pop("format_version")) != FORMAT_VERSION:
        raise NewerFormatError(
            f"it has format version {version!r}, and this Evolvarium reads version "
            f"{FORMAT_VERSION}. A newer release may read it"
        )
    return stored
