"""What the commands print. Results go to stdout; progress and errors go to stderr."""

import logging
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Self

from rich.console import Console
from rich.progress import BarColumn, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.progress import Progress as Bar

if TYPE_CHECKING:
    from evolvarium.experiments.scheduler import Progress

console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def complain(message: str) -> None:
    console.print(message, style="red")


def print_table(rows: list[dict[str, str]], title: str | None = None) -> None:
    """With a title, it is a table of figures, and compact."""
    from rich.table import Table

    if not rows:
        return
    if title:  # a ranking, with so many columns that lines between them would not fit
        table, least_width = Table(title=title, box=None, collapse_padding=True, pad_edge=False), 0
    else:
        table, least_width = Table(show_lines=True), 13
    for name in rows[0]:
        table.add_column(name, min_width=least_width, overflow="fold")
    for row in rows:
        table.add_row(*row.values())
    Console(markup=False, highlight=False, emoji=False).print(table)


def print_conditions(by_condition: list[dict[str, Any]]) -> None:
    from evolvarium.core.options import spelt_out

    for each in by_condition:
        scores = f"fitness {each['fitness']:.3f}, held-out {each['held_out']:.3f}"
        print(f"  {spelt_out(each['options'])}: {scores}")


class ProgressBar:
    """For work that can be resumed. It appears with its first news, so early errors stand alone."""

    def __init__(self, title: str) -> None:
        self._title = title
        self._bar = Bar(
            TextColumn("{task.description}", markup=False),
            BarColumn(bar_width=24),
            TaskProgressColumn(),
            TimeRemainingColumn(elapsed_when_finished=True),
            TextColumn("{task.fields[status]}", markup=False),
            console=console,
            speed_estimate_period=600,
        )

    def show(self, share: float, status: str) -> None:
        if not self._bar.task_ids:
            # Starting from what was done before keeps that out of the time left.
            self._bar.add_task(self._title, total=1, completed=share, status=status)  # type: ignore[arg-type]
            self._bar.start()
        self._bar.update(self._bar.task_ids[0], completed=share, status=status)
        if share >= 1:
            self._stop()

    def _stop(self) -> None:
        if self._bar.live.is_started:
            self._bar.stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self._stop()
        if kind is KeyboardInterrupt:
            complain("Stopped. The same command resumes.")


def showing(
    bar: ProgressBar, afterwards: str = "", unit: str = "runs"
) -> Callable[["Progress"], None]:
    logging.getLogger("distributed.client").disabled = True  # it logs tracebacks of what we report

    def show(progress: "Progress") -> None:
        bar.show(progress.share, progress.status(unit))
        if afterwards and progress.share >= 1:
            console.print(afterwards)

    return show


def announce_compiling() -> None:
    class FirstOnly(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            console.print("Compiling kernels. This takes a few seconds, the first time only.")
            self.setLevel(logging.CRITICAL)

    log = logging.getLogger("evolvarium.compile")
    log.setLevel(logging.INFO)
    log.addHandler(FirstOnly())
