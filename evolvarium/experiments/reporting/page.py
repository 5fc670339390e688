"""report.html, which holds everything it shows, and the files for a paper."""

import base64
import json
import re

import jinja2

from evolvarium.analysis.style import colour, rendered
from evolvarium.experiments.folder import FIGURES_FOLDER, REPORT_FILE, TABLE_FILE, ExperimentFolder
from evolvarium.experiments.plan import Plan, fingerprint
from evolvarium.experiments.reporting.latex import latex_table
from evolvarium.experiments.reporting.pictures import animations, figures
from evolvarium.experiments.reporting.summary import MEASURES, Group, figure, summarise
from evolvarium.experiments.results import Results
from evolvarium.harness.files import write_atomically

LONGEST_FILE_STEM = 60


def write_report(plan: Plan, folder: ExperimentFolder, results: Results) -> None:
    groups = summarise(plan, results)
    write_atomically(folder.path / TABLE_FILE, latex_table(groups))
    names = dict.fromkeys(sample.name for group in groups for sample in group.samples)
    colours = {name: colour(index) for index, name in enumerate(names)}
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    templates.filters |= {"figure": figure, "base64": _base64, "json": json.dumps}
    page = templates.get_template("report.html").render(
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
    write_atomically(folder.path / REPORT_FILE, page)


def _save_figures(
    group: Group, colours: dict[str, str], folder: ExperimentFolder
) -> list[tuple[str, bytes]]:
    """Write each as a PDF, and return its description and SVG."""
    stem = "-".join(re.findall(r"\w+(?:\.\w+)?", group.name, re.ASCII))
    if not 0 < len(stem) <= LONGEST_FILE_STEM:
        stem = f"{stem[:LONGEST_FILE_STEM]}-{fingerprint(group.name)[:8]}"
    images = []
    for name, description, plot in figures(group, colours, folder):
        write_atomically(folder.path / FIGURES_FOLDER / f"{name}_{stem}.pdf", rendered(plot, "pdf"))
        plot.set_layout_engine("none")  # laying it out again would take half the time
        images.append((description, rendered(plot, "svg")))
    return images


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()
