"""Measures of models and images. Each result prints with its unit and has a plot in `sl.plot`."""

from .activity import UnitActivity, unit_activity
from .copies import RotatedCopies, rotated_copies
from .detection import DetectionScore, Match, detection_score, detections, match_pattern
from .rose import OrientationRose, orientation_rose
from .tuning import Tuning, tuning_curves

__all__ = [
    "DetectionScore",
    "Match",
    "OrientationRose",
    "RotatedCopies",
    "Tuning",
    "UnitActivity",
    "detection_score",
    "detections",
    "match_pattern",
    "orientation_rose",
    "rotated_copies",
    "tuning_curves",
    "unit_activity",
]
