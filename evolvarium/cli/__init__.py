"""Thin commands over the library. Each imports what it needs, so that --help answers at once."""

import atexit
import gc
import sys
import warnings

import typer

from evolvarium.cli import benchmarking, experiments, listing, replay, shared_options, training
from evolvarium.cli.terminal import announce_compiling, complain
from evolvarium.core.errors import InputError

app = typer.Typer(
    help="Evolve, compare and watch decentralised robot controllers.",
    cls=shared_options.Commands,
    callback=shared_options.apply,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(replay.demo)
app.command()(training.train)
app.command()(replay.evaluate)
app.command()(replay.watch)
app.command()(replay.analyze)
app.command()(experiments.compare)
app.command()(experiments.report)
app.command()(benchmarking.tune)
app.command()(benchmarking.benchmark)
app.command()(experiments.reproduce)
app.command("list")(listing.list_all)


def main() -> None:
    # The imports make many objects that live to the end; scanning them is a fifth of start-up.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    announce_compiling()
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
    try:
        app(prog_name="evolvarium")
    except InputError as error:
        complain(" ".join([f"Error: {error}", *getattr(error, "__notes__", ())]))
        sys.exit(2)
    except MemoryError as error:
        complain(f"Error: This needs more memory than there is. {error}")
        sys.exit(2)
    except OSError as error:
        place = f": {error.filename}" if error.filename else ""
        complain(f"Error: {error.strerror or error}{place}")
        sys.exit(1)
