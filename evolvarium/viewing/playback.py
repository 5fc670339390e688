"""One episode, drawn with the controller's live state."""

from typing import Any

import numpy as np
from pydantic import Field

from evolvarium.core.arrays import Array
from evolvarium.core.offers import offered
from evolvarium.core.options import Options
from evolvarium.core.policy import Policy
from evolvarium.core.seeds import Purpose, checked_seed
from evolvarium.core.task import Task
from evolvarium.envs.adapters.viewer import scene_of
from evolvarium.simulation.rollout import reset_policy
from evolvarium.training.champion import Location
from evolvarium.training.evaluation import as_policy, controller_of, task_for
from evolvarium.viewing.dashboard import Dashboard

SLOWEST, FASTEST = 1 / 64, 256


class Pace(Options):
    speed: float = Field(ge=SLOWEST, le=FASTEST)
    seconds: float = Field(12, gt=0, le=60)


class Playback:
    def __init__(
        self, policy: Policy | Location, task: str | Task | None, seed: int, options: dict[str, Any]
    ) -> None:
        policy = as_policy(policy)
        self.task = task_for([policy], task, options)
        if not isinstance(task, Task):
            self.task = self.task.on_reference_engine().replace(**options)
        self._policy = controller_of(policy)
        self._episode_set = checked_seed(seed)
        self.world = self.task.world()
        self.restart()

    def next_episode(self) -> None:
        self._episode_set += 1
        self.restart()

    def restart(self) -> None:
        (seed, *_), (start, *_) = self.task.episodes_for(Purpose.TRAINING, self._episode_set)
        self._scene = scene_of(self.task)
        reset_policy(self._policy, self.task, int(seed))
        self._observation, self.info = self.world.reset(int(seed), start)
        self._dashboard = Dashboard(self._scene.draw(self.world.snapshot()).shape[1])
        self._steps_owed = 0.0
        self.step()  # the policy has a state to show only once it has acted

    def step(self) -> None:
        if self.world.running:
            action = self._policy.act(self._observation)
            self._observation, _, _, _, self.info = self.world.step(action)
            self._dashboard.note(offered(self._policy, "state"))

    def play(self, seconds: float) -> None:
        self._steps_owed += seconds * self.task.steps_per_second
        while self._steps_owed >= 1 and self.world.running:
            self._steps_owed -= 1
            self.step()

    def frame(self, status: str, hint: str = "") -> Array:
        return np.vstack(
            [self._scene.draw(self.world.snapshot()), self._dashboard.draw(status, hint)]
        )
