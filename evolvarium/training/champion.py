"""A trained policy with all that it takes to replay it, and its file."""

import os
from pathlib import Path
from typing import Any

from evolvarium import __version__
from evolvarium.core.encoding import Json
from evolvarium.core.errors import InputError, unknown
from evolvarium.core.notebook import html_table
from evolvarium.core.offers import Analyses, offered
from evolvarium.core.options import spelt_out
from evolvarium.core.policy import Gauge, Policy
from evolvarium.core.registry import canonical
from evolvarium.core.seeds import checked_seed
from evolvarium.kernels.policy import reset_with_seed
from evolvarium.training.files import document, read_document, reading, write_atomically
from evolvarium.training.settings import Settings

Location = str | os.PathLike[str]

CHAMPION_FILE = "champion.json"
ZOO = Path(__file__).parent.parent / "zoo"


class TrainedPolicy:
    """A policy with all that it takes to save and replay it, as from `load` or `run.champion`.

    Attributes:
        settings: the method, the task and the rest of what made it.
        genome: as JSON values, as its file holds it.
        controller: the `Policy` itself, from [agent, sensor] to [agent, actuator] on every task.
        made_by: the version of Evolvarium that made it.
    """

    def __init__(self, settings: Settings, genome: Json, made_by: str = __version__) -> None:
        self.settings = settings
        self.genome = genome
        self.made_by = made_by
        decoder = settings.method.decoder(settings.task)
        self.controller: Policy = decoder.decode(decoder.parse(genome))[0]
        self._act = settings.task.act_in_own_env(self.controller)

    def reset(self, seed: int = 0) -> None:
        """Forget the last episode. Any random numbers are then those of the episode with `seed`."""
        reset_with_seed(self.controller, checked_seed(seed))
        self._act = self.settings.task.act_in_own_env(self.controller)

    def act(self, observation: Any) -> Any:
        """Return the action for an `observation`, both as the env that it was trained on has them.

        For Evolvarium's own tasks that is from [agent, sensor] to [agent, actuator].

        Raises:
            InputError: the observation does not fit.
        """
        return self._act(observation)

    def state(self) -> dict[str, Gauge]:
        """Return the controller's live state, such as its hormones, by name. It may have none."""
        return offered(self.controller, "state")

    def analyses(self) -> Analyses:
        return offered(self.controller, "analyses")

    def ablations(self) -> dict[str, Policy]:
        decoder = self.settings.method.decoder(self.settings.task)
        return decoder.ablations(decoder.parse(self.genome)) | offered(self.controller, "ablations")

    def to_text(self) -> str:
        content = {"evolvarium": self.made_by, **self.settings.to_json(), "genome": self.genome}
        return document("policy", content)

    def save(self, path: Location) -> None:
        """Write its policy file to `path`, as `evolvarium.save` does."""
        write_atomically(Path(path).expanduser(), self.to_text())

    def _repr_html_(self) -> str:
        method, task = self.settings.method, self.settings.task
        options = {"n_agents": task.n_agents} | task.changed_options() | method.changed_options()
        options |= self.settings.budget.model_dump(exclude_none=True)
        if conditions := self.settings.conditions:
            options = {key: options[key] for key in options if key not in conditions[0]}
            options["conditions"] = "; ".join(map(spelt_out, conditions))
        return html_table(
            [{key: options[key] for key in options if not isinstance(options[key], dict)}],
            repr(self),
        )

    def __repr__(self) -> str:
        method, task = self.settings.method, self.settings.task
        return f"TrainedPolicy({method.name} on {task.name}, seed {self.settings.seed})"


def save(policy: TrainedPolicy, path: Location) -> None:
    """Write a policy file, which is JSON.

    Args:
        policy: a run's `champion`, or another `TrainedPolicy`.
        path: the file. One that exists is replaced, and missing folders are made.

    Raises:
        InputError: the policy is of another kind.
        OSError: the file cannot be written.
    """
    if not isinstance(policy, TrainedPolicy):
        raise InputError(
            f"save() takes a policy from train() or load(), not {type(policy).__name__}."
        )
    policy.save(path)


def load(source: Location) -> TrainedPolicy:
    """Read a stored policy. This never runs code from the file.

    Args:
        source: a policy file, a finished run's folder, or "zoo:NAME".

    Returns:
        The policy, ready to `act`.

    Raises:
        InputError: there is none, it is damaged, or its method or task is not registered.
    """
    path = _locate(os.fspath(source))
    if path.suffix.lower() == ".zip":
        raise InputError(
            f"{path} looks like a Stable-Baselines3 model. Opening one can run code, so Evolvarium "
            "never does. If you trust it, load it with its algorithm, as in "
            "`model = PPO.load(path)`, and call `evolvarium.from_sb3(model, task)`."
        )
    stored = read_document(path, "policy")
    with reading(path, "policy"):
        return TrainedPolicy(
            Settings.from_json(stored), stored["genome"], str(stored["evolvarium"])
        )


def zoo_names() -> list[str]:
    return sorted(f"zoo:{path.stem}" for path in ZOO.glob("*.json"))


def _locate(source: str) -> Path:
    if (name := canonical(source)).startswith("zoo:"):
        if name not in zoo_names():
            raise InputError(unknown("zoo entry", source, zoo_names()))
        return ZOO / f"{name.removeprefix('zoo:')}.json"
    path = Path(source).expanduser()
    if not path.is_dir():
        return path
    if not (path / CHAMPION_FILE).exists():
        raise InputError(f"The folder {path} holds no {CHAMPION_FILE}: it is no finished run.")
    return path / CHAMPION_FILE
