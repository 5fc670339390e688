"""Scoring during training: the budget's ledger, and no simulation of what is already known."""

from collections.abc import Sequence

import numpy as np

from evolvarium.core.arrays import Array
from evolvarium.core.policy import Policy
from evolvarium.core.search import State
from evolvarium.core.task import Episodes, Task
from evolvarium.envs.episode import STEPS
from evolvarium.kernels.jit import Compiled
from evolvarium.kernels.noise import GOLDEN_RATIO, scramble
from evolvarium.kernels.policy import PolicyBatch
from evolvarium.simulation.rollout import Simulator
from evolvarium.simulation.scores import Scores


class Evaluator:
    """A reused result is charged like a simulated one, so reuse never changes an outcome."""

    def __init__(self, task: Task, simulator: Simulator, policies_are_random: bool = False) -> None:
        self.task = task
        self.is_random = task.is_random or policies_are_random
        self.evaluations = self.steps = self.simulated_steps = 0
        self._simulator = simulator
        self._known: dict[int, Array] = {}  # the last batch's outcomes, by phenotype

    def score(self, policies: Sequence[Policy], episodes: Episodes, repeats: bool) -> Scores:
        """`repeats` says that these episodes are as good as those of the last call that said so."""
        if isinstance(policies, PolicyBatch):
            outcomes = self._run_unknown(policies, episodes, repeats)
        else:
            outcomes = self._counted(self._simulator.run(policies, self.task, episodes))
        scores = Scores.of(outcomes, self.task)
        self.evaluations += len(policies)
        self.steps += int(scores.steps.sum())
        return scores

    def preview(self, policies: Sequence[Policy], episodes: Episodes) -> Scores:
        """Free of charge, for scores that the method does not learn from."""
        return Scores.of(self._simulator.run(policies, self.task, episodes), self.task)

    def charge(self, evaluations: int, steps: int) -> None:
        """For episodes played elsewhere, as in reinforcement learning."""
        self.evaluations += evaluations
        self.steps += steps
        self.simulated_steps += steps

    def _counted(self, outcomes: Array) -> Array:
        self.simulated_steps += int(outcomes[..., STEPS].sum())
        return outcomes

    def _run_unknown(self, batch: PolicyBatch, episodes: Episodes, repeats: bool) -> Array:
        word = np.uint32 if batch.parameters.itemsize % 8 else np.uint64
        words = np.ascontiguousarray(batch.parameters).view(word).reshape(len(batch), -1)
        phenotypes = _digests(words).tolist()
        known = self._known if repeats else {}
        new = {key: row for row, key in enumerate(phenotypes) if key not in known}
        if new:
            rows = np.array(list(new.values()))
            outcomes = self._counted(self._simulator.run_rows(batch, rows, self.task, episodes))
            known = known | dict(zip(new, outcomes, strict=True))
        if repeats:
            self._known = {key: known[key] for key in phenotypes}
        return np.array([known[key] for key in phenotypes])

    def state(self) -> State:
        return {
            "ledger": [self.evaluations, self.steps, self.simulated_steps],
            "phenotypes": list(self._known),
            "outcomes": np.array(list(self._known.values())),
        }

    def restore(self, state: State) -> None:
        self.evaluations, self.steps, self.simulated_steps = state["ledger"]
        self._known = dict(zip(state["phenotypes"], state["outcomes"], strict=True))


@Compiled
def _digests(words: Array) -> Array:
    """64 bits for each row. Zeros add nothing, so padding does not count."""
    digests = np.zeros(len(words), np.uint64)
    for row in range(len(words)):
        digest = np.uint64(0)
        for at in range(words.shape[1]):
            word = np.uint64(words[row, at])
            digest += scramble(word + np.uint64(at + 1) * GOLDEN_RATIO) if word else np.uint64(0)
        digests[row] = digest
    return digests
