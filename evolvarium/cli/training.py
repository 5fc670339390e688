"""The `train` command."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from evolvarium.cli.arguments import (
    Agents,
    Assignments,
    Conditions,
    Device,
    Evaluations,
    Generations,
    Seed,
    Steps,
    Workers,
    conditions_from,
    count,
    options_from,
)
from evolvarium.cli.terminal import ProgressBar, console, print_conditions

if TYPE_CHECKING:
    from evolvarium.training.result import RunSoFar


def train(
    context: typer.Context,
    method: Annotated[str, typer.Argument(help="For example ahhs. See `evolvarium list`.")],
    task: Annotated[str, typer.Argument(help="For example pendulums, or a Gymnasium id.")],
    out: Annotated[
        Path | None,
        typer.Option(
            help="The run's folder. The same command resumes it.", show_default="runs/METHOD-TASK"
        ),
    ] = None,
    agents: Agents = None,
    seed: Seed = 0,
    generations: Generations = None,
    evaluations: Evaluations = None,
    steps: Steps = None,
    target: Annotated[float | None, typer.Option(help="Stop when the best reaches this.")] = None,
    start_from: Annotated[
        str | None, typer.Option(metavar="POLICY", help="A policy of this method to start from.")
    ] = None,
    condition: Conditions = None,
    population: Annotated[str | None, count("Genomes per generation.")] = None,
    assignments: Assignments = None,
    workers: Workers = None,
    device: Device = "cpu",
) -> None:
    """Train a policy, and save it with its learning curve."""
    from evolvarium.core.options import refuse_idle
    from evolvarium.envs.catalogue import task_class
    from evolvarium.training.catalogue import METHODS
    from evolvarium.training.champion import CHAMPION_FILE
    from evolvarium.training.files import write_atomically
    from evolvarium.training.request import requested
    from evolvarium.training.run_folder import CURVE_FILE, RunFolder
    from evolvarium.training.settings import task_by_bare_name
    from evolvarium.training.train import train_with

    budget = {
        "generations": generations,
        "evaluations": evaluations,
        "steps": steps,
        "target": target,
    }
    options = options_from(assignments, n_agents=agents, population=population, **budget)
    out = (
        out or Path("runs", f"{METHODS[method].name}-{task_class(task_by_bare_name(task)).name}")
    ).expanduser()
    conditions, is_old = conditions_from(condition), RunFolder(out).began_in_0_1
    settings, idle = requested(method, task, seed, options, conditions, start_from, is_old)
    refuse_idle(idle)
    was_finished = RunFolder(out).is_finished and RunFolder(out).is_set_to(settings.to_json())
    with ProgressBar(f"{settings.method.name} on {settings.task.name}") as bar:

        def show(run: "RunSoFar") -> None:
            bar.show(run.progress, run.status)

        run = train_with(settings, workers, device, out, show)
    if was_finished:
        console.print("This run is already finished. A larger budget continues it.")

    print(f"fitness {run.fitness:.3f}, held-out {run.held_out:.3f} ({run.engine} engine)")
    if run.metrics:
        print(
            ", ".join(
                f"{name.replace('_', ' ')} {value:.2f}" for name, value in run.metrics.items()
            )
        )
    print_conditions(run.by_condition)
    if settings.target is not None:
        verdict = "was reached in" if run.target_reached else "was not reached in"
        print(f"The target of {settings.target:g} {verdict} {len(run.history):,} generations.")
    print(f"{run.evaluations:,} evaluations and {run.steps:,} steps in {run.seconds:.1f} s")
    if not (out / CURVE_FILE).exists():
        from evolvarium.analysis.plots.learning_curve import learning_curve
        from evolvarium.analysis.plots.style import rendered

        write_atomically(out / CURVE_FILE, rendered(learning_curve(run), "png"))
    print(f"Saved {out / CHAMPION_FILE} and {out / CURVE_FILE}")
    print(f"See it with: {shlex.join(['evolvarium', *context.obj, 'watch', str(out)])}")
