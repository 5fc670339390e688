"""Rollouts on an NVIDIA GPU, from the same kernels as on the CPU."""

import warnings

from evolvarium.core.errors import InputError, unknown
from evolvarium.core.extras import require_extra
from evolvarium.simulation.rollout import Simulator

DEVICES = ("cpu", "cuda")


def open_simulator(device: str, workers: int | None) -> Simulator:
    if not wants_gpu(device):
        return Simulator(workers)
    from evolvarium.simulation.gpu.simulator import GpuSimulator

    return GpuSimulator(workers)


def wants_gpu(device: str) -> bool:
    """Raises InputError, saying what is missing, if the device cannot be used."""
    if device not in DEVICES:
        raise InputError(unknown("device", device, DEVICES))
    if device == "cpu":
        return False
    require_extra("cuda")
    with warnings.catch_warnings(action="ignore"):
        from numba import cuda

        if not cuda.is_available():
            raise InputError("The cuda device needs an NVIDIA GPU and its driver, and found none.")
    return True
