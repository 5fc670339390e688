"""`reproduce`: a paper's experiments through the ordinary harness, and then its verdicts."""

import contextlib
import pkgutil
import re
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

from evolvarium.core.errors import InputError, unknown
from evolvarium.core.registry import canonical
from evolvarium.experiments.experiment_file import make_plan
from evolvarium.experiments.folder import ExperimentFolder
from evolvarium.experiments.machines import Machines
from evolvarium.experiments.plan import Plan
from evolvarium.experiments.results import Results
from evolvarium.experiments.scheduler import Progress, shown_in_notebook
from evolvarium.papers.study import Study
from evolvarium.papers.write_up import Reproduction, write_up
from evolvarium.training.champion import Location
from evolvarium.training.lock import locked

STUDIES = ("hormones", "modular")
EXPERIMENTS_FOLDER = "experiments"
# The claims are about these, or are worked out generation by generation.
FIXED = ("task", "methods", "n_agents", "rules", "hormones", "options", "steps", "evaluations")


def reproduce(
    study: str,
    out: Location,
    *,
    figures: Iterable[str | int] | str | int = (),
    quick: bool = False,
    workers: int | None = None,
    cluster: str | None = None,
    device: str = "cpu",
    on_progress: Callable[[Progress], None] | None = None,
    **changes: Any,
) -> Reproduction:
    """Run what is missing of a paper's experiments, and write its figures and verdicts.

    Args:
        study: "hormones" or "modular".
        out: a folder. The same call resumes it.
        figures: the parts to make, such as `[6, 7]`; by default all.
        quick: a small try, which shows that everything runs, and proves nothing.
        workers: processes on this machine; by default one for each core.
        cluster: the address of a Dask scheduler to run on instead.
        device: "cpu" or "cuda".
        on_progress: as for `compare`.
        **changes: for every experiment, such as `replicates`, `generations` or a task's option.

    Returns:
        The page that it wrote, and the verdict on each claim.

    Raises:
        InputError: a name is unknown, a change is the study's to set, or `out` holds other runs.
        OSError: a run failed. The same call tries it again.
    """
    name, chosen = _study(study)
    parts = _parts(chosen, [figures] if isinstance(figures, str | int) else figures)
    if fixed := [key for key in changes if key in FIXED]:
        raise InputError(f"A study sets {fixed[0]} itself. Use compare to vary it.")
    if swept := [key for key, value in changes.items() if isinstance(value, list | tuple | range)]:
        raise InputError(f"A study takes one value of {swept[0]}. Use compare to sweep it.")
    changes = (chosen.quick if quick else {}) | changes
    path = Path(out).expanduser()
    folders = {
        experiment: ExperimentFolder(path / EXPERIMENTS_FOLDER / experiment)
        for experiment in chosen.experiments
        if any(experiment in chosen.parts[part].needs for part in parts)
    }
    # Its experiments are compared with each other, so all have the defaults that the first had.
    stored = (ExperimentFolder(path / EXPERIMENTS_FOLDER / each) for each in chosen.experiments)
    is_old = any(folder.began_in_0_1 for folder in stored)
    plans = {
        each: make_plan(chosen.experiments[each] | {"title": each} | changes, began_in_0_1=is_old)
        for each in folders
    }
    for experiment, plan in plans.items():
        folders[experiment].check_free_for(plan)
    on_progress = shown_in_notebook(on_progress, name)
    with contextlib.closing(Machines(workers, cluster, device)) as machines, locked(path):
        results: dict[str, Results] = {}
        for experiment, plan in plans.items():
            tell = partial(_tell, on_progress, plans.values(), results.values())
            with locked(folders[experiment].path):
                machines.carry_out(plan, folders[experiment], tell)
                results[experiment] = Results.read(plan, folders[experiment])
                results[experiment].save()
        for failure, reason in (
            item for each in results.values() for item in each.failures.items()
        ):
            raise RunFailedError(
                f"The run {failure} failed: {reason} The same command tries again."
            )
        stem = name if len(parts) == len(chosen.parts) else "-".join([name, *parts])
        return write_up(chosen, parts, plans, results, path / stem, quick, changes)


class RunFailedError(OSError):
    pass


def _study(name: str) -> tuple[str, Study]:
    if canonical(name) not in STUDIES:
        raise InputError(unknown("study", name, STUDIES))
    return canonical(name), pkgutil.resolve_name(f"{__package__}.{canonical(name)}:STUDY")


def _parts(study: Study, figures: Iterable[str | int]) -> list[str]:
    """In the study's order. "6", "Fig. 6" and "6, 7" all do."""
    wanted = {
        re.sub(r"^fig(ure)?\.?-?", "", canonical(name))
        for each in figures
        for name in str(each).split(",")
    }
    for name in wanted - study.parts.keys():
        raise InputError(unknown("figure", name, study.parts))
    return [name for name in study.parts if name in wanted or not wanted]


def _tell(
    on_progress: Callable[[Progress], None],
    plans: Iterable[Plan],
    earlier: Iterable[Results],
    now: Progress,
) -> None:
    finished = now.finished + sum(len(results.rows) for results in earlier)
    failed = now.failed + sum(len(results.failures) for results in earlier)
    on_progress(Progress(sum(plan.size for plan in plans), finished, failed, now.under_way))
