"""The report's figures and animations."""

from collections.abc import Iterator
from typing import NamedTuple

from matplotlib.figure import Figure

from evolvarium.analysis.plots.comparison import (
    Band,
    Series,
    box_plot,
    curve_plot,
    quartile_band,
    thinned,
)
from evolvarium.analysis.statistics import rounded
from evolvarium.core.errors import InputError
from evolvarium.core.options import spelt_out
from evolvarium.experiments.folder import ExperimentFolder
from evolvarium.experiments.reporting.summary import MEASURES, Group, Sample
from evolvarium.training.run_folder import RunFolder
from evolvarium.viewing.playback import Pace, Playback
from evolvarium.viewing.recording import animation

UNITS = {"evaluations": "evaluations", "steps": "world steps"}
ANIMATION_SECONDS, ANIMATION_WIDTH = 5, 480


class Animation(NamedTuple):
    title: str
    caption: str
    gif: bytes | None


def figures(
    group: Group, colours: dict[str, str], folder: ExperimentFolder
) -> Iterator[tuple[str, str, Figure]]:
    """Each with the name of its file, and a description."""
    series = [Series(sample.name, colours[sample.name]) for sample in group.samples]
    for measure, name in MEASURES.items():
        values = [sample.values(measure) for sample in group.samples]
        yield (
            measure.replace("_", "-"),
            f"Box plots of {name}",
            box_plot(series, values, _marks(group, measure), name),
        )
    bands = [_bands(sample, folder) for sample in group.samples]
    for unit, name in UNITS.items():
        yield (
            f"by-{unit}",
            f"Learning curves by {name}",
            curve_plot(series, [each[unit] for each in bands], name),
        )


def _marks(group: Group, measure: str) -> list[tuple[int, int, str]]:
    return [
        (first, second, tests[measure].stars)
        for first, second, tests in group.main_pairs(measure)
        if tests[measure].stars
    ]


def _bands(sample: Sample, folder: ExperimentFolder) -> dict[str, Band]:
    histories = (RunFolder(folder.path / row["folder"]).history() for row in sample.rows)
    curves = [
        [thinned(history[unit], history["best_so_far"]) for unit in UNITS] for history in histories
    ]
    return {unit: quartile_band([each[at] for each in curves]) for at, unit in enumerate(UNITS)}


def animations(groups: list[Group], folder: ExperimentFolder) -> Iterator[Animation]:
    """Each method's fittest champion on each task, in the last condition that has a run."""
    by_label: dict[tuple[str, str], list[Sample]] = {}
    for group in groups:
        for sample in group.samples:
            by_label.setdefault((sample.cell.task, sample.cell.label), []).append(sample)
    for samples in by_label.values():
        rivals = [
            sample for sample in samples if sample.cell.condition == samples[-1].cell.condition
        ]
        cell, row = max(
            ((sample.cell, row) for sample in rivals for row in sample.rows),
            key=lambda pair: pair[1]["fitness"],
        )
        caption = f"{spelt_out(cell.condition)}; fitness {rounded(row['fitness'])}; {row['folder']}"
        try:
            playback = Playback(folder.path / row["folder"], None, 0, {})
            pace = Pace(speed=2 * playback.task.playback_speed, seconds=ANIMATION_SECONDS)
            yield Animation(cell.arm, caption, animation(playback, pace, ANIMATION_WIDTH))
        except (
            InputError
        ) as error:  # the task has no scene, or a user's part is not registered here
            yield Animation(cell.arm, f"{caption}. Not shown: {error}", None)
