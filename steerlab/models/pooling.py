"""Features that stay the same when the image turns, from the K states of each unit."""

from collections.abc import Callable

import numpy as np

from ..machines.base import Machine


def probability(machine: Machine, v: np.ndarray) -> np.ndarray:
    """p(h = 1 | v), averaged over places in a convolutional model."""
    on = machine.infer(v).on
    return on.mean(axis=(2, 3)) if on.ndim > 2 else on


def drive(machine: Machine, v: np.ndarray) -> np.ndarray:
    """The greatest drive, over states and places. Unlike a probability, it does not saturate."""
    drives = machine.drive(v)
    return drives.max(axis=tuple(range(2, drives.ndim)))


POOLINGS: dict[str, Callable[[Machine, np.ndarray], np.ndarray]] = {
    "probability": probability,
    "drive": drive,
}
