"""`analyze`: one page with every analysis that applies to a policy."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from evolvarium.analysis import generalisation, hormone_maps, traces, wiring
from evolvarium.analysis.ablation import ablations
from evolvarium.analysis.mutation import mutation_effects
from evolvarium.analysis.pages import save_figure, write_page
from evolvarium.analysis.plots import behaviour, hormones
from evolvarium.analysis.plots.network import network_plot
from evolvarium.analysis.start_angles import start_angle_map
from evolvarium.analysis.statistics import rounded
from evolvarium.analysis.subject import NotApplicableError, Source, Subject
from evolvarium.core.task import Task
from evolvarium.kernels.policy import KernelPolicy
from evolvarium.training.champion import Location, TrainedPolicy

PAGE_FILE, FIGURES_FOLDER = "analysis.html", "analysis-figures"

Finding = tuple[Figure, str]


class Effort(NamedTuple):
    """What keeps a page to well under a minute."""

    test_episodes: int
    mutants: int
    angles: int
    replayed_steps: float


COMPILED, INTERPRETED = Effort(32, 1000, 41, 2e9), Effort(8, 100, 11, 1e6)


class Explanation:
    """Each method named in `TITLES` makes a figure and its caption."""

    def __init__(self, subject: Subject, seed: int = 0) -> None:
        self.policy, controller, self.task = subject
        is_compiled = isinstance(controller, KernelPolicy) and self.task.kernel
        self._effort, self._seed = COMPILED if is_compiled else INTERPRETED, seed

    def _sets(self, task: Task) -> int:
        return max(self._effort.test_episodes // len(task.trials), 1)

    @cached_property
    def episode(self) -> traces.Trace:
        return traces.trace(self.policy, self.task, seed=self._seed)

    @property
    def _kinds_of_episodes(self) -> dict[str, Task]:
        """The task as given, and as held out if that differs by more than the engine."""
        unseen = self.task.for_held_out_score()
        if unseen == self.task.on_reference_engine():
            return {"test episodes": self.task}
        return {"as trained": self.task, "held out": unseen}

    def diagram(self) -> Finding:
        return hormones.controller_diagram(hormone_maps.mappings(self.policy)), (
            "Sensors feed hormones, hormones act on each other, and drive the actuators. "
            "Each curve runs over its input's whole range, and has the colour of a hormone."
        )

    def network(self) -> Finding:
        found = wiring.network(self.policy)
        heard = "".join(
            f" Module {number} hears {', '.join(module.sensors) or 'no sensor'}."
            for number, module in enumerate(found.modules, 1)
        )
        counts = f"{found.working_modules} of {len(found.modules)}"
        return network_plot(found), f"Modules with an input and an output: {counts}.{heard}"

    def traces(self) -> Finding:
        steps, fitness = len(self.episode.rewards), rounded(self.episode.fitness)
        return behaviour.trace_plot(self.episode), (
            f"{steps:,} steps, for a fitness of {fitness}. Inner values and actions are the first "
            "agent's. The right column enlarges the shaded steps."
        )

    def mappings(self) -> Finding:
        return hormones.mapping_plot(hormone_maps.mappings(self.policy)), (
            "How the first hormone changes itself: the linear part, with a thin line for each "
            "rule, and the whole with the nonlinear part."
        )

    def generations(self) -> Finding:
        found = hormone_maps.mappings_over_generations(
            self.policy, most_steps=self._effort.replayed_steps
        )
        return hormones.generations_plot(found), "The best so far, from making the run again."

    def bifurcation(self) -> Finding:
        usual = hormone_maps.mappings(self.policy).sensor_doses(self.episode.sensors.values)[..., 0]
        reach = max(1, *abs(np.percentile(usual, [5, 95])))
        found = hormone_maps.bifurcation(self.policy, doses=np.linspace(-reach, reach, 501))
        return hormones.bifurcation_plot(found, usual), (
            "The levels that the first hormone settles on in a lone compartment. "
            "Two branches are a period of two steps, and so on."
        )

    def vector_field(self) -> Finding:
        return hormones.vector_field_plot(hormone_maps.vector_field(self.policy, self.episode)), (
            "Where the hormones go without sensors, and in orange where the first agent's went."
        )

    def correlations(self) -> Finding:
        found = traces.sensor_correlations(self.episode)
        return behaviour.correlation_plot(found), (
            "Pearson's r between the changes of inner values and of sensors. "
            f"The most influential sensor: {found.most_influential or 'none'}."
        )

    def periods(self) -> Finding:
        found = traces.oscillation_periods(self.episode.inner)
        repeating = found[~np.isnan(found)]
        typical = f", typically every {np.median(repeating):g} steps" if repeating.size else ""
        return behaviour.period_plot(self.episode.inner, found), (
            f"Inner values repeat in {repeating.size / found.size:.0%} of all windows{typical}."
        )

    def start_angles(self) -> Finding:
        found = start_angle_map(self.policy, self.task, angles=self._effort.angles)
        lower, median, upper = map(rounded, np.percentile(found.fitness, [25, 50, 75]))
        return behaviour.angle_map_plot(found), (
            f"Over {found.fitness.size:,} starts the median is {median}, between quartiles of "
            f"{lower} and {upper}. The cross is the paper's start."
        )

    def transfer(self) -> Finding:
        if self.task.most_agents() == 1:
            raise NotApplicableError("The task has only one agent.")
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
            self.policy, self.task, mutants=self._effort.mutants, seed=self._seed
        )
        caption = (
            f"On the parent's own trials, {len(found.changes):,} mutants change its fitness of "
            f"{rounded(found.parent)} by {rounded(found.robustness)} on average."
        )
        if found.characters:
            caption += f" {found.pleiotropy:.1%} are pleiotropic: they move both characters by 5%."
        return behaviour.mutation_plot(found), caption


TITLES: dict[Callable[[Explanation], Finding], str] = {
    Explanation.diagram: "The whole controller",
    Explanation.network: "The network",
    Explanation.traces: "One episode",
    Explanation.mappings: "Summed mappings",
    Explanation.generations: "The mapping over generations",
    Explanation.bifurcation: "Bifurcation diagram",
    Explanation.vector_field: "Vector field",
    Explanation.correlations: "Which sensors matter",
    Explanation.periods: "Oscillations",
    Explanation.start_angles: "Other starts",
    Explanation.transfer: "Other numbers of agents",
    Explanation.ablations: "Switching parts off",
    Explanation.mutations: "Mutations",
}


def analyze(
    policy: Source, out: Location, task: str | Task | None = None, *, seed: int = 0, **options: Any
) -> Path:
    """Write analysis.html, and its figures as PDFs, into the folder `out`. Returns the page.

    `options` are the task's. An earlier analysis in that folder is replaced.
    """
    explanation = Explanation(Subject.of(policy, task, options), seed)
    folder, sections, left_out = Path(out).expanduser(), [], {}
    explanation.episode  # noqa: B018  a policy that does not fit the task fails before any writing
    for analysis, title in TITLES.items():
        path = folder / FIGURES_FOLDER / analysis.__name__.replace("_", "-")
        try:
            figure, caption = analysis(explanation)
        except NotApplicableError as reason:
            left_out[title] = str(reason)
            path.with_suffix(".pdf").unlink(missing_ok=True)
        else:
            sections.append(
                (title, figure.get_figwidth(), save_figure(figure, path, "pdf"), caption)
            )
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
