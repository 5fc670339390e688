import os
import re
import sys

import numpy as np
import pytest
from support import python

from evolvarium.kernels import cache
from evolvarium.kernels.fingerprint import Fingerprint

MAIN = """
import logging
from evolvarium.kernels.jit import Compiled
import helper
logging.basicConfig(level=logging.INFO)

@Compiled
def outer(x):
    return helper.inner(x)

print(outer(1))
"""
HELPER = """
import numba

@numba.njit
def inner(x, step={}):
    return x + step
"""


@pytest.fixture
def run(tmp_path):
    def run(step=1, prelude="", **variables):
        """What it printed, and whether it compiled."""
        (tmp_path / "main.py").write_text(prelude + MAIN)
        (tmp_path / "helper.py").write_text(HELPER.format(step))
        places = {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "PYTHONDONTWRITEBYTECODE": "1"}
        done = python(tmp_path / "main.py", env=os.environ | places | variables)
        return done.stdout.strip(), "Compiling" in done.stderr

    return run


def test_the_cache_is_used_but_never_after_an_edit_or_on_another_processor(run):
    seen = [run(), run(), run(20), run(NUMBA_CPU_NAME="generic"), run()]
    assert seen == [("2", True), ("2", False), ("21", True), ("2", True), ("2", False)]


def test_a_damaged_file_is_made_again(run, tmp_path):
    run()
    (path,) = tmp_path.rglob("*.kernel")
    whole = path.read_bytes()
    for damaged in (b"", whole[:-99], whole[:999] + bytes(99) + whole[1098:]):
        path.write_bytes(damaged)
        assert run() == ("2", True)
    assert run() == ("2", False)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file sizes")
def test_a_full_quota_stops_nothing_and_leaves_nothing(run, tmp_path):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (999, 999))"
    assert run(prelude=limit) == ("2", True)
    assert not list(tmp_path.rglob("*.kernel"))


def test_kernels_run_where_no_cache_folder_can_be_written(run, tmp_path):
    (blocked := tmp_path / "__pycache__").touch()
    places = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(blocked))
    assert run(**places) == ("2", True)


def test_the_files_that_were_used_longest_ago_make_room(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "MOST_FILES", 2)
    files = [cache._File(tmp_path / f"{name}.kernel") for name in "abcd"]
    for age, file in enumerate(files[:3]):
        file.save(None, age)
        os.utime(file._path, (age, age))
    assert files[0].load(None) == 0
    files[3].save(None, 3)
    assert [file.load(None) for file in files] == [0, None, 2, 3]


@pytest.mark.parametrize(
    "source",
    [
        "G = 2\ndef f(): return G",
        "def f(x=2): return x",
        "def f(*, x=2): return x",
        "import numba\n@numba.njit\ndef g(): return 2\ndef f(): return g()",
        "import enum\nclass E(enum.Enum): G = 2\ndef f(): return E.G.value",
        "class C:\n G = 2\nclass D(C): pass\ndef f(): return D.G",
        "class C:\n @staticmethod\n def g(): return 2\ndef f(): return C.g()",
        "import types\nS = types.SimpleNamespace(g=[2])\ndef f(): return S.g[0]",
        "import types\nm = types.ModuleType('m'); m.n = types.ModuleType('n'); m.n.G = 2\n"
        "def f(): return m.n.G",
        "import dataclasses\n@dataclasses.dataclass(slots=True)\nclass C: g: int\nc = C(2)\n"
        "def f(): return c.g",
        "T = np.arange(3000); T[1500] = 2\ndef f(): return T[1500]",
        "D = {'g': {2}}\ndef f(): return sum(x for x in D['g'])",
        "G = 2\ndef f(): return sum(G for _ in range(3))",
        "class C: G = 2\ndef g(c): return c.G\ndef f(): return g(C)",
        "import enum\nE = enum.IntEnum('E', {'G': 2})\ndef f(): return E(3)",
        "def make(g): return lambda: g\nf = make(2)",
    ],
)
def test_a_fingerprint_follows_all_that_a_function_reaches(source):
    def digest(source):
        space = {"np": np, "__name__": "lab"}
        exec(source, space)
        return Fingerprint(space["f"]).digest

    assert digest(source) == digest(source) != digest(source.replace("2", "7"))


ASSEMBLY = """
import evolvarium
from evolvarium.kernels import jit
evolvarium.evaluate({!r}, episode_steps=1)
(rollout,) = (each for each in jit._entry_point_owners if each.__name__ == "rollout")
print(rollout.inspect_llvm(rollout.signatures[0]))
"""


@pytest.mark.parametrize("name", ["pendulums-ahhs", "pendulums-cma-mlp", "tmaze-age"])
def test_the_built_in_rollouts_are_vector_code(name, tmp_path):
    """Only the hormones' table look-ups, and a network's setting up, go lane by lane."""
    places = {"NUMBA_CACHE_DIR": str(tmp_path)}
    code = python("-c", ASSEMBLY.format(f"zoo:{name}"), env=os.environ | places).stdout
    kinds = "<", "double" if "ahhs" in name else "[fd]"
    vectors, scalars = (len(re.findall(rf"= f(add|mul) {kind}", code)) for kind in kinds)
    assert "alignstack=64" in code
    assert vectors > 100
    assert scalars < vectors / 10
    if "pendulums" in name:  # the task is float64, and the controller float32
        assert len(re.findall(r"= fmul <\d+ x float>", code)) > 5


def test_importing_the_package_loads_nothing_heavy():
    code = (
        "import evolvarium, sys; print({'numba', 'pygame', 'torch', 'pydantic'} & set(sys.modules))"
    )
    assert python("-c", code).stdout.strip() == "set()"
