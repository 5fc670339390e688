"""How long a run may go on."""

from typing import Self

from pydantic import Field

from evolvarium.core.options import Options, Whole

MOST_GENERATIONS = 1_000_000
LIMITS = ("generations", "evaluations", "steps")


class Budget(Options):
    """How long a run may go on, as in `Budget(generations=50)`.

    A run ends with the generation in which it reaches any of these that is set.

    Attributes:
        generations: calls of its trainer.
        evaluations: policies scored.
        steps: world steps, each of which moves all agents.
        target: a score that is good enough.

    Raises:
        InputError: a limit is no whole number from 1 up, or is too large.
    """

    generations: Whole | None = Field(None, ge=1, le=MOST_GENERATIONS)
    evaluations: Whole | None = Field(None, ge=1, le=10**10)
    steps: Whole | None = Field(None, ge=1, le=10**14)
    target: float | None = None

    def or_limits_of(self, default: "Budget") -> Self:
        if self.generations or self.evaluations or self.steps:
            return self
        return self.replace(**default.model_dump(include=set(LIMITS)))

    def share_used(self, generations: int, evaluations: int, steps: int) -> float:
        """Return the share, 0 to 1, that so many `generations`, `evaluations` and `steps` use."""
        limits = (self.generations or MOST_GENERATIONS, self.evaluations, self.steps)
        pairs = zip((generations, evaluations, steps), limits, strict=True)
        return min(max(used / limit for used, limit in pairs if limit), 1.0)
