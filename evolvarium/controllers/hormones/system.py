"""How a body becomes a row of compartments."""

from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from pydantic import Field

from evolvarium.controllers.hormones.dynamics import Memory
from evolvarium.controllers.scaling import rest_values, sensor_scales
from evolvarium.core.arrays import Array, Records
from evolvarium.core.body import Body
from evolvarium.core.offers import Analyses
from evolvarium.core.options import Options, Share, Whole
from evolvarium.core.policy import Gauge, Policy
from evolvarium.kernels.lanes import allocate, allocate_block, layout
from evolvarium.kernels.policy import Architecture, KernelPolicy
from evolvarium.kernels.vector_code import FEWEST_LANES

HORMONE_GENES = ("production", "decay", "diffusion")  # alpha, mu and D of equation 1
SECTIONS = {
    "The whole controller": "diagram",
    "Summed mappings": "mappings",
    "The mapping over generations": "generations",
    "Bifurcation diagram": "bifurcation",
    "Vector field": "vector_field",
}


class HormoneOptions(Options):
    hormones: Whole = Field(1, ge=1, le=32)
    max_production: Share = 1.0
    max_decay: Share = 1.0
    max_diffusion: Share = 1.0

    @property
    def hormone_limits(self) -> Array:
        """The upper bounds of a genome's first genes; their lower bounds are 0."""
        return np.tile([self.max_production, self.max_decay, self.max_diffusion], self.hormones)


class Wiring(NamedTuple):
    """Each side has as many slots as the fuller one has sensors; spare slots have no effect."""

    sensor_in_slot: Array  # [side, slot]
    place_of_sensor: Array  # [sensor]: its side and slot
    actuator_side: Array


@cache
def wiring(body: Body) -> Wiring:
    sides = [sensor.side or 0 for sensor in body.sensors]
    places = np.array([(side, sides[:index].count(side)) for index, side in enumerate(sides)])
    sensor_in_slot = np.zeros((1 + body.has_sides, places[:, 1].max() + 1), np.uint32)
    sensor_in_slot[tuple(places.T)] = range(len(sides))
    return Wiring(sensor_in_slot, places, np.array([part.side or 0 for part in body.actuators]))


def places_for(hormones: int) -> int:
    """Several hormones fill a vector: 4, 8, 16 or 32. Spare places have no effect."""
    return max(1 << (hormones - 1).bit_length(), FEWEST_LANES) if hormones > 1 else 1


def hormone_fields(hormones: int) -> list[tuple[str, type, tuple[int]]]:
    return [(gene, np.float32, (hormones,)) for gene in HORMONE_GENES]


def with_genes(parameters: Records, hormones: Array) -> Records:
    """Fill in the fields above from hormones [genome, hormone, gene]."""
    for index, gene in enumerate(HORMONE_GENES):
        parameters[gene] = hormones[..., index]
    return parameters


@dataclass(frozen=True)
class HormoneSystem(Architecture):
    hormones: int = 1
    noise: float = 0.0  # the half width of the uniform noise on every concentration

    def allocate(self, parameters: Records, n_agents: int, lanes: int) -> Memory:
        templates = _blank_memory(self, n_agents, lanes)
        memory = Memory(*(allocate(part.dtype, len(part)) for part in templates))
        for part, template in zip(memory, templates, strict=True):
            part[...] = template
        return memory

    def inspect(self, parameters: Records, memory: Memory) -> dict[str, Gauge]:
        sides = ("left", "right") if self.body.has_sides else ("",)
        labels = [f"H{index} {side}".strip() for side in sides for index in range(self.hormones)]
        levels = memory.cells["level"][:, : self.hormones].reshape(-1, len(labels)).copy()
        return {"hormones": Gauge(levels, labels, 0.0, 1.0)}

    def analyses(self) -> Analyses:
        return {
            title: f"evolvarium.analysis.own_sections:{name}" for title, name in SECTIONS.items()
        }

    def ablations(self, parameters: Records) -> dict[str, Policy]:
        still = parameters.copy()
        still["diffusion"] = 0
        return {"diffusion": KernelPolicy(self, still)}


@cache
def _blank_memory(system: HormoneSystem, n_agents: int, lanes: int) -> Memory:
    body, wires = system.body, wiring(system.body)
    sides, slots = wires.sensor_in_slot.shape
    low, scale = sensor_scales(body)
    constants: dict[str, Any] = {
        "low": low,
        "scale": scale,
        "rest": rest_values(body),
        "actuator_side": wires.actuator_side,
        "chained": body.has_neighbours,
    }
    places = places_for(system.hormones)
    stream = dict.fromkeys(("first_key", "second_key", "draws"), np.uint32)
    noise = {"noise": np.float32(system.noise), "hormones": np.uint32(system.hormones)}
    compartment = {"level": np.float32, "next_level": np.float32, "level_entry": np.uint32}
    sensor_entries = {"sensor_entry": (np.uint32, (slots, lanes))}
    return Memory(
        allocate_block(lanes, {"policy": np.uint32, "playing": np.uint32}, constants),
        allocate_block(lanes * places, stream | dict.fromkeys(HORMONE_GENES, np.float32), noise),
        allocate(layout(lanes * places, compartment, sensor_entries), n_agents * sides),
        allocate(layout(places, {"dose": np.float32}), 1),
        allocate(layout(2 * places, {"factor": np.float32, "term": np.float32}), 1),
    )
