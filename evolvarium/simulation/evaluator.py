"""Scoring during training: the budget's ledger, and no simulation of what is already known."""

from collections.abc import Sequence

import numpy as np

from evolvarium.core.arrays import Array
from evolvarium.core.policy import Policy
from evolvarium.core.search import State
from evolvarium.core.task import Episodes, Task
from evolvarium.envs.episode import FIRST_COUNTER, STEPS
from evolvarium.kernels.jit import Compiled
from evolvarium.kernels.noise import GOLDEN_RATIO, scramble
from evolvarium.kernels.policy import PolicyBatch
from evolvarium.simulation.conditions import episodes_like
from evolvarium.simulation.rollout import Simulator
from evolvarium.simulation.scores import Scores

Rounds = list[tuple[Task, Episodes]]  # what is played in each condition


class Evaluator:
    """Scores policies for a `Trainer`, and counts what they take from the run's budget.

    Scores are means over the run's conditions. A reused result is charged like a simulated one,
    so reuse never changes an outcome.

    Attributes:
        task: the run's; under the first condition, if there are any.
        tasks: the task under each condition.
        is_random: whether a score depends on the episodes' seeds.
        evaluations: policies charged so far.
        steps: world steps charged so far.
    """

    def __init__(
        self, tasks: Sequence[Task], simulator: Simulator, policies_are_random: bool = False
    ) -> None:
        self.tasks, self.task = tuple(tasks), tasks[0]
        self.is_random = policies_are_random or any(task.is_random for task in tasks)
        self.evaluations = self.steps = self.simulated_steps = 0
        self._simulator = simulator
        # The last batch's outcomes by phenotype, with the conditions' episodes one after another.
        self._known: dict[int, Array] = {}

    def score(self, policies: Sequence[Policy], episodes: Episodes, repeats: bool) -> Scores:
        """Play every policy on every episode, and charge an evaluation for each policy.

        Args:
            policies: as `Decoder.decode` returns them.
            episodes: such as `task.episodes_for(Purpose.TRAINING, number)`.
            repeats: True lets it reuse compiled policies' results from the last call that said
                True, so the episodes must be as good as those. `not is_random` is always right.

        Returns:
            Arrays with one entry for each policy.

        Raises:
            InputError: a policy does not fit the task.
        """
        rounds = self._rounds(episodes)
        if isinstance(policies, PolicyBatch):
            outcomes = self._run_unknown(policies, rounds, repeats)
        else:
            outcomes = self._counted(self._run(policies, rounds))
        scores = _scores(outcomes, rounds)
        self.evaluations += len(policies)
        self.steps += int(scores.steps.sum())
        return scores

    def preview(self, policies: Sequence[Policy], episodes: Episodes) -> Scores:
        """Score `policies` on `episodes` free of charge. A method must not learn from this."""
        rounds = self._rounds(episodes)
        return _scores(self._run(policies, rounds), rounds)

    def charge(self, evaluations: int, steps: int) -> None:
        """Count `evaluations` and world `steps` that the trainer played itself, as RL does."""
        self.evaluations += evaluations
        self.steps += steps
        self.simulated_steps += steps

    def _rounds(self, episodes: Episodes) -> Rounds:
        return [(task, episodes_like(episodes, self.task, task)) for task in self.tasks]

    def _run(self, policies: Sequence[Policy], rounds: Rounds) -> Array:
        return np.hstack([self._simulator.run(policies, *each) for each in rounds])

    def _counted(self, outcomes: Array) -> Array:
        self.simulated_steps += int(outcomes[..., STEPS].sum())
        return outcomes

    def _run_unknown(self, batch: PolicyBatch, rounds: Rounds, repeats: bool) -> Array:
        word = np.uint32 if batch.parameters.itemsize % 8 else np.uint64
        words = np.ascontiguousarray(batch.parameters).view(word).reshape(len(batch), -1)
        _digest_rows(words, digests := np.empty(len(words), np.uint64))
        phenotypes = digests.tolist()
        known = self._known if repeats else {}
        new = {key: row for row, key in enumerate(phenotypes) if key not in known}
        if new:
            rows = np.array(list(new.values()))
            outcomes = np.hstack([self._simulator.run_rows(batch, rows, *each) for each in rounds])
            known = known | dict(zip(new, self._counted(outcomes), strict=True))
        if repeats:
            self._known = {key: known[key] for key in phenotypes}
        return np.array([known[key] for key in phenotypes])

    @staticmethod
    def state_at(evaluations: int, steps: int, simulated_steps: int) -> State:
        """With no result to reuse."""
        return {"ledger": [evaluations, steps, simulated_steps], "outcomes": np.empty(0)}

    def state(self) -> State:
        return self.state_at(self.evaluations, self.steps, self.simulated_steps) | {
            "phenotypes": list(self._known),
            "outcomes": np.array(list(self._known.values())),
        }

    def restore(self, state: State) -> None:
        self.evaluations, self.steps, self.simulated_steps = state["ledger"]
        # A task may have gained a metric since, which the stored outcomes lack.
        if state["outcomes"].shape[-1] == FIRST_COUNTER + len(self.task.tallies):
            self._known = dict(zip(state["phenotypes"], state["outcomes"], strict=True))


def _scores(outcomes: Array, rounds: Rounds) -> Scores:
    each, first = [], 0
    for task, episodes in rounds:
        each.append(Scores.of(outcomes[:, first : first + len(episodes.seeds)], task))
        first += len(episodes.seeds)
    return Scores.mean_of(each)


@Compiled
def _digest_rows(words: Array, digests: Array) -> None:
    """64 bits for each row. Zeros add nothing, so padding does not count."""
    for row in range(len(words)):
        digest = np.uint64(0)
        for at in range(words.shape[1]):
            word = np.uint64(words[row, at])
            digest += scramble(word + np.uint64(at + 1) * GOLDEN_RATIO) if word else np.uint64(0)
        digests[row] = digest
