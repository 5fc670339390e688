"""What the commands print. Results go to stdout; progress and errors go to stderr."""

import contextlib
import logging
import shlex
from collections.abc import Iterator
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def complain(message: str) -> None:
    console.print(message, style="red")


def quoted(path: Path) -> str:
    return shlex.quote(str(path))


def progress_bar() -> Progress:
    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(bar_width=24),
        TaskProgressColumn(),
        TimeRemainingColumn(elapsed_when_finished=True),
        TextColumn("{task.fields[status]}", markup=False),
        console=console,
        speed_estimate_period=600,
    )


@contextlib.contextmanager
def resumable() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        complain("Stopped. The same command resumes from here.")
        raise


def announce_compiling() -> None:
    class FirstOnly(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            console.print("Compiling kernels. This takes a few seconds, the first time only.")
            self.setLevel(logging.CRITICAL)

    log = logging.getLogger("evolvarium.compile")
    log.setLevel(logging.INFO)
    log.addHandler(FirstOnly())
