"""What mutations do to a champion (modular paper, Figures 11 and 12)."""

from typing import Any, NamedTuple

import numpy as np

from evolvarium.analysis.subject import NotApplicableError, Source, Subject, scored, trained
from evolvarium.core.arrays import Array
from evolvarium.core.errors import InputError
from evolvarium.core.seeds import Purpose, checked_seed
from evolvarium.core.task import Task
from evolvarium.training.evolutionary import MOST_POPULATION, EvolutionaryMethod

NOTICEABLE = 0.05


class MutationEffects(NamedTuple):
    parent: float  # its fitness
    changes: Array  # [mutant]: of fitness
    characters: dict[str, Array]  # [mutant]: each one's relative change

    @property
    def robustness(self) -> float:
        """The mean change of fitness; higher is more robust."""
        return float(self.changes.mean())

    @property
    def pleiotropic(self) -> Array:
        """Which mutants differ from the parent by over 5% in every character."""
        if not self.characters:
            raise NotApplicableError("Pleiotropy needs a task that names its `characters`.")
        return np.abs(list(self.characters.values())).min(axis=0) > NOTICEABLE

    @property
    def pleiotropy(self) -> float:
        return float(self.pleiotropic.mean())


def mutation_effects(
    policy: Source,
    task: str | Task | None = None,
    *,
    mutants: int = 1000,
    seed: int = 0,
    **task_options: Any,
) -> MutationEffects:
    """Each mutant has had the method's mutations once. All play the parent's own test trials."""
    champion = trained(policy)
    method, task = champion.settings.method, Subject.of(champion, task, task_options).task
    if not isinstance(method, EvolutionaryMethod):
        raise NotApplicableError(f"'{method.name}' has no mutations.")
    if not 1 <= mutants <= MOST_POPULATION:
        raise InputError(f"mutants must be from 1 to {MOST_POPULATION:,}, not {mutants}.")
    search = method.new_search(task, np.random.default_rng(checked_seed(seed)))
    genomes = search.mutants(search.encoding.parse(champion.genome), mutants)
    trials = task.episodes_for(Purpose.TEST)
    parent = scored([champion.controller], task, trials)
    children = scored(search.encoding.decode(genomes), task, trials)
    characters = {
        name: _relative_change(parent.metrics[name][0], children.metrics[name])
        for name in task.characters
    }
    return MutationEffects(float(parent.fitness[0]), children.fitness - parent.fitness, characters)


def _relative_change(before: float, after: Array) -> Array:
    """Any rise from nothing counts as a doubling."""
    return (after - before) / before if before else np.sign(after)
