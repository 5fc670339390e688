"""An SB3 model's deterministic policy as plain weights."""

from typing import Any, NoReturn

import numpy as np
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.torch_layers import FlattenExtractor
from stable_baselines3.sac.policies import SACPolicy
from torch import nn

from evolvarium.controllers.networks.layered import UNLIMITED, Activation, LayeredNetwork
from evolvarium.core.arrays import Array
from evolvarium.core.body import Body
from evolvarium.core.errors import InputError
from evolvarium.kernels.policy import KernelPolicy

ACTIVATIONS: dict[type, Activation] = {nn.Tanh: "tanh", nn.ReLU: "relu"}


def export(model: Any, body: Body, normaliser: Any) -> KernelPolicy:
    """`normaliser` is the model's `VecNormalize`, or None."""
    policy = model.policy
    if isinstance(policy, SACPolicy):
        extractor: Any = policy.actor.features_extractor
        modules: list[Any] = [*policy.actor.latent_pi, policy.actor.mu]
    elif isinstance(policy, ActorCriticPolicy):
        extractor = policy.pi_features_extractor
        modules = [*policy.mlp_extractor.policy_net, policy.action_net]
    else:
        _refuse(f"a {type(policy).__name__}")
    if isinstance(modules[-1], nn.Sequential):  # SAC with gSDE bounds its mean
        _refuse("SAC with gSDE")
    lstm = getattr(policy, "lstm_actor", None)
    linear = [module for module in modules if isinstance(module, nn.Linear)]
    between = {type(module) for module in modules} - {nn.Linear} or {nn.Tanh}
    if (
        type(extractor) is not FlattenExtractor
        or len(between) > 1
        or not between <= ACTIVATIONS.keys()
    ):
        _refuse("a network other than a tanh or ReLU perceptron")
    if lstm is not None and lstm.num_layers > 1:
        _refuse("more than one LSTM layer")

    shift, scale, limit = np.zeros(len(body.sensors)), np.ones(len(body.sensors)), UNLIMITED
    if normaliser is not None and normaliser.norm_obs:
        shift, scale = (
            normaliser.obs_rms.mean,
            1 / np.sqrt(normaliser.obs_rms.var + normaliser.epsilon),
        )
        limit = min(float(normaliser.clip_obs), UNLIMITED)
    parts = [shift, scale]
    if lstm is not None:
        parts += map(
            _plain, (lstm.bias_ih_l0 + lstm.bias_hh_l0, lstm.weight_ih_l0.T, lstm.weight_hh_l0.T)
        )
    for layer in linear:
        parts += map(_plain, (layer.bias, layer.weight.T))
    network = LayeredNetwork(
        body,
        tuple(layer.out_features for layer in linear[:-1]),
        ACTIVATIONS[between.pop()],
        "tanh" if policy.squash_output else "clip",
        lstm.hidden_size if lstm is not None else 0,
        limit,
    )
    return KernelPolicy(
        network, np.concatenate([part.ravel() for part in parts], dtype=np.float32)[None]
    )


def _plain(tensor: Any) -> Array:
    return tensor.detach().cpu().numpy()


def _refuse(what: str) -> NoReturn:
    raise InputError(
        f"Cannot turn {what} into plain weights. evolvarium.SB3Policy(model) runs it as it is."
    )
