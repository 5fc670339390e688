"""What goes into a paper: the LaTeX table and the PDFs."""

import io
import shutil
import subprocess

import matplotlib
import pytest
from matplotlib.figure import Figure

from evolvarium.analysis.plots.behaviour import transfer_plot
from evolvarium.analysis.plots.style import rendered
from evolvarium.experiments.reporting import summary
from evolvarium.experiments.reporting.latex import latex_table
from evolvarium.experiments.reporting.latex_text import as_latex

GREEK = "AHHS (μ, λ)"


def table(labels, runs=10):
    """Each label's runs all beat those of the one before."""

    def rows(first):
        return [{"fitness": first + at, "held_out": 0, "seconds": 1} for at in range(runs)]

    samples = [summary.Sample(None, label, rows(at * runs)) for at, label in enumerate(labels)]
    groups = [summary.Group("n_agents = 2", samples)]
    summary._test(groups)
    return latex_table(groups)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (GREEK, r"AHHS ({$\mu$}, {$\lambda$})"),
        ("\N{MICRO SIGN}²", r"{$\mu$}\textsuperscript{2}"),
        ("Dürr Du\u0308rr", r"D\"{u}rr D\"{u}rr"),
        ("λ\u0302", r"{$\hat{\lambda}$}"),
        ("a--b\n\nc", "a-{}-b c"),
        ("中", "{[U+4E2D]}"),
    ],
)
def test_labels_become_latex(text, expected):
    assert as_latex(text) == expected


def test_the_table_carries_the_tests_and_names_its_intervals():
    ten, three = table("ab"), table("ab", runs=3)
    assert "a & 10 & $4.500$ [$1.000$, $8.000$] &" in ten
    assert r"a vs.\ b & 0.00 & $0.00018{}^{***}$ & 0.50 & $1$ \\" in ten
    assert r"exact 95\%" in ten
    assert "a & 3 & $1.000$ (range $0.000$ to $2.000$) &" in three
    assert "95" not in three
    assert "vs." not in table("a")
    assert table("abcd").count("vs.") == 6
    assert table("abcdef").count("vs.") == 9  # f leads in fitness, and a in the held-out score


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_table_compiles_whatever_its_labels(tmp_path):
    codes = [*range(0x500), *range(0x1E00, 0x2300), 0x4E2D, 0x1F600, 0x1D6FC]
    labels = ["".join(map(chr, codes[at : at + 100])) for at in range(0, len(codes), 100)]
    text = table([GREEK, "[a]", "*b", r"\input{x}", "\u0301", "$\u0301", *labels], runs=2)
    (tmp_path / "table.tex").write_text(text + table("ab", runs=30), encoding="ascii")
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{table}\end{document}"
    )
    command = ["pdflatex", "-interaction=nonstopmode", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    assert "Missing character" not in (tmp_path / "paper.log").read_text()


def test_pdfs_embed_true_type_fonts_and_leave_matplotlibs_settings_alone():
    saved, own = io.BytesIO(), Figure()
    transfer_plot({GREEK: {1: 0.5, 2: 0.25}}).savefig(saved, format="pdf")
    own.suptitle(r"$\sigma^2$ of a user's own figure")
    for pdf in (saved.getvalue(), rendered(own, "pdf")):
        assert b"/FontFile2" in pdf
        assert b"/Type3" not in pdf
    assert matplotlib.rcParams["pdf.fonttype"] == 3
