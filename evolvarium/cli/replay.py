"""The commands that take a trained policy."""

import json
from pathlib import Path
from typing import Annotated

import typer

from evolvarium.cli.arguments import (
    Agents,
    Assignments,
    Conditions,
    Device,
    PolicySource,
    Seed,
    Workers,
    conditions_from,
    options_from,
)
from evolvarium.cli.terminal import console, print_conditions


def evaluate(
    policy: PolicySource,
    agents: Agents = None,
    seed: Seed = 0,
    condition: Conditions = None,
    assignments: Assignments = None,
    workers: Workers = None,
    device: Device = "cpu",
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Score a policy on its task, and on held-out episodes."""
    from evolvarium.simulation.conditions import differences
    from evolvarium.training import evaluation
    from evolvarium.training.champion import load

    loaded, options = load(policy), options_from(assignments, n_agents=agents)
    tasks = evaluation.tasks_for([loaded], None, conditions_from(condition), options)
    conditions = differences(tasks) if len(tasks) > 1 else None
    scores, held_out = (
        evaluation.evaluate(
            loaded,
            tasks[0],
            seed=seed,
            conditions=conditions,
            workers=workers,
            device=device,
            held_out=is_held_out,
        )
        for is_held_out in (False, True)
    )
    result = {
        "method": loaded.settings.method.name,
        "task": tasks[0].name,
        **({} if conditions and "n_agents" in conditions[0] else {"n_agents": tasks[0].n_agents}),
        "fitness": float(scores.fitness[0]),
        "steps": int(scores.steps[0]),
        **scores.metrics_of(0),
        "engine": scores.engine,
        "held_out": float(held_out.fitness[0]),
        "held_out_engine": held_out.engine,
    }
    each = [
        {"options": own, "fitness": float(seen.fitness[0]), "held_out": float(unseen.fitness[0])}
        for own, seen, unseen in zip(
            conditions or (), scores.by_condition, held_out.by_condition, strict=True
        )
    ]
    if as_json:
        print(json.dumps(result | ({"by_condition": each} if each else {})))
        return
    for key, value in result.items():
        print(f"{key:<22} {value:.3f}" if isinstance(value, float) else f"{key:<22} {value}")
    print_conditions(each)


def watch(
    policy: PolicySource,
    agents: Agents = None,
    seed: Seed = 0,
    assignments: Assignments = None,
    speed: Annotated[float | None, typer.Option(help="1 is real time.")] = None,
    record: Annotated[
        Path | None, typer.Option(metavar="FILE.gif", help="Save a GIF, and open no window.")
    ] = None,
    seconds: Annotated[float, typer.Option(help="The longest that the GIF plays.")] = 12,
) -> None:
    """Play a policy in a window, with its live state."""
    from evolvarium.training.champion import load
    from evolvarium.viewing import recording, watching

    loaded, options = load(policy), options_from(assignments, n_agents=agents)
    task = loaded.settings.task.on_reference_engine().replace(**options)
    if record is None:
        print(f"fitness {watching.watch(loaded, task, seed=seed, speed=speed):.3f}")
        return
    with console.status("Recording"):
        recording.record(loaded, record, task, seed=seed, speed=speed, seconds=seconds)
    print(f"Saved {record}")


def demo(
    task: Annotated[
        str, typer.Argument(help="pendulums, tmaze, or a part of your own with a demo.")
    ] = "pendulums",
    agents: Agents = None,
) -> None:
    """Play the zoo's best. A click shoves; n shows the next controller, tab the next task."""
    from evolvarium.viewing import demo

    demo.demo(task, agents)


def analyze(
    policy: PolicySource,
    out: Annotated[
        Path | None, typer.Option(help="The page's folder.", show_default="runs/analysis-NAME")
    ] = None,
    agents: Agents = None,
    seed: Seed = 0,
    assignments: Assignments = None,
) -> None:
    """Explain a policy on one page, with every analysis that applies to it."""
    from evolvarium.analysis import explanation
    from evolvarium.training.champion import load

    loaded = load(policy)
    task = loaded.settings.task.replace(**options_from(assignments, n_agents=agents))
    name = Path(policy.replace("zoo:", "")).resolve().stem
    with console.status("Analysing"):
        page = explanation.analyze(loaded, out or Path("runs", f"analysis-{name}"), task, seed=seed)
    print(f"Saved {page}")
