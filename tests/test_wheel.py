import os
import zipfile

from support import ROOT, python

USE = """
import evolvarium, sys
assert evolvarium.__file__.startswith(sys.argv[1])
print(round(evolvarium.evaluate("zoo:pendulums-2").fitness[0], 2))
experiment = dict(task="pendulums", methods=["classical"], replicates=2, generations=2)
print(len(evolvarium.compare(experiment, "out", workers=1).rows))
"""


def test_the_wheel_holds_every_file_and_works_outside_the_checkout(tmp_path):
    built = python("-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=ROOT)
    assert built.returncode == 0, built.stderr
    site = tmp_path / "site"
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site)
    files = [path for path in (ROOT / "evolvarium").rglob("*.*") if "__pycache__" not in path.parts]
    assert [path for path in files if not (site / path.relative_to(ROOT)).exists()] == []
    done = python("-c", USE, site, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(site)})
    assert done.stdout.split() == ["0.98", "2"], done.stderr
    assert "classical" in (tmp_path / "out/report.html").read_text(encoding="utf-8")
