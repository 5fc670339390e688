"""Methods by name."""

from evolvarium.core.registry import Registry
from evolvarium.training.wrapped_methods import as_method

BUILT_IN = {
    "ahhs": "hormones:Ahhs",
    "ahhs-noise": "hormones:AhhsNoise",
    "direct-table": "hormones:DirectTable",
    "fourier": "hormones:Fourier",
    "age": "age:Age",
    "modular-age": "age:ModularAge",
    "neat": "neat:Neat",
    "cma-mlp": "perceptron:CmaMlp",
    "cma-experts": "experts:CmaExperts",
    "ctrnn": "ctrnn:Ctrnn",
    "toggles": "toggles:Toggles",
    "neighbour-mlp": "neighbours:NeighbourMlp",
    "classical": "classical:Classical",
    "random": "hormones:RandomAhhs",
    "ppo": "reinforcement:Ppo",
    "sac": "reinforcement:Sac",
    "recurrent-ppo": "reinforcement:RecurrentPpo",
    "hand-set": "hand_set:HandSet",
    "sb3": "reinforcement:TrainedWithSb3",
}

METHODS = Registry(
    "method",
    "evolvarium.methods",
    {name: f"evolvarium.methods.{place}" for name, place in BUILT_IN.items()},
    as_method,
)
