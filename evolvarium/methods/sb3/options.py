"""What the trainer needs to know of any reinforcement learning method."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any, Literal

from pydantic import Field

from evolvarium.controllers.networks.weight_encodings import Layers
from evolvarium.core.options import Options, Share, Whole

Schedule = Callable[[float], float]


class LearningOptions(Options):
    slots: Whole = Field(128, ge=1, le=1 << 16)  # agents that gather experience at once
    # World steps between two looks at the policy.
    round_steps: Whole = Field(32_768, ge=1, le=10**8)
    layers: Layers = (64, 64)
    learning_rate: float = Field(2e-3, gt=0, le=1)
    learning_rate_decay: Share = 1.0  # the share of it that is gone at the end
    gamma: Share = 0.99
    batch_size: Whole = Field(1024, ge=2, le=1 << 20)
    normalise: bool = True
    reward: Literal["team", "own"] = "team"

    @abstractmethod
    def new_model(
        self, env: Any, learning_rate: Schedule, seed: int, longest_rollout: int
    ) -> Any: ...
