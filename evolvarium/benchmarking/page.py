"""A benchmark's page, and its figures and table for a paper."""

from collections.abc import Mapping
from pathlib import Path

from evolvarium.analysis.pages import save_figure, write_page
from evolvarium.analysis.plots.comparison import Series, box_plot
from evolvarium.analysis.plots.style import GREY, colour
from evolvarium.analysis.statistics import Comparison, rounded
from evolvarium.benchmarking.ranking import Entry, Table
from evolvarium.benchmarking.suites import Suite
from evolvarium.experiments.folder import FIGURES_FOLDER
from evolvarium.experiments.reporting.latex import (
    SIGNIFICANCE,
    in_one_box,
    latex_estimate,
    latex_test,
    tabular,
)
from evolvarium.experiments.reporting.latex_text import as_latex
from evolvarium.experiments.reporting.page import file_stem
from evolvarium.experiments.reporting.summary import MEASURES
from evolvarium.training.files import write_atomically

Tests = Mapping[tuple[str, str], Comparison]  # of the user's method, by table and rival


def write_benchmark(page: Path, suite: Suite, name: str, ranked: list[Table], tests: Tests) -> None:
    figures = {table.title: _boxes(table, name, page.parent) for table in ranked}
    write_atomically(page.with_suffix(".tex"), _latex(ranked, name, tests))
    write_page(
        page,
        "benchmark.html",
        suite=suite,
        name=name,
        tables=ranked,
        tests=tests,
        figures=figures,
        measures=MEASURES,
    )


def _boxes(table: Table, name: str, folder: Path) -> bytes:
    series = [
        Series(each.method, colour(1) if each.method == name else GREY) for each in table.entries
    ]
    figure = box_plot(
        series, [each.values(table.measure) for each in table.entries], [], MEASURES[table.measure]
    )
    figure.set_figheight(0.8 + 0.27 * len(series))
    return save_figure(figure, figure_path(folder, table.title), "pdf", "png")


def figure_path(folder: Path, title: str) -> Path:
    """Without its suffix."""
    return folder / FIGURES_FOLDER / f"benchmark_{file_stem(title)}"


def _latex(ranked: list[Table], name: str, tests: Tests) -> str:
    def cells(table: Table, entry: Entry) -> list[str]:
        score, test = entry.estimate(table.measure), tests.get((table.title, entry.method))
        behaviour = entry.estimate(table.metrics[0])
        assert score is not None
        return [
            str(table.rank(entry)),
            as_latex(entry.method) if test else rf"\textbf{{{as_latex(entry.method)}}}",
            str(len(entry.runs)),
            latex_estimate(score),
            rounded(behaviour.median) if behaviour else "",
            *(latex_test(test) if test else ["", ""]),
        ]

    rows = {
        f"{table.title}: {MEASURES[table.measure]}, {table.metrics[0]}": [
            cells(table, entry) for entry in table.entries
        ]
        for table in ranked
    }
    notes = [
        r"Medians over runs. Square brackets hold exact 95\% confidence intervals.",
        f"$A$ is the chance that a run of {as_latex(name)} beats one of that method.",
        f"Two-sided rank-sum tests; $p$ has Holm's correction over all {len(tests)}.",
        SIGNIFICANCE,
    ]
    head = [r"Rank & Method & Runs & Score & Behaviour & $A$ & $p$ \\"]
    return in_one_box([tabular("rlrlrrl", head, rows, notes)])
