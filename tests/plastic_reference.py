"""The plastic network of the modular paper, in the plainest Python."""

import math


class PlasticReference:
    """`neurons` is as in a hand-set policy file; each output counts 1 / `modules`."""

    def __init__(self, neurons, sensors, modules=1, rescaled=True):
        self.rescaled = rescaled
        self.neurons, self.sensors, self.modules = neurons, sensors, modules
        self.weights = {name: dict(neuron["inputs"]) for name, neuron in neurons.items()}
        self.last = dict.fromkeys(neurons, 0.0)

    def rule_of(self, name):
        return self.neurons.get(name, {}).get("rule")

    def act(self, observation):
        fed = {"Bias": 1.0, **dict(zip(self.sensors, observation, strict=True)), **self.last}
        y = {}
        for name, weights in self.weights.items():
            x = sum(
                weight * fed[source]
                for source, weight in weights.items()
                if not self.rule_of(source)
            )
            y[name] = math.tanh(self.neurons[name]["slope"] * x / 2)
        signed = y
        y = y if self.rescaled else {name: (value + 1) / 2 for name, value in y.items()}
        for name, weights in self.weights.items():
            modulators = [source for source in weights if self.rule_of(source)]
            for source in weights if modulators else ():
                if not self.rule_of(source):
                    change = 0.0
                    for modulator in modulators:
                        eta, a, b, c, d = self.rule_of(modulator)
                        hebb = a * fed[source] * y[name] + b * fed[source] + c * y[name] + d
                        change += weights[modulator] * y[modulator] * eta * hebb
                    weights[source] = min(max(weights[source] + change, -30), 30)
        self.last = y
        return (
            sum(signed[name] for name, neuron in self.neurons.items() if neuron.get("drives"))
            / self.modules
        )
