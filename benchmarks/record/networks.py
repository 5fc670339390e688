"""`neighbour-mlp`'s network in torch, with weights tied so that left and right are alike."""

import itertools

import torch
from teams import CONTROLLER, MIRROR


class Mirrored(torch.nn.Module):
    """In a mirrored world its neurons swap ends, and its one output is multiplied by `sign`."""

    def __init__(self, sign, last_gain):
        super().__init__()
        sizes = [len(MIRROR), CONTROLLER.neurons, CONTROLLER.neurons, 1]
        self.signs = 1, 1, sign
        self.weights = torch.nn.ParameterList(
            gain * (2 / inputs) ** 0.5 * torch.randn(outputs, inputs)
            for gain, (inputs, outputs) in zip(
                (1, 1, last_gain), itertools.pairwise(sizes), strict=True
            )
        )
        self.biases = torch.nn.ParameterList(torch.zeros(size) for size in sizes[1:])

    def layers(self):
        first, *later = self.weights
        images = [first[:, MIRROR].flip(0), *(each.flip(0, 1) for each in later)]
        return [
            ((weights + sign * image) / 2, (bias + sign * bias.flip(0)) / 2)
            for weights, image, bias, sign in zip(
                self.weights, images, self.biases, self.signs, strict=True
            )
        ]

    def forward(self, values):
        *hidden, (last, last_bias) = self.layers()
        for weights, bias in hidden:  # tanh, which torch works out more slowly
            values = 2 * torch.addmm(2 * bias, values, 2 * weights.T).sigmoid() - 1
        return torch.addmm(last_bias, values, last.T)[:, 0]

    @torch.no_grad()
    def genome(self, mean, spread):
        """For inputs that are not normalised, and two actuators that oppose each other."""
        (first, bias), *later = self.layers()
        layers = (first / spread, bias - first @ (mean / spread)), *later
        rows = [torch.column_stack(layer).ravel() for layer in layers]
        return torch.cat([*rows, -rows[-1]]).double().numpy()
