"""Keeping a second command out of a folder."""

import contextlib
import os
import socket
from collections.abc import Iterator
from pathlib import Path

import filelock
import psutil

from evolvarium.core.errors import InputError

LOCK_FILE, HOLDER_FILE = ".lock", ".lock-holder"  # Windows lets nobody read a locked file


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """The system lifts the lock when the process dies, except on some network drives."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, not a folder.")
    folder.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(folder / LOCK_FILE)
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise InputError(_who_holds(folder)) from None
    try:
        (folder / HOLDER_FILE).write_text(f"{os.getpid()} {socket.gethostname()}", "utf-8")
        yield
    finally:
        (folder / HOLDER_FILE).unlink(missing_ok=True)
        lock.release()


def _who_holds(folder: Path) -> str:
    way_on = f"delete {folder / LOCK_FILE} and try again; that loses nothing."
    try:
        number, _, host = (folder / HOLDER_FILE).read_text("utf-8").partition(" ")
        process = int(number)
    except (OSError, ValueError):
        return f"Another command is working in {folder}. Wait for it to end. If none is, {way_on}"
    holder = f"Another command, process {process} on {host}, is working in {folder}."
    if host != socket.gethostname():
        return f"{holder} Wait for it to end. If it has died, {way_on}"
    if psutil.pid_exists(process):
        return f"{holder} Wait for it to end, or stop it."
    return f"Process {process} has died, and left {folder} locked. To go on, {way_on}"
