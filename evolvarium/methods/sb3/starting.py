"""Plain weights back into a model of Evolvarium's own, which then acts as they do."""

from typing import Any

import torch
from stable_baselines3.common.running_mean_std import RunningMeanStd
from torch import nn

from evolvarium.controllers.networks.weight_encodings import StoredNetwork
from evolvarium.core.errors import InputError
from evolvarium.kernels.policy import KernelPolicy
from evolvarium.methods.sb3.export import actor_modules, export

# How many observations the policy's normalisation counts as. With few, the first would undo it.
NORMALISER_WEIGHT = 1e7


def load_weights(model: Any, normaliser: Any, policy: KernelPolicy) -> None:
    """A policy holds no critic and no spread of exploration, so those stay new."""
    network: Any = policy.architecture
    own = export(model, network.body, None).architecture
    for name in StoredNetwork.model_fields.keys() - {"limit"}:
        if getattr(network, name) != getattr(own, name):
            raise InputError(
                f"The policy to start from has {name} = {getattr(network, name)}, "
                f"and this run {getattr(own, name)}."
            )
    sensors = len(network.body.sensors)
    shift, scale = policy.parameters[0, : 2 * sensors].reshape(2, -1).astype(float)
    # A run that does not normalise keeps the policy's scaling fixed.
    normaliser.training, normaliser.norm_obs = normaliser.norm_obs, True
    normaliser.clip_obs = network.limit
    seen = RunningMeanStd(NORMALISER_WEIGHT, (sensors,))
    seen.mean, seen.var = shift, scale**-2 - normaliser.epsilon
    normaliser.obs_rms = seen

    tensors: list[Any] = []
    if lstm := getattr(model.policy, "lstm_actor", None):
        tensors += lstm.bias_ih_l0, lstm.weight_ih_l0, lstm.weight_hh_l0
    for module in actor_modules(model.policy):
        if isinstance(module, nn.Linear):
            tensors += module.bias, module.weight
    values = torch.tensor(policy.parameters[0, 2 * sensors :])
    for tensor, stored in zip(tensors, values.split([t.numel() for t in tensors]), strict=True):
        tensor.data.copy_(stored.reshape(tensor.shape[::-1]).t())
    if lstm:
        nn.init.zeros_(lstm.bias_hh_l0)  # the stored bias is the sum of the two
