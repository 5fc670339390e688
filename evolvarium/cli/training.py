"""The `train` command."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from evolvarium.cli.arguments import Agents, Assignments, Device, Seed, Workers, count, options_from
from evolvarium.cli.terminal import ProgressBar, console

if TYPE_CHECKING:
    from evolvarium.training.run import Training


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
    generations: Annotated[str | None, count("A budget in generations.")] = None,
    evaluations: Annotated[str | None, count("A budget in evaluations.")] = None,
    steps: Annotated[str | None, count("A budget in world steps, such as 1e6.")] = None,
    population: Annotated[str | None, count("Genomes per generation.")] = None,
    assignments: Assignments = None,
    workers: Workers = None,
    device: Device = "cpu",
) -> None:
    """Train a policy, and save it with its learning curve."""
    from evolvarium.training.champion import CHAMPION_FILE
    from evolvarium.training.files import write_atomically
    from evolvarium.training.run_folder import CURVE_FILE, RunFolder
    from evolvarium.training.settings import Settings
    from evolvarium.training.train import train_with

    budget = {"generations": generations, "evaluations": evaluations, "steps": steps}
    options = options_from(assignments, n_agents=agents, population=population, **budget)
    settings = Settings.resolve(method, task, seed, **options)
    out = (out or Path("runs", f"{settings.method.name}-{settings.task.name}")).expanduser()
    folder = RunFolder(out)
    folder.check_free_for(settings.to_json())
    if folder.is_finished:
        console.print("This run is already finished.")
        run = folder.load_run()
    else:
        with ProgressBar(f"{settings.method.name} on {settings.task.name}") as bar:

            def show(training: "Training") -> None:
                status = f"generation {len(training.history)}, best {training.best_score:.3f}"
                bar.show(training.progress, status)

            run = train_with(settings, workers, device, out, show)

    print(f"fitness {run.fitness:.3f}, held-out {run.held_out:.3f} ({run.engine} engine)")
    if run.metrics:
        print(
            ", ".join(
                f"{name.replace('_', ' ')} {value:.2f}" for name, value in run.metrics.items()
            )
        )
    print(f"{run.evaluations:,} evaluations and {run.steps:,} steps in {run.seconds:.1f} s")
    if not (out / CURVE_FILE).exists():
        from evolvarium.analysis.plots.learning_curve import learning_curve
        from evolvarium.analysis.plots.style import rendered

        write_atomically(out / CURVE_FILE, rendered(learning_curve(run), "png"))
    print(f"Saved {out / CHAMPION_FILE} and {out / CURVE_FILE}")
    print(f"See it with: {shlex.join(['evolvarium', *context.obj, 'watch', str(out)])}")
