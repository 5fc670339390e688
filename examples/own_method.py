"""A method's fields are its options. This one pairs a built-in encoding with other settings."""

import evolvarium
from evolvarium.controllers.hormones.rule_encoding import RuleEncoding, RuleOptions


class GreedyHormones(evolvarium.EncodedMethod):
    """AHHS with truncation selection, and rules in proportion to the sensors."""

    selection: str = "truncation"
    rules_per_sensor: int = 2

    def decoder(self, task):
        rules = self.rules_per_sensor * len(task.body.sensors)
        return RuleEncoding(task.body, RuleOptions(rules=rules))


evolvarium.check(GreedyHormones)
evolvarium.register("greedy-hormones", GreedyHormones)
run = evolvarium.train("greedy-hormones", "pendulums", rules_per_sensor=3, generations=30)
print("fitness", run.fitness)
