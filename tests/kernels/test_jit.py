import os

from support import python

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
from evolvarium.kernels.jit import kernel
STEP = {}

@kernel
def inner(x):
    return x + STEP
"""


def test_the_cache_is_used_but_never_after_an_edit_to_a_callee(tmp_path):
    (tmp_path / "main.py").write_text(MAIN)
    seen = []
    for step in (1, 1, 20):
        (tmp_path / "helper.py").write_text(HELPER.format(step))
        done = python(tmp_path / "main.py")
        seen.append((done.stdout.strip(), "Compiling" in done.stderr))
    assert seen == [("2", True), ("2", False), ("21", True)]


def test_kernels_run_where_no_cache_folder_can_be_written(tmp_path):
    (tmp_path / "main.py").write_text(MAIN)
    (tmp_path / "helper.py").write_text(HELPER.format(1))
    blocked = tmp_path / "__pycache__"
    blocked.touch()
    places = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(blocked))
    assert python(tmp_path / "main.py", env=os.environ | places).stdout.strip() == "2"


def test_importing_the_package_loads_nothing_heavy():
    code = (
        "import evolvarium, sys; print({'numba', 'pygame', 'torch', 'pydantic'} & set(sys.modules))"
    )
    assert python("-c", code).stdout.strip() == "set()"
