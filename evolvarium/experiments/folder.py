"""An experiment's folder: its plan, a folder for each run, and the results made from them."""

from pathlib import Path

from evolvarium.core.errors import InputError
from evolvarium.experiments.plan import Plan, PlannedRun
from evolvarium.training import files
from evolvarium.training.run_folder import (
    EXPERIMENT_FILE,
    SETTINGS_FILE,
    RunFolder,
    first_difference,
    remove_leftovers,
)
from evolvarium.training.settings import in_full

RESULTS_FILE, REPORT_FILE, TABLE_FILE, FIGURES_FOLDER = (
    "results.csv",
    "report.html",
    "table.tex",
    "figures",
)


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
            if not is_kept and self.of(run).holds_work:
                raise InputError(
                    f"{self.path} holds an experiment with other settings: "
                    f"{_what_differs(run, stored, plan)}. Choose another folder."
                )

    def claim(self, plan: Plan) -> None:
        """Call this with the lock held."""
        self.check_free_for(plan)
        remove_leftovers(self.path)
        remove_leftovers(self.path / FIGURES_FOLDER)
        files.write_atomically(
            self.path / EXPERIMENT_FILE, files.document("experiment", plan.model_dump())
        )


def _what_differs(run: PlannedRun, stored: Plan, plan: Plan) -> str:
    if stored.seed != plan.seed:
        return f"seed is {stored.seed} there, and {plan.seed} here"
    for cell in plan.cells:
        same_place = (cell.arm, cell.condition) == (run.cell.arm, run.cell.condition)
        if same_place and (difference := first_difference(run.cell.settings, cell.settings)):
            return difference
    return f"it has a run ({run}) that is not in this one"
