"""An experiment's folder: its plan, a folder for each run, and the results made from them."""

import itertools
import re
import warnings
from collections.abc import Iterable
from pathlib import Path

from evolvarium.core.errors import InputError
from evolvarium.experiments.plan import Plan, PlannedRun
from evolvarium.simulation.rollout import Simulator
from evolvarium.training import files
from evolvarium.training.code_version import CodeVersion
from evolvarium.training.replay import check_same_behaviour
from evolvarium.training.run_folder import (
    DELETE_IT,
    EXPERIMENT_FILE,
    SETTINGS_FILE,
    RunFolder,
    remove_leftovers,
)
from evolvarium.training.settings import first_difference, in_full

RESULTS_FILE, REPORT_FILE, TABLE_FILE, FIGURES_FOLDER = (
    "results.csv",
    "report.html",
    "table.tex",
    "figures",
)
ASIDE_FOLDER = "set-aside"


class ExperimentFolder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def of(self, run: PlannedRun) -> RunFolder:
        return RunFolder(self.path / "runs" / run.name)

    def plan(self) -> Plan:
        path = self.path / EXPERIMENT_FILE
        if not path.exists():
            raise InputError(f"{self.path} holds no experiment: it has no {EXPERIMENT_FILE}.")
        stored = files.read_document(path, "experiment")
        with files.reading(path, "experiment"):
            return Plan(**stored)

    @property
    def began_in_0_1(self) -> bool:
        return (self.path / EXPERIMENT_FILE).exists() and self.plan().began_in_0_1

    def runs_in_results(self) -> set[str]:
        """The folders that results.csv names, also after a spreadsheet has saved it."""
        path = self.path / RESULTS_FILE
        text = path.read_text("utf-8", "replace").replace("\0", "") if path.exists() else ""
        return set(re.findall(r"runs/[\w.-]+-[0-9a-f]{12}-\d+", text))

    def check_free_for(self, plan: Plan) -> None:
        """An experiment may grow, but may drop only runs that failed or never began."""
        if not (self.path / EXPERIMENT_FILE).exists():
            for name in (RESULTS_FILE, REPORT_FILE, TABLE_FILE, FIGURES_FOLDER, SETTINGS_FILE):
                if (self.path / name).exists():
                    raise InputError(
                        f"{self.path} already holds another {name}. Choose another folder."
                    )
            return
        stored, wanted = self.plan(), {cell.key: cell.settings for cell in plan.cells}
        kept = {cell.key for cell in stored.cells if wanted.get(cell.key) == in_full(cell.settings)}
        for run in stored.runs():
            is_kept = run.cell.key in kept and run.replicate < plan.replicates
            if not is_kept and self.of(run).holds_work and not self.of(run).has_failed:
                raise InputError(
                    f"{self.path} holds an experiment with other settings: "
                    f"{_what_differs(run, stored, plan)}. Choose another folder."
                )

    def claim(self, plan: Plan) -> None:
        """Call this with the lock held."""
        self.check_free_for(plan)
        with Simulator(workers=None) as simulator:
            for cell in plan.cells:
                runs = (PlannedRun(cell, replicate) for replicate in range(plan.replicates))
                for alike in self._sound_runs_by_code(runs, cell.code):
                    check_same_behaviour(alike, cell.code, simulator)
        remove_leftovers(self.path)
        remove_leftovers(self.path / FIGURES_FOLDER)
        files.write_atomically(
            self.path / EXPERIMENT_FILE, files.document("experiment", plan.model_dump())
        )

    def _sound_runs_by_code(
        self, runs: Iterable[PlannedRun], now: CodeVersion
    ) -> list[list[RunFolder]]:
        """Those that hold work, the finished first. What cannot go on is set aside."""
        found: dict[str, list[RunFolder]] = {}
        for run in runs:
            folder = self.of(run)
            try:
                then = _check_sound(folder, run)
            except files.DamagedFileError as error:
                place = self.set_aside(folder.path)
                cause = str(error).removesuffix(DELETE_IT).strip()
                warnings.warn(
                    f"{cause} The run is made again; its files are now in {place}.", stacklevel=2
                )
                continue
            if folder.has_failed and folder.holds_work and then and now.edited_since(then):
                self.set_aside(folder.path)  # the edit is most likely the cure
            elif folder.holds_work:
                found.setdefault(repr(then), []).append(folder)
        return [sorted(alike, key=lambda each: not each.is_finished) for alike in found.values()]

    def set_aside(self, path: Path) -> Path:
        """Move a file or folder out of the way, under a name that is still free."""
        (self.path / ASIDE_FOLDER).mkdir(exist_ok=True)
        places = (
            self.path / ASIDE_FOLDER / f"{number}-{path.name}" for number in itertools.count(1)
        )
        return path.rename(next(place for place in places if not place.exists()))


def _check_sound(folder: RunFolder, run: PlannedRun) -> CodeVersion | None:
    if not folder.is_set_to(run.settings) and folder.holds_work:
        raise files.DamagedFileError(f"{folder.path / SETTINGS_FILE} is not that of this run.")
    if folder.is_finished:
        folder.check_finished()
    else:
        folder.history_so_far()
    return folder.code()


def _what_differs(run: PlannedRun, stored: Plan, plan: Plan) -> str:
    if stored.seed != plan.seed:
        return f"seed is {stored.seed} there, and {plan.seed} here"
    for cell in plan.cells:
        same_place = (cell.arm, cell.condition) == (run.cell.arm, run.cell.condition)
        if same_place and (difference := first_difference(run.cell.settings, cell.settings)):
            return difference
    return f"it has a run ({run}) that is not in this one"
