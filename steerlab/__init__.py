"""Boltzmann machines that understand rotation."""

import importlib
from types import ModuleType

from .transforms import rotation_matrix

__version__ = "0.1.0"
__all__ = ["rotation_matrix"]

_LOADED_ON_USE = ("analysis", "course", "datasets", "experiments", "plot", "widgets")


def __getattr__(name: str) -> ModuleType:
    """Import the subpackages that need matplotlib, Jupyter or scikit-image on first use."""
    if name in _LOADED_ON_USE:
        return importlib.import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
