"""The hormone paper's methods."""

from evolvarium.controllers.hormones.rule_encoding import RuleEncoding, RuleOptions
from evolvarium.core.task import Task
from evolvarium.harness.methods.evolutionary import EncodedMethod


class Ahhs(EncodedMethod, RuleOptions):
    """Hormone controllers, evolved as rules."""

    name = "ahhs"

    def decoder(self, task: Task) -> RuleEncoding:
        return RuleEncoding(task.body, self)
