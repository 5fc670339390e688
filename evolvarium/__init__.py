"""Evolved, decentralised robot control: multi-agent tasks and interchangeable controllers.

Importing this registers the Gymnasium ids. Everything else is loaded on first use.
"""

import gymnasium
import lazy_loader

__version__ = "0.1.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)  # see __init__.pyi

ENV_IDS = {"pendulums": "evolvarium/CoupledPendulums-v0", "tmaze": "evolvarium/TMaze-v0"}


def _register_env(task: str, env_id: str) -> None:
    gymnasium.register(
        env_id,
        entry_point="evolvarium.envs.adapters.gymnasium_env:TaskEnv",
        vector_entry_point="evolvarium.envs.adapters.vector_env:vector_env",
        kwargs={"task": task},
        # The environment checks order and actions itself, and each wrapper costs a third of a step.
        order_enforce=False,
        disable_env_checker=True,
    )


for _task, _id in ENV_IDS.items():
    _register_env(_task, _id)
