"""`demo`: the zoo's best, playing without end for a person to disturb."""

from typing import Any

from evolvarium.core.errors import InputError, unknown
from evolvarium.core.registry import canonical
from evolvarium.viewing.playback import Playback
from evolvarium.viewing.watching import Player
from evolvarium.viewing.window import NO_DISPLAY, has_display

SHOWS: dict[str, tuple[str, dict[str, Any]]] = {  # the policy, and the task's options
    "pendulums": ("zoo:pendulums-robust", {"n_agents": 3, "start": "random"}),
    "tmaze": ("zoo:tmaze", {"n_agents": 1}),
}
RESTING_SECONDS = 1.5  # after an episode, to show why it ended


def demo(task: str = "pendulums", n_agents: int | None = None) -> None:
    """Tab goes to the other task. `n_agents` applies to the first."""
    if (name := canonical(task)) not in SHOWS:
        raise InputError(unknown("task", task, SHOWS))
    if not has_display():
        raise InputError(
            f"{NO_DISPLAY} For a GIF, run: evolvarium watch {SHOWS[name][0]} --record demo.gif"
        )
    team = {} if n_agents is None else {"n_agents": n_agents}
    while _play(name, team):
        name, team = next(other for other in SHOWS if other != name), {}


def _play(name: str, team: dict[str, int]) -> bool:
    """Returns whether the other task is wanted."""
    policy, options = SHOWS[name]
    playback, rested = Playback(policy, None, 0, options | team), 0.0
    with Player(playback, None, "tab: other task") as player:
        while player.is_open:
            if "tab" in player.next_frame():
                return True
            rested = 0 if playback.world.running else rested + player.window.seconds_per_frame
            if rested > RESTING_SECONDS:
                playback.next_episode()
    return False
