"""The phenotype without tables: every rule is worked out in every step."""

from dataclasses import dataclass

import numpy as np

from evolvarium.controllers.hormones import rules as genes
from evolvarium.controllers.hormones.dynamics import Memory, begin, end, first_place, update
from evolvarium.controllers.hormones.rules import neighbours, share, trigger, weights
from evolvarium.controllers.hormones.system import HormoneSystem, hormone_fields
from evolvarium.controllers.scaling import actuate, squashed, within_bounds
from evolvarium.core.arrays import Array, Record, Records
from evolvarium.kernels.jit import kernel
from evolvarium.kernels.policy import PolicyKernel
from evolvarium.kernels.simd import each_lane


@kernel
def act(parameters: Records, memory: Memory, agents: Records) -> None:
    block, cells = memory.block[0], memory.cells
    sides = len(cells) // len(agents)
    for index in range(len(agents)):
        own_cells = cells[index * sides : (index + 1) * sides]
        for lane in range(len(block.lanes)):
            if block.playing[lane]:
                sum_doses(parameters[block.policy[lane]], memory, own_cells, agents[index], lane)
    update(memory, sides, block.chained)
    for index in range(len(agents)):
        own_cells = cells[index * sides : (index + 1) * sides]
        for lane in range(len(block.lanes)):
            if block.playing[lane]:
                sum_drives(parameters[block.policy[lane]], memory, own_cells, agents[index], lane)
        each_lane(actuate, block, agents[index])


@kernel
def response(rule: Array, x: float, factor: float) -> float:
    """The part that equations 4, 6, 7 and 8 share."""
    window = trigger(x, rule[genes.CENTRE], rule[genes.WIDTH])
    return window * (factor * x * rule[genes.DEPENDENT_DOSE] + rule[genes.FIXED_DOSE])


@kernel
def sum_doses(own: Record, memory: Memory, cells: Records, agent: Record, lane: int) -> None:
    block, first = memory.block[0], first_place(memory, lane)
    for side in range(len(cells)):
        for hormone in range(len(own.decay)):
            cells[side].next_level[first + hormone] = 0
    for index in range(len(own.rules)):
        rule = own.rules[index]
        _, sensing, linear, nonlinear = weights(rule)
        for target in neighbours(rule[genes.TARGET]):
            part = share(rule[genes.TARGET], target)
            for sensor in neighbours(rule[genes.SENSOR]):
                seen, scale = agent.observation[sensor, lane], block.scale[sensor]
                seen = within_bounds(seen, block.low[sensor], scale) if scale else squashed(seen)
                dose = sensing * response(rule, seen, own.sensor_scale)
                cell = cells[own.sensor_side[sensor]]
                cell.next_level[first + target] += part * share(rule[genes.SENSOR], sensor) * dose
            for source in neighbours(rule[genes.SOURCE]):
                for side in range(len(cells)):
                    cell = cells[side]
                    level = cell.level[first + source]
                    dose = linear * response(rule, level, 1.0)
                    dose += nonlinear * response(rule, level, cell.level[first + target])
                    cell.next_level[first + target] += (
                        part * share(rule[genes.SOURCE], source) * dose
                    )


@kernel
def sum_drives(own: Record, memory: Memory, cells: Records, agent: Record, lane: int) -> None:
    block, first = memory.block[0], first_place(memory, lane)
    for actuator in range(len(agent.action)):
        agent.action[actuator, lane] = 0
    for index in range(len(own.rules)):
        rule = own.rules[index]
        acting = weights(rule)[0] * own.actuator_scale
        for source in neighbours(rule[genes.SOURCE]):
            for actuator in neighbours(rule[genes.ACTUATOR]):
                level = cells[block.actuator_side[actuator]].level[first + source]
                part = share(rule[genes.SOURCE], source) * share(rule[genes.ACTUATOR], actuator)
                agent.action[actuator, lane] += part * acting * response(rule, level, 1.0)


@dataclass(frozen=True)
class DirectSum(HormoneSystem):
    kernel = PolicyKernel(begin, act, end)

    def holding(self, rules: Array, sensor_scale: float, actuator_scale: float) -> Records:
        fields = [
            ("rules", np.float64, rules.shape[1:]),
            ("sensor_scale", np.float64, ()),
            ("actuator_scale", np.float64, ()),
            ("sensor_side", np.uint32, (len(self.body.sensors),)),
            *hormone_fields(self.hormones),
        ]
        parameters = np.zeros(len(rules), np.dtype(fields, align=True))
        parameters["rules"] = rules
        parameters["sensor_scale"], parameters["actuator_scale"] = sensor_scale, actuator_scale
        parameters["sensor_side"] = [sensor.side or 0 for sensor in self.body.sensors]
        return parameters
