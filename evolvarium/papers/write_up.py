"""A study's page, its figures, and its tables of verdicts and of runs."""

from pathlib import Path
from typing import Any, NamedTuple

from evolvarium.analysis.pages import save_figure, write_page
from evolvarium.core.options import spelt_out
from evolvarium.experiments.plan import Plan
from evolvarium.experiments.results import Results, Row, csv_text
from evolvarium.papers.study import Claim, Picture, Runs, Study
from evolvarium.papers.verdicts import Verdict
from evolvarium.training.files import write_atomically

PROVES_NOTHING = "This was a quick try. It shows that everything runs, and proves nothing."
COLUMNS = ("figure", "claim", "paper", "ours", "departures", "verdict")
BULKY = ("label", "evaluations", "steps", "simulated_steps", "seconds", "engine", "folder")


class Reproduction(NamedTuple):
    """What `reproduce` found.

    Attributes:
        page: the HTML file with the figures and verdicts.
        verdicts: for each claim of the paper, its "figure", "claim", "paper" (the value there),
            "ours", "departures" and "verdict": "holds", "does not hold" or "inconclusive".
        scale: in words, how these runs differ from the paper's.
    """

    page: Path
    verdicts: list[Row]
    scale: str


def write_up(
    study: Study,
    parts: list[str],
    plans: dict[str, Plan],
    results: dict[str, Results],
    stem: Path,
    is_quick: bool,
    changes: dict[str, Any],
) -> Reproduction:
    """Every file's name starts with `stem`."""
    sections, verdicts = {}, []
    finished = {name: Runs(own, own.rows) for name, own in results.items()}
    for name in parts:
        title, find, needs = study.parts[name]
        found = list(find(*(finished[each] for each in needs)))
        pictures = [each for each in found if isinstance(each, Picture)]
        sections[f"Figure {name}: {title}" if name.isdigit() else title] = [
            (
                figure.get_figwidth(),
                save_figure(figure, Path(f"{stem}-figures", f"{name}-{at}"), "pdf", "png"),
                caption,
            )
            for at, (figure, caption) in enumerate(pictures, 1)
        ]
        verdicts += [_row(study, name, each, is_quick) for each in found if isinstance(each, Claim)]
    scale = PROVES_NOTHING if is_quick else "At the paper's scale."
    if changes:
        scale = f"{scale * is_quick} Changed from the paper's scale: {spelt_out(changes)}.".strip()
    runs = [{"experiment": name} | row for name in results for row in results[name].rows]
    columns = [key for key in dict.fromkeys(key for row in runs for key in row) if key not in BULKY]
    write_atomically(Path(f"{stem}-runs.csv"), csv_text(columns, runs))
    write_atomically(Path(f"{stem}-verdicts.csv"), csv_text(COLUMNS, verdicts))
    page = Path(f"{stem}.html")
    content = {"sections": sections, "verdicts": verdicts, "scale": scale, "plans": plans}
    write_page(page, "study.html", study=study, is_changed=bool(changes), **content)
    return Reproduction(page, verdicts, scale)


def _row(study: Study, figure: str, claim: Claim, is_quick: bool) -> Row:
    ours, verdict = claim.evidence
    departures = ", ".join(study.common_departures + claim.departures)
    verdict = Verdict.INCONCLUSIVE if is_quick else verdict
    values = figure, claim.text, claim.papers, ours, departures, str(verdict)
    return dict(zip(COLUMNS, values, strict=True))
