"""`demo`: a task's or a method's best, playing without end for a person to disturb."""

import itertools
from contextlib import closing
from functools import partial
from typing import Any

from evolvarium.core.errors import InputError, unknown
from evolvarium.core.offers import Demo
from evolvarium.core.registry import canonical
from evolvarium.envs.catalogue import TASKS
from evolvarium.training.catalogue import METHODS
from evolvarium.training.champion import TrainedPolicy, zoo_names
from evolvarium.training.evaluation import as_policy
from evolvarium.viewing.playback import Playback
from evolvarium.viewing.waiting import behind_notice
from evolvarium.viewing.watching import Player
from evolvarium.viewing.window import NO_DISPLAY, Window, has_display

RESTING_SECONDS = 1.5  # after an episode, to show why it ended
STEPS = {"n": 1, "page down": 1, "p": -1, "page up": -1}  # a presenter's remote sends page keys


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
    with closing(Window("Evolvarium")) as window:
        for each in itertools.dropwhile(first.__ne__, itertools.cycle(demos)):
            if not _show(window, each, demos[each], team):
                return
            team = {}


def _show(window: Window, name: str, own: Demo, team: dict[str, Any]) -> bool:
    """One demo, and the zoo's other controllers for its task. Returns whether to go on."""
    lineup, place = [own], 0
    while True:
        what = lineup[place].policy if place else f"the {name} demo"
        prepare = partial(_playback, None if place else name, lineup[place], team)
        playback = behind_notice(window, what, prepare)
        if not place:
            lineup = [own, *map(Demo, _best_of_each_method(playback.task.name))]
        with closing(playback.world):
            key = _play(window, playback, place, len(lineup))
        if key not in STEPS:
            return key == "tab"
        place = (place + STEPS[key]) % len(lineup)


def _best_of_each_method(task: str) -> list[str]:
    kept = zoo_names()
    return [name for method in METHODS.names() if (name := f"zoo:{task}-{method}") in kept]


def _playback(part: str | None, shown: Demo, team: dict[str, Any]) -> Playback:
    policy = as_policy(shown.policy)
    is_at_home = isinstance(policy, TrainedPolicy) and policy.settings.task.name == part
    task = part if part and part in TASKS and not is_at_home else None
    return Playback(policy, task, 0, {**shown.options, **team})


def _play(window: Window, playback: Playback, place: int, controllers: int) -> str | None:
    """Until a key asks for something else, or the window is closed. Returns that key."""
    leaving, hints = ["tab"], ["tab: next demo"]
    if controllers > 1:
        leaving += STEPS
        hints.insert(0, f"n, p: next or previous controller ({place + 1} of {controllers})")
    player, rested = Player(window, playback, playback.task.playback_speed, hints), 0.0
    while player.is_open:
        for key in player.next_frame():
            if key in leaving:
                return key
        rested = 0 if playback.world.running else rested + window.seconds_per_frame
        if rested > RESTING_SECONDS:
            playback.next_episode()
    return None
