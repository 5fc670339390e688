"""Reinforcement learning with Stable-Baselines3: one policy, shared by all agents."""

from typing import Annotated, Any

from pydantic import Field

from evolvarium.controllers.networks.weight_encodings import Layers, TrainedWeights
from evolvarium.core.extras import require_extra
from evolvarium.core.options import Formerly, Share, Whole
from evolvarium.core.task import Task
from evolvarium.methods.sb3.options import LearningOptions, Schedule
from evolvarium.simulation.evaluator import Evaluator
from evolvarium.training.budget import Budget
from evolvarium.training.method import GivenMethod, Method, Trainer


class ReinforcementMethod(Method, LearningOptions):
    adds_noise = True
    tunable = {"learning_rate": (1e-4, 2e-2), "gamma": (0.9, 0.999)}  # noqa: RUF012

    def decoder(self, task: Task) -> TrainedWeights:
        return TrainedWeights(task.body)

    @classmethod
    def learning_options(cls) -> set[str]:
        return cls.model_fields.keys() - {"layers", "lstm", "normalise"}

    def check(self, task: Task) -> None:
        require_extra("rl")
        super().check(task)

    def trainer(self, evaluator: Evaluator, seed: int, budget: Budget) -> Trainer:
        from evolvarium.methods.sb3.trainer import Reinforcement

        return Reinforcement(self, evaluator, seed, budget)


class Ppo(ReinforcementMethod):
    """Proximal policy optimisation (needs the rl extra)."""

    name = "ppo"
    default_budget = Budget(steps=4_000_000)
    tunable = {"epochs": (2, 20), "gae_lambda": (0.8, 1.0), "log_std_init": (-2.0, 0.5)}  # noqa: RUF012

    slots: Annotated[Whole, Formerly(128)] = Field(256, ge=1, le=1 << 16)
    layers: Annotated[Layers, Formerly((64, 64))] = (32, 32)
    learning_rate: Annotated[float, Formerly(2e-3)] = Field(5e-3, gt=0, le=1)
    rollout_steps: Annotated[Whole, Formerly(64)] = Field(32, ge=2, le=1 << 16)
    epochs: Annotated[Whole, Formerly(8)] = Field(4, ge=1, le=1000)
    gae_lambda: Share = 0.95
    clip_range: float = Field(0.2, gt=0, le=10)
    entropy_bonus: float = Field(0.0, ge=0, le=10)
    log_std_init: float = Field(-0.5, ge=-10, le=10)

    def new_model(self, env: Any, learning_rate: Schedule, seed: int, longest_rollout: int) -> Any:
        from stable_baselines3 import PPO

        return PPO("MlpPolicy", **self._arguments(env, learning_rate, seed, longest_rollout))

    def _arguments(
        self, env: Any, learning_rate: Schedule, seed: int, longest_rollout: int, **network: Any
    ) -> dict[str, Any]:
        rollout = max(min(self.rollout_steps, longest_rollout), 2)
        samples = rollout * env.num_envs
        # The nearest size that leaves no short last batch, of which SB3 would warn.
        batches = min(
            (count for count in range(1, samples // 2 + 1) if samples % count == 0),
            key=lambda count: abs(samples / count - self.batch_size),
        )
        return {
            "env": env,
            "learning_rate": learning_rate,
            "n_steps": rollout,
            "batch_size": samples // batches,
            "n_epochs": self.epochs,
            "gamma": self.gamma,
            "gae_lambda": self.gae_lambda,
            "clip_range": self.clip_range,
            "ent_coef": self.entropy_bonus,
            "policy_kwargs": {
                "net_arch": list(self.layers),
                "log_std_init": self.log_std_init,
                **network,
            },
            "seed": seed,
            "device": "cpu",
        }


class RecurrentPpo(Ppo):
    """PPO with an LSTM, for tasks that need memory (needs the rl extra)."""

    name = "recurrent-ppo"
    default_budget = Budget(steps=3_000_000)

    slots: Whole = Field(64, ge=1, le=1 << 16)
    rollout_steps: Whole = Field(128, ge=2, le=1 << 16)
    epochs: Whole = Field(8, ge=1, le=1000)
    batch_size: Whole = Field(2048, ge=2, le=1 << 20)
    learning_rate: float = Field(3e-3, gt=0, le=1)
    lstm: Whole = Field(32, ge=1, le=2048)
    layers: Layers = (32,)

    def new_model(self, env: Any, learning_rate: Schedule, seed: int, longest_rollout: int) -> Any:
        from sb3_contrib import RecurrentPPO

        arguments = self._arguments(
            env, learning_rate, seed, longest_rollout, lstm_hidden_size=self.lstm
        )
        return RecurrentPPO("MlpLstmPolicy", **arguments)


class Sac(ReinforcementMethod):
    """Soft actor-critic (needs the rl extra)."""

    name = "sac"
    default_budget = Budget(steps=500_000)
    tunable = {"tau": (0.002, 0.1)}  # noqa: RUF012

    slots: Whole = Field(16, ge=1, le=1 << 16)
    round_steps: Whole = Field(8192, ge=1, le=10**8)
    batch_size: Whole = Field(256, ge=2, le=1 << 20)
    learning_rate: float = Field(1e-3, gt=0, le=1)
    learning_rate_decay: Share = 0.9
    gamma: Share = 0.98
    updates_per_step: Whole = Field(2, ge=1, le=1000)  # after each step of all slots
    buffer_size: Whole = Field(1_000_000, ge=1, le=10**8)
    learning_starts: Whole = Field(5000, ge=0)
    tau: Share = 0.02

    def new_model(self, env: Any, learning_rate: Schedule, seed: int, longest_rollout: int) -> Any:
        from stable_baselines3 import SAC

        return SAC(
            "MlpPolicy",
            env,
            learning_rate,
            buffer_size=self.buffer_size,
            learning_starts=self.learning_starts,
            batch_size=self.batch_size,
            tau=self.tau,
            gamma=self.gamma,
            gradient_steps=self.updates_per_step,
            policy_kwargs={"net_arch": list(self.layers)},
            seed=seed,
            device="cpu",
        )


class TrainedWithSb3(GivenMethod):
    """A model that its user trained with Stable-Baselines3."""

    name = "sb3"

    def decoder(self, task: Task) -> TrainedWeights:
        return TrainedWeights(task.body)
