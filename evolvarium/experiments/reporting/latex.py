"""The summary as a LaTeX table."""

from evolvarium.analysis.statistics import Estimate, rounded
from evolvarium.experiments.reporting.summary import Group

SPECIAL = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {"[": "{[}", "*": "{*}"}  # at the start of a row, these would be arguments of the \\ before
)


def latex_table(groups: list[Group]) -> str:
    lines = [
        r"% Medians, with 95% bootstrap intervals. Needs \usepackage{booktabs}.",
        r"\begin{tabular}{llrllr}",
        r"\toprule",
        r"Setting & Compared & Runs & Fitness & Held-out & Seconds \\",
    ]
    for group in groups:
        lines.append(r"\midrule")
        for sample in group.samples:
            cells = [
                group.name.translate(SPECIAL),
                sample.name.translate(SPECIAL),
                str(len(sample.rows)),
            ]
            cells += [
                *map(_with_interval, sample.estimates.values()),
                f"{sample.median('seconds'):.1f}",
            ]
            lines.append(" & ".join(cells) + r" \\")
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])


def _with_interval(estimate: Estimate) -> str:
    interval = f"\\ [{', '.join(map(rounded, estimate.interval))}]" if estimate.interval else ""
    return f"${rounded(estimate.median)}{interval}$"
