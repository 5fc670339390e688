"""Training with SB3 in rounds, each of which counts as a generation."""

import contextlib
import math
import random
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import VecNormalize

from evolvarium.core.process_wide import LIBRARY_GLOBALS
from evolvarium.core.seeds import Purpose, derived
from evolvarium.kernels.policy import KernelPolicy
from evolvarium.methods.sb3.experience import Experience
from evolvarium.methods.sb3.export import export
from evolvarium.methods.sb3.options import LearningOptions
from evolvarium.methods.sb3.starting import load_weights
from evolvarium.simulation.evaluator import Evaluator
from evolvarium.training.budget import Budget
from evolvarium.training.method import Generation, Trainer

MODEL_STREAM, EPISODE_STREAM = range(2)


class Reinforcement(Trainer):
    def __init__(
        self, method: LearningOptions, evaluator: Evaluator, seed: int, budget: Budget
    ) -> None:
        self._method, self._evaluator, self._budget = method, evaluator, budget
        self._experience = Experience(evaluator.tasks, method.slots, method.reward)
        self._env = VecNormalize(
            self._experience,
            norm_obs=method.normalise,
            norm_reward=method.normalise,
            gamma=method.gamma,
        )
        self._first_episode_set = derived(seed, EPISODE_STREAM)
        self._progress, self._uncharged_episodes = 0.0, 0
        self._finished: list[float] = []
        self._generators: tuple[Any, ...] | None = None
        steps_left = budget.steps - evaluator.steps if budget.steps else method.round_steps
        longest_rollout = math.ceil(steps_left / self._experience.worlds)
        # A run that goes on must not meet the episodes with which it began.
        stream = (MODEL_STREAM, evaluator.steps) if evaluator.steps else (MODEL_STREAM,)
        with self._own_globals():
            self.model = method.new_model(
                self._env, self._learning_rate, derived(seed, *stream) % 2**32, longest_rollout
            )
            self.model.set_logger(Logger(None, []))  # the default one leaves a folder behind

    def start_from(self, genomes: list[KernelPolicy]) -> None:
        load_weights(self.model, self._env, genomes[0])

    def _learning_rate(self, _: float) -> float:
        """SB3's own progress starts afresh in every round."""
        return self._method.learning_rate * (1 - self._method.learning_rate_decay * self._progress)

    @contextlib.contextmanager
    def _own_globals(self) -> Iterator[None]:
        """SB3 seeds and draws from global generators, and torch's sums depend on its threads."""
        with LIBRARY_GLOBALS:
            outside, threads = _generator_states(), torch.get_num_threads()
            _set_generator_states(self._generators or outside)
            torch.set_num_threads(1)
            try:
                yield
            finally:
                self._generators = _generator_states()
                _set_generator_states(outside)
                torch.set_num_threads(threads)

    def advance(self, generation: int) -> Generation:
        evaluator, task = self._evaluator, self._evaluator.task
        self._progress = self._budget.share_used(generation, evaluator.evaluations, evaluator.steps)
        steps = min(self._method.round_steps, (self._budget.steps or math.inf) - evaluator.steps)
        slots, worlds = self._experience.num_envs, self._experience.worlds
        before, self._finished = self.model.num_timesteps, []
        with self._own_globals():
            timesteps = math.ceil(steps * slots / worlds)
            self.model.learn(timesteps, self._note_endings, reset_num_timesteps=False)
        evaluations, self._uncharged_episodes = divmod(
            self._uncharged_episodes + len(self._finished),
            sum(len(each.trials) for each in evaluator.tasks),
        )
        evaluator.charge(evaluations, (self.model.num_timesteps - before) // slots * worlds)

        policy = export(self.model, task.body, self._env)
        episodes = task.episodes_for(Purpose.TRAINING, self._first_episode_set + generation)
        scores = evaluator.preview([policy], episodes)
        exploring = float(np.mean(self._finished or scores.fitness))
        record = {"best_fitness": float(scores.fitness[0]), "mean_fitness": exploring}
        return Generation([policy], record | scores.metrics_of(0), not evaluator.is_random)

    def _note_endings(self, variables: dict[str, Any], _: object) -> bool:
        slots = self._experience.first_slots
        ended = slots[variables["dones"][slots]]
        self._finished += [variables["infos"][slot]["fitness"] for slot in ended]
        return True


def _generator_states() -> tuple[Any, ...]:
    return random.getstate(), np.random.get_state(), torch.get_rng_state()


def _set_generator_states(states: tuple[Any, ...]) -> None:
    random.setstate(states[0])
    np.random.set_state(states[1])
    torch.set_rng_state(states[2])
