"""An SB3 model's deterministic policy as plain weights."""

from typing import Any, NamedTuple, NoReturn

import numpy as np
from gymnasium import spaces
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.torch_layers import CombinedExtractor, FlattenExtractor
from stable_baselines3.dqn.policies import DQNPolicy
from stable_baselines3.sac.policies import SACPolicy
from stable_baselines3.td3.policies import TD3Policy
from torch import nn

from evolvarium.controllers.networks.layered import UNLIMITED, Activation, LayeredNetwork
from evolvarium.core.arrays import Array
from evolvarium.core.body import Body
from evolvarium.core.errors import InputError
from evolvarium.kernels.policy import KernelPolicy

ACTIVATIONS: dict[type, Activation] = {nn.Tanh: "tanh", nn.ReLU: "relu"}
IDLE = (nn.Identity, nn.Dropout, nn.Flatten)  # when the model predicts
LOGIT_SCALE = 2.0**-16  # keeps logits within [-1, 1], and a power of two keeps their order


class Layer(NamedTuple):
    bias: Array
    weights: Array  # [input, output]

    def then(self, other: "Layer") -> "Layer":
        return Layer(self.bias @ other.weights + other.bias, self.weights @ other.weights)


def export(model: Any, body: Body, normaliser: Any) -> KernelPolicy:
    """`normaliser` is the model's `VecNormalize`, or None.

    It reads layers, not `forward`, so a user's model must then be compared with the result.
    """
    layers, hidden = _perceptron(actor_modules(model.policy))
    is_squashed = model.policy.squash_output
    if not is_squashed:
        layers[-1] = _onto_actuators(layers[-1], model.action_space)
    shift, scale, limit = _normalisation(model.observation_space, normaliser)
    parts, lstm = [shift, scale], getattr(model.policy, "lstm_actor", None)
    if lstm is not None:
        parts += map(
            _plain, (lstm.bias_ih_l0 + lstm.bias_hh_l0, lstm.weight_ih_l0.T, lstm.weight_hh_l0.T)
        )
    parts += [part for layer in layers for part in layer]
    network = LayeredNetwork(
        body,
        tuple(len(layer.bias) for layer in layers[:-1]),
        hidden,
        "tanh" if is_squashed else "clip",
        lstm.hidden_size if lstm is not None else 0,
        limit,
    )
    parameters = np.concatenate([part.ravel() for part in parts], dtype=np.float32)
    if len(parameters) != network.size:
        refuse("a network whose layers form no chain")
    if not np.isfinite(parameters).all():
        raise InputError("The model's weights hold NaN or infinity: its training has diverged.")
    return KernelPolicy(network, parameters[None])


def actor_modules(policy: Any) -> list[Any]:
    """From the features, or the LSTM's output, to the action before any squashing."""
    if isinstance(policy, SACPolicy):
        extractor: Any = policy.actor.features_extractor
        chain = [policy.actor.latent_pi, policy.actor.mu]
    elif isinstance(policy, TD3Policy):
        extractor, chain = policy.actor.features_extractor, list(policy.actor.mu)[:-1]
    elif isinstance(policy, DQNPolicy):
        extractor, chain = policy.q_net.features_extractor, [policy.q_net.q_net]
    elif isinstance(policy, ActorCriticPolicy):
        extractor = policy.pi_features_extractor
        chain = [getattr(policy.mlp_extractor, "policy_net", nn.Identity()), policy.action_net]
    else:
        refuse(f"a {type(policy).__name__}")
    if type(extractor) not in (FlattenExtractor, CombinedExtractor):
        refuse("a network with a features extractor of its own")
    if getattr(getattr(policy, "lstm_actor", None), "num_layers", 1) > 1:
        refuse("more than one LSTM layer")
    leaves = (leaf for part in chain for _, leaf in part.named_modules(remove_duplicate=False))
    return [leaf for leaf in leaves if not isinstance(leaf, (nn.Sequential, *IDLE))]


def _perceptron(modules: list[Any]) -> tuple[list[Layer], Activation]:
    """Linear modules with nothing between them become one layer."""
    between = {type(module) for module in modules} - {nn.Linear} or {nn.Tanh}
    if len(between) > 1 or not between <= ACTIVATIONS.keys() or type(modules[-1]) is not nn.Linear:
        refuse("a network other than a tanh or ReLU perceptron")
    layers: list[Layer] = []
    for before, module in zip([None, *modules], modules, strict=False):
        if isinstance(module, nn.Linear):
            bias = np.zeros(module.out_features) if module.bias is None else _plain(module.bias)
            layer = Layer(bias, _plain(module.weight.T))
            if layers and len(layers[-1].bias) != module.in_features:
                refuse("a network whose layers form no chain")
            layers.append(layers.pop().then(layer) if isinstance(before, nn.Linear) else layer)
    return layers, ACTIVATIONS[between.pop()]


def _onto_actuators(last: Layer, moved: spaces.Space[Any]) -> Layer:
    if not isinstance(moved, spaces.Box):
        return Layer(last.bias * LOGIT_SCALE, last.weights * LOGIT_SCALE)
    low, high = (side.ravel().astype(float) for side in (moved.low, moved.high))
    middle, scale = (low + high) / 2, 2 / np.where(high > low, high - low, np.inf)
    return Layer((last.bias - middle) * scale, last.weights * scale)


def _normalisation(observed: spaces.Space[Any], normaliser: Any) -> tuple[Array, Array, float]:
    """Each sensor's shift and scale, and the limit on the result."""
    if normaliser is None or not normaliser.norm_obs:
        size = spaces.flatdim(observed)
        return np.zeros(size), np.ones(size), UNLIMITED
    is_dict = isinstance(observed, spaces.Dict)
    parts: Any = observed if is_dict else {"": observed}
    known = normaliser.obs_rms if is_dict else {"": normaliser.obs_rms}
    shifts, scales, limit = [], [], min(float(normaliser.clip_obs), UNLIMITED)
    for key, part in parts.items():
        own, size = known.get(key), spaces.flatdim(part)
        flat: Any = spaces.flatten_space(part)
        if own is None and not (flat.low.min() >= -limit and flat.high.max() <= limit):
            refuse(f"a normaliser that clips some observations, but not '{key}',")
        shifts.append(np.ravel(own.mean) if own else np.zeros(size))
        scales.append(np.ravel(1 / np.sqrt(own.var + normaliser.epsilon)) if own else np.ones(size))
    return np.concatenate(shifts), np.concatenate(scales), limit


def _plain(tensor: Any) -> Array:
    return tensor.detach().cpu().numpy().astype(float)


def refuse(what: str) -> NoReturn:
    raise InputError(
        f"Cannot turn {what} into plain weights. evolvarium.SB3Policy(model) runs it as it is."
    )
