"""report.html, which holds everything it shows, and the files for a paper."""

import re

from evolvarium.analysis.pages import save_figure, write_page
from evolvarium.analysis.plots.style import colour
from evolvarium.experiments.folder import FIGURES_FOLDER, REPORT_FILE, TABLE_FILE, ExperimentFolder
from evolvarium.experiments.plan import Plan, fingerprint
from evolvarium.experiments.reporting.latex import latex_table
from evolvarium.experiments.reporting.pictures import animations, figures
from evolvarium.experiments.reporting.summary import MEASURES, Group, summarise
from evolvarium.experiments.results import Results
from evolvarium.training.files import write_atomically

LONGEST_FILE_STEM = 60


def write_report(plan: Plan, folder: ExperimentFolder, results: Results) -> None:
    groups = summarise(plan, results)
    write_atomically(folder.path / TABLE_FILE, latex_table(groups))
    names = dict.fromkeys(sample.name for group in groups for sample in group.samples)
    colours = {name: colour(index) for index, name in enumerate(names)}
    write_page(
        folder.path / REPORT_FILE,
        "report.html",
        plan=plan,
        results=results,
        groups=groups,
        measures=MEASURES,
        colours=colours,
        figures={group.name: _save_figures(group, colours, folder) for group in groups},
        animations=list(animations(groups, folder)),
        metrics=results.metrics,
        versions=results.versions,
    )


def _save_figures(
    group: Group, colours: dict[str, str], folder: ExperimentFolder
) -> list[tuple[str, bytes]]:
    """Write each as a PDF, and return its description and SVG."""
    stem = file_stem(group.name)
    return [
        (description, save_figure(plot, folder.path / FIGURES_FOLDER / f"{name}_{stem}", "pdf"))
        for name, description, plot in figures(group, colours, folder)
    ]


def file_stem(title: str) -> str:
    stem = "-".join(re.findall(r"\w+(?:\.\w+)?", title, re.ASCII))
    if 0 < len(stem) <= LONGEST_FILE_STEM:
        return stem
    return f"{stem[:LONGEST_FILE_STEM]}-{fingerprint(title)[:8]}"
