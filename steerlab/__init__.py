"""Boltzmann machines that understand rotation."""

import importlib
from types import ModuleType

from .models import ERIRBM, RBM, TIRBM, ConvSteerRBM, DominantRBM, OrientedRBM, SteerDBN, SteerRBM
from .orientation import dominant_orientation, orientation_histogram
from .storage import Checkpoint, load
from .training import DivergenceError
from .transforms import rotation_matrix

__version__ = "0.1.0"
__all__ = [
    "ERIRBM",
    "RBM",
    "TIRBM",
    "Checkpoint",
    "ConvSteerRBM",
    "DivergenceError",
    "DominantRBM",
    "OrientedRBM",
    "SteerDBN",
    "SteerRBM",
    "dominant_orientation",
    "load",
    "orientation_histogram",
    "rotation_matrix",
]

_LOADED_ON_USE = ("analysis", "course", "datasets", "experiments", "plot", "widgets")


def __getattr__(name: str) -> ModuleType:
    """Import the subpackages that need matplotlib, Jupyter or scikit-image on first use."""
    if name in _LOADED_ON_USE:
        return importlib.import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
