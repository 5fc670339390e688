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
    values: Array  # [step, agent, label]
    labels: list[str]
    low: float = 0.0
    high: float = 1.0


class Trace(NamedTuple):
    """Row t holds the world, what was sensed of it, and the policy's answer."""

    world: dict[str, Array]  # [step, agent]
    sensors: Series
    state: dict[str, Series]  # the policy's gauges
    actions: Series
    rewards: Array  # [step]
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
    r: Array  # [label, sensor]; 0 where either never changes
    labels: list[str]
    sensors: list[str]

    @property
    def most_influential(self) -> str | None:
        """The hormone paper's name for the most correlated sensor, which need not be of use."""
        return self.sensors[abs(self.r).max(axis=0).argmax()] if self.r.any() else None


def trace(
    policy: Source, task: str | Task | None = None, *, seed: int = 0, **task_options: Any
) -> Trace:
    """The first episode that `evaluate` plays with this seed, up to 100,000 steps of it."""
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
    """Pearson's r between the changes of each inner value and of each sensor, over all agents."""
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
    """[window, agent, label], in steps. NaN where nothing repeats within half a window."""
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
