"""`objective`: a method on a task as a fitness function, for an outside optimiser."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from evolvarium.core.arrays import Array
from evolvarium.core.errors import InputError, brief
from evolvarium.core.options import refuse_idle
from evolvarium.core.seeds import Purpose, checked_seed, derived
from evolvarium.core.task import Task
from evolvarium.evolution.vectors import VectorEncoding
from evolvarium.simulation.conditions import Condition
from evolvarium.simulation.evaluator import Evaluator
from evolvarium.simulation.gpu import open_simulator
from evolvarium.simulation.scores import Scores
from evolvarium.training.budget import Budget
from evolvarium.training.champion import Location, TrainedPolicy
from evolvarium.training.evolutionary import EPISODE_STREAM, OUTSIDE, EncodedMethod
from evolvarium.training.method import Method
from evolvarium.training.request import requested
from evolvarium.training.settings import Settings, options_by_owner


class Objective:
    """A fitness function over vectors in which every gene's range is [-1, 1]. See `objective`.

    Attributes:
        size: the number of genes.
        start: a first vector: zeros, or the policy given as `start_from`.
        step_size: a first standard deviation that suits the method.
        evaluations: how many vectors it has scored.
        steps: the world steps that those took.
    """

    def __init__(self, settings: Settings, workers: int | None, device: str) -> None:
        method = settings.method
        encoding = method.decoder(settings.task)
        if not isinstance(encoding, VectorEncoding):
            raise InputError(
                f"An objective needs a genome that is a vector of numbers, as a Controller's or a "
                f"VectorEncoding's is. That of '{method.name}' is not."
            )
        self._settings, self._encoding, self._machine = settings, encoding, (device, workers)
        self._open()
        self._next_episode_set = derived(settings.seed, EPISODE_STREAM)
        self.size, self.step_size = len(encoding.low), encoding.step_size
        self.start: Array = np.zeros(self.size)
        if settings.start_from:
            self.start = encoding.scaled(encoding.parse(settings.start_from.genome)[0])
        self.evaluations = self.steps = 0

    def _open(self) -> None:
        """Its threads end when it is collected."""
        self._evaluator = Evaluator(self._settings.tasks, open_simulator(*self._machine))

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_evaluator": None, "_spare": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._open()

    def __call__(self, matrix: Any, seed: int | None = None) -> Scores:
        """Score a population.

        Args:
            matrix: [population, size], or one vector. Values beyond [-1, 1] are mirrored back.
            seed: fixes the episodes, as in `evaluate`. Without one, each call plays fresh ones.

        Returns:
            Arrays with one entry for each row. Higher `fitness` is better.

        Raises:
            InputError: the matrix has another width, or holds NaN or infinity.
        """
        # A large array costs more to allocate than to fill. Popping keeps threads from sharing it.
        genomes = self._encoding.unscaled(self._points(matrix), vars(self).pop("_spare", None))
        policies = self._encoding.decode(genomes)
        number = self._next_episode_set if seed is None else checked_seed(seed)
        episodes = self._settings.task.episodes_for(Purpose.TRAINING, number)
        scores = self._evaluator.preview(policies, episodes)
        self._spare = genomes
        self._next_episode_set += seed is None
        self.evaluations += len(policies)
        self.steps += int(scores.steps.sum())
        return scores

    def policy(self, vector: Any) -> TrainedPolicy:
        """The policy that one `vector` stands for.

        Its file names the search "outside", and has as its budget what was scored so far.

        Raises:
            InputError: the vector has another length, or holds NaN or infinity.
        """
        genomes = self._encoding.unscaled(self._points(vector))
        if len(genomes) != 1:
            raise InputError(f"policy() takes one vector, not {len(genomes)}.")
        method = self._settings.method
        if isinstance(method, EncodedMethod):
            method = method.replace(search=OUTSIDE)
        used = Budget(evaluations=self.evaluations or None, steps=self.steps or None)
        settings = dataclasses.replace(self._settings, method=method, budget=used)
        return TrainedPolicy(settings, self._encoding.dump(genomes[0]))

    def _points(self, matrix: Any) -> Array:
        try:
            points = np.atleast_2d(np.asarray(matrix, np.float64))
        except (TypeError, ValueError):
            raise InputError(f"Give a matrix of numbers, not {brief(matrix)}.") from None
        if points.shape[1:] != (self.size,) or not len(points):
            raise InputError(
                f"Give one or more rows of {self.size} genes, not shape {np.shape(matrix)}."
            )
        return points

    def __repr__(self) -> str:
        method, task = self._settings.method, self._settings.task
        return f"Objective({method.name} on {task.name}, {self.size} genes)"


def objective(
    method: str | Method,
    task: str | Task,
    *,
    seed: int = 0,
    conditions: Sequence[Condition] | None = None,
    start_from: TrainedPolicy | Location | None = None,
    workers: int | None = 1,
    device: str = "cpu",
    **options: Any,
) -> Objective:
    """A fitness function for your own optimiser: a matrix goes in, and scores come out.

    Args:
        method: any whose genome is a vector of numbers, such as "cma-mlp" or a `Controller`.
        task: a registered name, a Gymnasium id, or a task.
        seed: decides which fresh episodes a random task draws.
        conditions: tables of task options. The scores are means over them.
        start_from: a policy of this method, which gives the genome's shape and `start`.
        workers: cores to use, or None for all.
        device: "cpu" or "cuda".
        **options: the task's, and those of the method that shape its genome.

    Returns:
        The function, which also has `size`, `start`, `step_size` and `policy(vector)`.

    Raises:
        InputError: an option is wrong or would have no effect, or the genome is no vector.

    Examples:
        >>> goal = objective("cma-experts", "pendulums", n_agents=2)
        >>> goal(np.zeros((10, goal.size))).fitness.shape
        (10,)
    """
    settings, idle = requested(method, task, seed, options, conditions, start_from)
    given = options_by_owner(method, settings.task, options)
    searching = (
        settings.method.learning_options() & settings.method.changed_options().keys()
        | given["budget"].keys()
    )
    idle |= dict.fromkeys(searching, "in an objective, since your optimiser does the searching")
    idle.pop("mutation_step", None)  # it gives `step_size`
    refuse_idle(idle)
    return Objective(settings, workers, device)
