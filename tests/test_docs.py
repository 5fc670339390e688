import re
import tomllib

import pytest
from support import ROOT, python

from evolvarium.experiments.experiment_file import make_plan, read_plan

PAGES = {path.name: path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}


def blocks(name, language):
    return re.findall(
        rf"```{language}\n(.*?)```", PAGES[name].read_text(encoding="utf-8"), re.DOTALL
    )


@pytest.mark.parametrize("name", [name for name in PAGES if blocks(name, "python")])
def test_a_pages_code_runs(name, tmp_path):
    (tmp_path / "page.py").write_text("\n".join(blocks(name, "python")), encoding="utf-8")
    done = python("page.py", cwd=tmp_path)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_somewhere(name):
    links = re.findall(r"\]\((?!http)([^)#]+)", PAGES[name].read_text(encoding="utf-8"))
    assert [link for link in links if not (PAGES[name].parent / link).exists()] == []


def test_every_experiment_file_is_valid():
    plans = [
        read_plan(path)
        for folder in ("examples", "benchmarks")
        for path in (ROOT / folder).rglob("*.toml")
    ]
    plans += [make_plan(tomllib.loads(block)) for block in blocks("experiments.md", "toml")]
    assert len(plans) > 2
