"""The summary and its tests as LaTeX tables."""

from collections.abc import Iterable

from evolvarium.analysis.statistics import Comparison, Estimate, rounded
from evolvarium.experiments.reporting.latex_text import as_latex
from evolvarium.experiments.reporting.summary import MEASURES, MOST_FOR_ALL_PAIRS, Group

Rows = list[list[str]]

SIGNIFICANCE = r"$^{*}p < 0.05$, $^{**}p < 0.01$, $^{***}p < 0.001$."


def latex_table(groups: list[Group]) -> str:
    tables = [_summary(groups), *([_tests(groups)] if any(each.pairs for each in groups) else [])]
    return in_one_box(tables)


def in_one_box(tables: list[str]) -> str:
    """So that they can go wherever a single table can."""
    return "\n".join(
        [
            r"% Needs \usepackage{booktabs}.",
            r"\begin{tabular}{@{}l@{}}",
            " \\\\ \\addlinespace[2ex]\n".join(tables),
            "\\end{tabular}\n",
        ]
    )


def _summary(groups: list[Group]) -> str:
    rows = {
        group.name: [
            [
                as_latex(sample.name),
                str(len(sample.rows)),
                *map(latex_estimate, sample.estimates.values()),
                f"{sample.median('seconds'):.1f}",
            ]
            for sample in group.samples
        ]
        for group in groups
    }
    notes = ["Medians over runs."]
    if any(sample.estimates["fitness"].interval for group in groups for sample in group.samples):
        notes[0] += r" Square brackets hold exact 95\% confidence intervals."
    return tabular("lrllr", [r"& Runs & Fitness & Held-out score & Seconds \\"], rows, notes)


def _tests(groups: list[Group]) -> str:
    rows = {
        group.name: [
            [
                " vs.\\ ".join(as_latex(group.samples[at].name) for at in (first, second)),
                *(cell for test in tests.values() for cell in latex_test(test)),
            ]
            for first, second, tests in group.main_pairs(*MEASURES)
        ]
        for group in groups
        if group.pairs
    }
    head = [
        r"& \multicolumn{2}{c}{Fitness} & \multicolumn{2}{c}{Held-out score} \\",
        r"\cmidrule(lr){2-3} \cmidrule(l){4-5}",
        r"& $A$ & $p$ & $A$ & $p$ \\",
    ]
    notes = [
        "$A$ is the chance that a run of the first beats a run of the second.",
        "Two-sided rank-sum tests; $p$ has Holm's correction over each measure's tests "
        f"({sum(len(group.pairs) for group in groups)} in all).",
        SIGNIFICANCE,
    ]
    if any(len(group.samples) > MOST_FOR_ALL_PAIRS for group in groups):
        notes += [f"Among over {MOST_FOR_ALL_PAIRS} rivals, only pairs with the best are shown."]
    return tabular("lrlrl", head, rows, notes)


def tabular(columns: str, head: list[str], rows: dict[str, Rows], notes: Iterable[str]) -> str:
    lines = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", *head]
    for name, own in rows.items():
        lines += [
            r"\midrule",
            rf"\multicolumn{{{len(columns)}}}{{l}}{{\itshape {as_latex(name)}}} \\",
        ]
        lines += [" & ".join(cells) + r" \\" for cells in own]
    table = "\n".join([*lines, r"\bottomrule", r"\end{tabular}"])
    return " \\\\\n".join([table, *(rf"\footnotesize {note}" for note in notes)])


def latex_estimate(estimate: Estimate) -> str:
    def number(value: float) -> str:
        return f"${rounded(value)}$"

    return f"{number(estimate.median)} {estimate.spread(number)}".strip()


def latex_test(test: Comparison) -> list[str]:
    digits, _, exponent = f"{test.adjusted_p:.2g}".partition("e")
    p = rf"{digits} \times 10^{{{int(exponent)}}}" if exponent else digits
    return [f"{test.superiority:.2f}", f"${p}{{}}^{{{test.stars}}}$" if test.stars else f"${p}$"]
