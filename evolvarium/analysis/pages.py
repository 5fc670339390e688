"""Self-contained HTML pages, with their figures inside."""

import base64
import json
from pathlib import Path
from typing import Any

import jinja2
from matplotlib.figure import Figure

from evolvarium.analysis.plots.style import rendered
from evolvarium.analysis.statistics import rounded
from evolvarium.training.files import write_atomically


def write_page(path: Path, template: str, **content: Any) -> None:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    templates.filters |= {"rounded": rounded, "base64": _base64, "json": json.dumps}
    write_atomically(path, templates.get_template(template).render(content))


def save_figure(figure: Figure, path: Path, *formats: str) -> bytes:
    """Write it under `path` in each format, and return its SVG for a page."""
    for file_format in formats:
        write_atomically(Path(f"{path}.{file_format}"), rendered(figure, file_format))
        figure.set_layout_engine("none")  # laying it out again would take half the time
    return rendered(figure, "svg")


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()
