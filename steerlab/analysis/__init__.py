"""Measures of models and images. Each result prints with its unit and has a plot in `sl.plot`."""

from .activity import UnitActivity, unit_activity
from .copies import RotatedCopies, rotated_copies
from .rose import OrientationRose, orientation_rose
from .tuning import Tuning, tuning_curves

__all__ = [
    "OrientationRose",
    "RotatedCopies",
    "Tuning",
    "UnitActivity",
    "orientation_rose",
    "rotated_copies",
    "tuning_curves",
    "unit_activity",
]
