"""How long a run may go on."""

from typing import Self

from pydantic import Field

from evolvarium.core.options import Options, Whole

MOST_GENERATIONS = 1_000_000
LIMITS = ("generations", "evaluations", "steps")


class Budget(Options):
    """A run ends with the generation in which it reaches any limit that is set, or its target."""

    generations: Whole | None = Field(None, ge=1, le=MOST_GENERATIONS)
    evaluations: Whole | None = Field(None, ge=1, le=10**10)
    steps: Whole | None = Field(None, ge=1, le=10**14)
    target: float | None = None

    def or_limits_of(self, default: "Budget") -> Self:
        if self.generations or self.evaluations or self.steps:
            return self
        return self.replace(**default.model_dump(include=set(LIMITS)))

    def share_used(self, generations: int, evaluations: int, steps: int) -> float:
        limits = (self.generations or MOST_GENERATIONS, self.evaluations, self.steps)
        pairs = zip((generations, evaluations, steps), limits, strict=True)
        return min(max(used / limit for used, limit in pairs if limit), 1.0)
