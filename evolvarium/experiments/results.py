"""An experiment's finished runs as a table."""

import csv
import io
import statistics
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Any, Self

from evolvarium.core.notebook import html_table
from evolvarium.core.options import spelt_out
from evolvarium.experiments.folder import REPORT_FILE, RESULTS_FILE, ExperimentFolder
from evolvarium.experiments.plan import Cell, Plan, PlannedRun
from evolvarium.training.files import DamagedFileError, write_atomically
from evolvarium.training.run_folder import ERROR_FILE

Row = dict[str, Any]

FIGURES = ("fitness", "held_out", "evaluations", "steps", "simulated_steps", "seconds", "engine")


@dataclass(frozen=True)
class Results:
    """An experiment's finished runs.

    Attributes:
        folder: it holds results.csv and report.html.
        rows: one for each run, as in results.csv.
        failures: the reason, by run.
        planned: how many runs the experiment has.
        metrics: the columns that are the tasks' own.
        versions: all that the runs used, by library.
    """

    folder: Path
    rows: list[Row]
    failures: dict[str, str]
    planned: int
    metrics: list[str]
    versions: dict[str, set[str]]
    _by_cell: dict[str, list[Row]]

    @classmethod
    def read(cls, plan: Plan, folder: ExperimentFolder) -> Self:
        failures = {}
        by_cell: dict[str, list[Row]] = {cell.key: [] for cell in plan.cells}
        metrics: dict[str, None] = {}
        versions: dict[str, set[str]] = {}
        for cell in plan.cells:
            for replicate in range(plan.replicates):
                run = PlannedRun(cell, replicate)
                own = folder.of(run)
                if own.has_failed and not own.is_finished:
                    reason = (own.path / ERROR_FILE).read_text("utf-8", "replace")
                    failures[str(run)] = reason.partition("\n")[0]
                if not own.is_finished:
                    continue
                try:
                    own.check_finished()
                except DamagedFileError as error:
                    failures[str(run)] = f"{error} `compare` makes this run again."
                    continue
                result = own.result()
                by_cell[cell.key].append(_row(run, result))
                metrics |= dict.fromkeys(result["metrics"])
                for library, version in result["versions"].items():
                    versions.setdefault(library, set()).add(version)
        rows = [row for own in by_cell.values() for row in own]
        return cls(folder.path, rows, failures, plan.size, list(metrics), versions, by_cell)

    def __repr__(self) -> str:
        return f"Results({len(self.rows)} of {self.planned} runs, {len(self.failures)} failed)"

    def _repr_html_(self) -> str:
        medians = [
            {
                key: own[0][key]
                for key in takewhile(lambda key: key != "replicate", own[0])
                if key != "method"
            }
            | {"runs": len(own)}
            | {
                key: statistics.median(row[key] for row in own if key in row)
                for key in ("fitness", "held_out", *self.metrics)
                if key in own[0]
            }
            for own in self._by_cell.values()
            if own
        ]
        return html_table(medians, f"{self!r}: medians. The report is {self.folder / REPORT_FILE}")

    def of(self, cell: Cell) -> list[Row]:
        return self._by_cell[cell.key]

    def save(self) -> None:
        """A table that has rows which this one lacks is kept too."""
        folder = ExperimentFolder(self.folder)
        if folder.runs_in_results() - {row["folder"] for row in self.rows}:
            place = folder.set_aside(self.folder / RESULTS_FILE)
            warnings.warn(
                f"The last {RESULTS_FILE} had more runs, and is now {place}.", stacklevel=2
            )
        write_atomically(self.folder / RESULTS_FILE, self.to_csv())

    def to_csv(self) -> str:
        found = dict.fromkeys(key for row in self.rows for key in row)
        last = ["replicate", *FIGURES, "seed", "folder"]
        columns = [
            key for key in {"method": 0, "label": 0, "n_agents": 0} | found if key not in last
        ] + last
        return csv_text(columns, self.rows)


def csv_text(columns: Sequence[str], rows: Iterable[Row]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows([_inert(row.get(key, "")) for key in columns] for row in rows)
    return text.getvalue()


def condition_column(measure: str, condition: Mapping[str, Any]) -> str:
    return f"{measure} ({spelt_out(condition)})"


def _row(run: PlannedRun, result: dict[str, Any]) -> Row:
    cell = run.cell
    # A swept budget shares its name with what the run used.
    variant = {
        f"max_{key}" if key in FIGURES else key: value for key, value in cell.variant.items()
    }
    return (
        {"method": cell.settings["method"], "label": cell.label, **cell.condition, **variant}
        | {
            "replicate": run.replicate,
            **{name: result[name] for name in FIGURES},
            **result["metrics"],
        }
        | {
            condition_column(measure, each["options"]): each[measure]
            for each in result["by_condition"]
            for measure in ("fitness", "held_out")
        }
        | {f"{unit}_to_target": used for unit, used in (result["target_reached"] or {}).items()}
        | {"seed": run.settings["seed"], "folder": f"runs/{run.name}"}
    )


def _inert(value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula."""
    is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if is_formula else value
