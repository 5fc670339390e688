"""One run's learning curve."""

from matplotlib.figure import Figure

from evolvarium.analysis.plots.style import PaperFigure, colour, rendered, tidy
from evolvarium.core.notebook import html_image
from evolvarium.training.result import Run

MOST_POINTS = 5000


def learning_curve(run: Run) -> Figure:
    figure = PaperFigure(figsize=(7, 4))
    figure.subplots_adjust(0.1, 0.13, 0.97, 0.9)
    axes = figure.subplots()
    stride = slice(None, None, len(run.history) // MOST_POINTS + 1)
    generations = run.history["generation"][stride]
    for index, which in enumerate(("best", "mean")):
        fitness = run.history[f"{which}_fitness"][stride]
        marker = "o" if len(generations) < 10 else ""
        axes.plot(
            generations, fitness, color=colour(index), marker=marker, label=f"{which} of generation"
        )
    axes.axhline(run.held_out, color=colour(2), linestyle="--", label="champion, held out")
    method, task = run.settings.method, run.settings.task
    teams = (
        f"{len(run.by_condition)} conditions" if run.by_condition else f"n_agents = {task.n_agents}"
    )
    title = f"{method.name} on {task.name}, {teams}, seed {run.settings.seed}"
    axes.set_title(title, parse_math=False)
    axes.set(xlabel="generation", ylabel="fitness")
    axes.legend(frameon=False)
    tidy(axes)
    return figure


def as_html(run: Run) -> str:
    return html_image(rendered(learning_curve(run), "png"), "png", "The learning curve")
