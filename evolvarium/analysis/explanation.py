"""`analyze`: one page with every analysis that applies to a policy."""

import pkgutil
import re
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from evolvarium.analysis import generalisation, traces
from evolvarium.analysis.ablation import ablations
from evolvarium.analysis.mutation import mutation_effects
from evolvarium.analysis.pages import save_figure, write_page
from evolvarium.analysis.plots import behaviour
from evolvarium.analysis.statistics import rounded
from evolvarium.analysis.subject import NotApplicableError, Source, Subject
from evolvarium.core.offers import offered
from evolvarium.core.task import Task
from evolvarium.kernels.policy import KernelPolicy
from evolvarium.training.champion import Location, TrainedPolicy

PAGE_FILE, FIGURES_FOLDER = "analysis.html", "analysis-figures"

Finding = tuple[Figure, str]
Section = Callable[["Explanation"], Finding]


class Effort(NamedTuple):
    """What keeps a page to well under a minute."""

    test_episodes: int
    mutants: int
    angles: int
    replayed_steps: float


COMPILED, INTERPRETED = Effort(32, 1000, 41, 2e9), Effort(8, 100, 11, 1e6)


class Explanation:
    """What a section of `analyze` is given. A part offers its own sections from `analyses()`.

    A section returns a matplotlib figure and its caption, or raises `NotApplicableError`.

    Attributes:
        policy: the one to explain.
        task: on which it plays.
        seed: as given to `analyze`.
        episode: the `Trace` of one episode.
    """

    def __init__(self, subject: Subject, seed: int = 0) -> None:
        self.policy, controller, self.task = subject
        is_compiled = isinstance(controller, KernelPolicy) and self.task.kernel
        self.effort, self.seed = COMPILED if is_compiled else INTERPRETED, seed

    def _sets(self, task: Task) -> int:
        return max(self.effort.test_episodes // len(task.trials), 1)

    @cached_property
    def episode(self) -> traces.Trace:
        return traces.trace(self.policy, self.task, seed=self.seed)

    @property
    def _kinds_of_episodes(self) -> dict[str, Task]:
        """The task as given, and as held out if that differs by more than the engine."""
        unseen = self.task.for_held_out_score()
        if unseen == self.task.on_reference_engine():
            return {"test episodes": self.task}
        return {"as trained": self.task, "held out": unseen}

    def sections(self) -> dict[str, Section]:
        """By title: those for any policy, and those that this policy and this task offer."""
        found = {
            **offered(self.policy, "analyses"),
            "One episode": Explanation.traces,
            "Correlations with the sensors": Explanation.correlations,
            "Oscillations": Explanation.periods,
            **self.task.analyses(),
            "Other numbers of agents": Explanation.transfer,
            "Switching parts off": Explanation.ablations,
            "Mutations": Explanation.mutations,
        }
        return {
            title: pkgutil.resolve_name(section) if isinstance(section, str) else section
            for title, section in found.items()
        }

    def traces(self) -> Finding:
        steps, fitness = len(self.episode.rewards), rounded(self.episode.fitness)
        return behaviour.trace_plot(self.episode), (
            f"{steps:,} steps, for a fitness of {fitness}. Inner values and actions are the first "
            "agent's. The right column enlarges the shaded steps."
        )

    def correlations(self) -> Finding:
        found = traces.sensor_correlations(self.episode)
        return behaviour.correlation_plot(found), (
            "Pearson's r between the changes of inner values and of sensors. "
            f"The most correlated sensor: {found.most_influential or 'none'}. A sensor may only "
            "follow what the controller does. Switching parts off shows which ones it needs."
        )

    def periods(self) -> Finding:
        found = traces.oscillation_periods(self.episode.inner)
        repeating = found[~np.isnan(found)]
        typical = f", typically every {np.median(repeating):g} steps" if repeating.size else ""
        return behaviour.period_plot(self.episode.inner, found), (
            f"Inner values repeat in {repeating.size / found.size:.0%} of all windows{typical}."
        )

    def transfer(self) -> Finding:
        if self.task.most_agents() == 1:
            raise NotApplicableError("The task has only one team size.")
        found = {
            kind: generalisation.transfer(self.policy, task, sets=self._sets(task))
            for kind, task in self._kinds_of_episodes.items()
        }
        return behaviour.transfer_plot(found), "The same controller, with no further training."

    def ablations(self) -> Finding:
        found = {
            kind: ablations(self.policy, task, sets=self._sets(task))
            for kind, task in self._kinds_of_episodes.items()
        }
        return behaviour.ablation_plot(found), (
            "A sensor that is off reads zero, and a module gets no input. A single start can be "
            "chaotic, so there even a part of little use may cost much."
        )

    def mutations(self) -> Finding:
        found = mutation_effects(
            self.policy, self.task, mutants=self.effort.mutants, seed=self.seed
        )
        caption = (
            f"On the parent's own trials, {len(found.changes):,} mutants change its fitness of "
            f"{rounded(found.parent)} by {rounded(found.robustness)} on average."
        )
        if found.characters:
            caption += f" {found.pleiotropy:.1%} are pleiotropic: they move all characters by 5%."
        return behaviour.mutation_plot(found), caption


def analyze(
    policy: Source, out: Location, task: str | Task | None = None, *, seed: int = 0, **options: Any
) -> Path:
    """Write one page with every analysis that applies to a policy.

    Args:
        policy: an object with `reset()` and `act(observation)`, or anything that `load` takes.
        out: a folder for analysis.html, and its figures as PDFs. An earlier analysis is replaced.
        task: a task or its name; by default the one that the policy was trained on.
        seed: picks the episode that is traced, and the mutants.
        **options: the task's, such as `n_agents`.

    Returns:
        The page's path.

    Raises:
        InputError: an option is wrong, or the policy does not fit the task.
    """
    explanation = Explanation(Subject.of(policy, task, options), seed)
    folder, left_out = Path(out).expanduser(), {}
    findings: dict[str, tuple[str, Finding]] = {}  # with their titles, by the name of their file
    explanation.episode  # noqa: B018  a policy that does not fit the task fails here
    for number, (title, section) in enumerate(explanation.sections().items(), 1):
        stem = "-".join(re.findall(r"[a-z0-9]+", getattr(section, "__name__", "").lower()))
        try:
            finding = section(explanation)
        except NotApplicableError as reason:
            left_out[title] = str(reason)
        else:
            findings[stem if stem and stem not in findings else f"section-{number}"] = (
                title,
                finding,
            )
    if (folder / PAGE_FILE).exists():
        for stem in re.findall(rb'<section id="([a-z0-9-]+)"', (folder / PAGE_FILE).read_bytes()):
            (folder / FIGURES_FOLDER / f"{stem.decode()}.pdf").unlink(missing_ok=True)
    sections = [
        (
            stem,
            title,
            plot.get_figwidth(),
            save_figure(plot, folder / FIGURES_FOLDER / stem, "pdf"),
            caption,
        )
        for stem, (title, (plot, caption)) in findings.items()
    ]
    subject = explanation.policy
    settings = subject.settings.to_json() if isinstance(subject, TrainedPolicy) else {}
    write_page(
        folder / PAGE_FILE,
        "analysis.html",
        name=settings.get("method", type(subject).__name__),
        settings=settings,
        task=explanation.task,
        sections=sections,
        left_out=left_out,
    )
    return folder / PAGE_FILE
