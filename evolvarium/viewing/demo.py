"""`demo`: a task's or a method's best, playing without end for a person to disturb."""

import itertools
from typing import Any

from evolvarium.core.errors import InputError, unknown
from evolvarium.core.offers import Demo
from evolvarium.core.registry import canonical
from evolvarium.envs.catalogue import TASKS
from evolvarium.training.catalogue import METHODS
from evolvarium.training.champion import TrainedPolicy
from evolvarium.training.evaluation import as_policy
from evolvarium.viewing.playback import Playback
from evolvarium.viewing.watching import Player
from evolvarium.viewing.window import NO_DISPLAY, has_display

RESTING_SECONDS = 1.5  # after an episode, to show why it ended


def demo(name: str = "pendulums", n_agents: int | None = None) -> None:
    """Tab goes on to the next that offers a `demo`. `n_agents` applies to the first."""
    parts = {each: registry[each] for registry in (TASKS, METHODS) for each in registry.names()}
    demos = {each: part.demo for each, part in parts.items() if part.demo}
    if (first := canonical(name)) not in demos:
        hint = ' A class offers one as `demo = evolvarium.Demo("its/policy.json")`.'
        raise InputError(unknown("demo", name, demos) + hint * (first in parts))
    if not has_display():
        watch = f"evolvarium watch {demos[first].policy} --record demo.gif"
        raise InputError(f"{NO_DISPLAY} For a GIF, run: {watch}")
    team = {} if n_agents is None else {"n_agents": n_agents}
    for each in itertools.dropwhile(first.__ne__, itertools.cycle(demos)):
        if not _play(each, demos[each], team):
            return
        team = {}


def _play(name: str, shown: Demo, team: dict[str, Any]) -> bool:
    """Returns whether the next demo is wanted."""
    policy = as_policy(shown.policy)
    is_at_home = isinstance(policy, TrainedPolicy) and policy.settings.task.name == name
    task = name if name in TASKS and not is_at_home else None
    playback, rested = Playback(policy, task, 0, {**shown.options, **team}), 0.0
    with Player(playback, None, "tab: next demo") as player:
        while player.is_open:
            if "tab" in player.next_frame():
                return True
            rested = 0 if playback.world.running else rested + player.window.seconds_per_frame
            if rested > RESTING_SECONDS:
                playback.next_episode()
    return False
