"""The command that makes a run again."""

import shlex
from typing import Any

from evolvarium.cli.arguments import as_assignments
from evolvarium.core.options import Options
from evolvarium.training.settings import Settings, fastest_task

FLAGS = {"n_agents": "agents", "population": "population"}


def training_command(settings: Settings) -> str:
    """It names only what differs from the defaults."""
    method, task = settings.method, settings.task
    words = ["evolvarium", "train", method.name, task.name]
    changed = _changes(task, fastest_task(task.name)) | _changes(method, type(method)())
    flags = {FLAGS[key]: changed.pop(key) for key in FLAGS if key in changed}
    if settings.budget != method.default_budget:
        flags |= settings.budget.model_dump(exclude_none=True)
    for flag, value in (flags | {"seed": settings.seed}).items():
        words += [f"--{flag}", str(value)]
    return shlex.join(words + as_assignments(changed))


def _changes(options: Options, defaults: Options) -> dict[str, Any]:
    usual = defaults.model_dump(mode="json")
    return {key: own for key, own in options.model_dump(mode="json").items() if own != usual[key]}
