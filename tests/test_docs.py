import re
import tomllib

import jupytext
import pytest
from support import ROOT, python

from evolvarium.experiments.experiment_file import make_plan, read_plan

PAGES = {path.name: path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
SHORTENED = {  # tuning and benchmarks take minutes, so they get less of everything
    "trials=24": "trials=2, runs=1, generations=2",
    '"trend", "paper"': '"trend", "few-steps"',
    "replicates=10": "replicates=1",
    "seconds=4, speed=2": "seconds=0.2, speed=2",
}


def blocks(name, language):
    return re.findall(
        rf"```{language}\n(.*?)```", PAGES[name].read_text(encoding="utf-8"), re.DOTALL
    )


@pytest.mark.parametrize("name", [name for name in PAGES if blocks(name, "python")])
def test_a_pages_code_runs(name, tmp_path):
    code = "\n".join(blocks(name, "python"))
    for long, short in SHORTENED.items():
        code = code.replace(long, short)
    (tmp_path / "page.py").write_text(code, "utf-8")
    done = python("page.py", cwd=tmp_path)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_somewhere(name):
    links = re.findall(r"\]\((?!http)([^)#]+)", PAGES[name].read_text(encoding="utf-8"))
    assert [link for link in links if not (PAGES[name].parent / link).exists()] == []


def test_the_tutorials_notebook_is_made_from_its_page():
    """`make docs/tutorial.ipynb` makes it again."""
    page, notebook = (jupytext.read(ROOT / f"docs/tutorial.{kind}") for kind in ("md", "ipynb"))
    assert [cell.source for cell in notebook.cells] == [cell.source for cell in page.cells]
    assert [cell.cell_type for cell in page.cells].count("code") == len(
        blocks("tutorial.md", "python")
    )


def test_every_experiment_file_is_valid():
    plans = [
        read_plan(path)
        for folder in ("examples", "benchmarks")
        for path in (ROOT / folder).rglob("*.toml")
    ]
    plans += [make_plan(tomllib.loads(block)) for block in blocks("experiments.md", "toml")]
    assert len(plans) > 2
