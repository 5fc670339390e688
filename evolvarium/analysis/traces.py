"""One episode step by step, and what its time series say (hormone paper, Figures 8, 12 and 14)."""

import contextlib
import copy
from typing import Any, NamedTuple

import numpy as np
from scipy import signal

from evolvarium.analysis.subject import NotApplicableError, Source, Subject
from evolvarium.core.arrays import Array
from evolvarium.core.errors import InputError
from evolvarium.core.offers import offered
from evolvarium.core.policy import Gauge
from evolvarium.core.seeds import Purpose, checked_seed
from evolvarium.core.task import Task
from evolvarium.simulation.rollout import reset_policy

MOST_STEPS = 100_000
WINDOW = 120  # steps
SMALLEST_SWING = 0.01  # as a share of a value's range; anything less is no oscillation
WEAKEST_ECHO = 0.3  # an autocorrelation
NEARLY = 0.8  # of the highest echo: a period's multiples echo as well as it does


class Series(NamedTuple):
    """Some values of every agent over an episode.

    Attributes:
        values: [step, agent, label].
        labels: a name for each.
        low: the bottom of their scale; 0 by default.
        high: its top; 1 by default.
    """

    values: Array
    labels: list[str]
    low: float = 0.0
    high: float = 1.0


class Trace(NamedTuple):
    """One episode. Row t holds the world, what was sensed of it, and the policy's answer.

    Attributes:
        world: for each of the task's `traced`, an array [step, agent].
        sensors: the observations.
        state: the policy's gauges, by name.
        actions: as the policy gave them.
        rewards: the agents' mean in each step.
        fitness: the episode's.
    """

    world: dict[str, Array]
    sensors: Series
    state: dict[str, Series]
    actions: Series
    rewards: Array
    fitness: float

    @property
    def inner(self) -> Series:
        """The policy's first gauge, such as its hormones, less any sensors; or its actions."""
        first = next(iter(self.state.values()), self.actions)
        own = [at for at, label in enumerate(first.labels) if label not in self.sensors.labels]
        if not own:
            return self.actions
        return first._replace(
            values=first.values[..., own], labels=[first.labels[at] for at in own]
        )


class Correlations(NamedTuple):
    """What `sensor_correlations` found.

    Attributes:
        r: [label, sensor]. It is 0 where either never changes.
        labels: the names of the inner values.
        sensors: those of the sensors.
    """

    r: Array
    labels: list[str]
    sensors: list[str]

    @property
    def most_influential(self) -> str | None:
        """The hormone paper's name for the most correlated sensor, which need not be of use."""
        return self.sensors[abs(self.r).max(axis=0).argmax()] if self.r.any() else None


def trace(
    policy: Source, task: str | Task | None = None, *, seed: int = 0, **task_options: Any
) -> Trace:
    """Play one episode, and keep all that happens in it, for up to 100,000 steps.

    Args:
        policy: a policy, or anything that `load` takes.
        task: a task or its name; by default the one that the policy was trained on.
        seed: it plays the first episode that `evaluate` plays with this one.
        **task_options: such as `n_agents`.

    Returns:
        The sensors, the policy's state, the actions and the rewards in each step.

    Raises:
        InputError: an argument is wrong, or the policy does not fit the task.
    """
    _, controller, task = Subject.of(policy, task, task_options)
    (episode_seed, *_), (start, *_) = task.episodes_for(Purpose.TRAINING, checked_seed(seed))
    rows: list[tuple[Any, ...]] = []
    with contextlib.closing(task.world()) as world:
        reset_policy(controller, task, int(episode_seed))
        observation, info = world.reset(int(episode_seed), start)
        while world.running and len(rows) < MOST_STEPS:
            snapshot = world.snapshot() if task.traced else {}
            seen, action = observation.copy(), np.array(controller.act(observation))
            state = {
                name: gauge._replace(values=copy.copy(gauge.values))
                for name, gauge in offered(controller, "state").items()
            }
            observation, reward, _, _, info = world.step(action)
            rows.append(([snapshot[name] for name in task.traced], seen, state, action, reward))
    fields, sensed, states, actions, rewards = zip(*rows, strict=True)
    body = task.body
    return Trace(
        dict(zip(task.traced, np.moveaxis(np.array(fields), 1, 0), strict=True)),
        Series(np.array(sensed), [sensor.name for sensor in body.sensors]),
        {name: Series(*Gauge.over_time([state[name] for state in states])) for name in states[0]},
        Series(np.array(actions), [actuator.name for actuator in body.actuators], -1.0, 1.0),
        np.array(rewards),
        float(info["fitness"]),
    )


def sensor_correlations(episode: Trace) -> Correlations:
    """Correlate the changes of a policy's inner values with those of its sensors, over all agents.

    Args:
        episode: from `trace`. Its `inner` values are used.

    Returns:
        Pearson's r for each pair.

    Raises:
        NotApplicableError: the episode has fewer than 3 steps.
    """
    if len(episode.rewards) < 3:
        raise NotApplicableError("The episode is too short to correlate.")

    def unit_changes(series: Series) -> Array:
        changes = np.diff(series.values.astype(float), axis=0).reshape(-1, len(series.labels))
        changes -= changes.mean(axis=0)
        lengths = np.linalg.norm(changes, axis=0)
        return changes / np.where(lengths > 0, lengths, 1)

    r = unit_changes(episode.inner).T @ unit_changes(episode.sensors)
    return Correlations(r, episode.inner.labels, episode.sensors.labels)


def oscillation_periods(series: Series, window: int = WINDOW) -> Array:
    """Find how often values repeat, in each window of an episode.

    Args:
        series: of a `Trace`, such as its `inner`.
        window: its length in steps.

    Returns:
        Periods in steps, [window, agent, label]. NaN where nothing repeats within half a window.

    Raises:
        InputError: the window has fewer than 8 steps.
        NotApplicableError: the episode is shorter than a window.
    """
    if window < 8:
        raise InputError(f"A window must hold at least 8 steps, not {window}.")
    windows = len(series.values) // window
    if not windows:
        raise NotApplicableError(f"The episode is shorter than a window of {window} steps.")
    pieces = series.values[: windows * window].reshape(windows, window, *series.values.shape[1:])
    pieces = signal.detrend(np.moveaxis(pieces.astype(float), 1, -1))
    power = abs(np.fft.rfft(pieces, 2 * window)) ** 2
    echoes = np.fft.irfft(power)[..., : window // 2 + 2]
    inner = echoes[..., 1:-1]
    peaks = np.where((inner > echoes[..., :-2]) & (inner >= echoes[..., 2:]), inner, 0)
    highest = peaks.max(axis=-1)
    repeats = highest > WEAKEST_ECHO * echoes[..., 0]
    swings = np.ptp(pieces, axis=-1) > SMALLEST_SWING * (series.high - series.low)
    return np.where(repeats & swings, 1 + (peaks >= NEARLY * highest[..., None]).argmax(-1), np.nan)
