"""A linear controller with a few bits of memory, which events in the sensors flip."""

from typing import Any

from pydantic import Field

from evolvarium import Body, Controller, Gauge, Genes, Task, maths
from evolvarium.controllers.scaling import body_constants, scaled_sensors
from evolvarium.core.options import Whole


class Toggles(Controller):
    """Linear laws whose signs are flipped by evolved events, and so remember them."""

    name = "toggles"
    tunable = {"toggles": (1, 8), "max_weight": (0.5, 50.0)}  # noqa: RUF012

    toggles: Whole = Field(2, ge=1, le=64)
    max_weight: float = Field(5.0, gt=0, le=1000)

    def genes(self, body: Body) -> dict[str, Genes]:
        law, reach = (len(body.actuators), len(body.sensors)), self.max_weight
        return {
            "trigger": Genes((self.toggles, len(body.sensors)), -1, 1),
            "threshold": Genes(self.toggles, 0, 1),
            "base": Genes(law, -reach, reach),
            "bias": Genes(len(body.actuators), -1, 1),
            "laws": Genes((self.toggles, *law), -reach, reach),
        }

    def memory(self, body: Body) -> dict[str, Any]:
        return {"sign": self.toggles, "was_triggered": (bool, self.toggles)}

    def constants(self, task: Task) -> dict[str, Any]:
        return body_constants(task.body)

    def start(self, genes: Any, memory: Any, agent: Any) -> None:
        memory.sign = 1

    def act(self: Any, genes: Any, memory: Any, agent: Any) -> None:
        seen = scaled_sensors(self, agent)
        for toggle, trigger in enumerate(genes.trigger):
            is_triggered = maths.dot(trigger, seen) > genes.threshold[toggle]
            if is_triggered and not memory.was_triggered[toggle]:
                memory.sign[toggle] = -memory.sign[toggle]
            memory.was_triggered[toggle] = is_triggered
        for k, rest in enumerate(self.rest):
            drive = genes.bias[k] + maths.dot(genes.base[k], seen)
            for toggle, sign in enumerate(memory.sign):
                drive += sign * maths.dot(genes.laws[toggle, k], seen)
            agent.action[k] = rest + drive * (1 - rest)

    def gauges(self, memory: Any) -> dict[str, Gauge]:
        labels = [f"toggle {toggle}" for toggle in range(self.toggles)]
        return {"signs": Gauge(memory.sign, labels, -1.0, 1.0)}

    def ablations(self) -> dict[str, dict[str, float]]:
        return {"flipping": {"trigger": 0}}
