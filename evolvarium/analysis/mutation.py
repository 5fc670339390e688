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
    """What `mutation_effects` found.

    Attributes:
        parent: its fitness.
        changes: each mutant's fitness, less the parent's.
        characters: for each of the task's `characters`, each mutant's relative change.
    """

    parent: float
    changes: Array
    characters: dict[str, Array]

    @property
    def robustness(self) -> float:
        """The mean change of fitness; higher is more robust."""
        return float(self.changes.mean())

    @property
    def pleiotropic(self) -> Array:
        """Which mutants differ from the parent by over 5% in every character.

        Raises:
            NotApplicableError: the task names no `characters`.
        """
        if not self.characters:
            raise NotApplicableError("Pleiotropy needs a task that names its `characters`.")
        return np.abs(list(self.characters.values())).min(axis=0) > NOTICEABLE

    @property
    def pleiotropy(self) -> float:
        """The share of mutants that are `pleiotropic`."""
        return float(self.pleiotropic.mean())


def mutation_effects(
    policy: Source,
    task: str | Task | None = None,
    *,
    mutants: int = 1000,
    seed: int = 0,
    **task_options: Any,
) -> MutationEffects:
    """Mutate a policy once, many times over, and score all mutants on the same test trials.

    Args:
        policy: from `train`, or anything that `load` takes.
        task: a task or its name; by default the one that the policy was trained on.
        mutants: how many, up to 100,000.
        seed: decides the mutations.
        **task_options: such as `n_agents`.

    Returns:
        How each mutant differs from its parent.

    Raises:
        InputError: an argument is wrong.
        NotApplicableError: the policy has no genome, or its method no mutations.
    """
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
