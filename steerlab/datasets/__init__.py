"""Data to learn from: drawn shapes, photographs, digits and your own files."""

from .natural import HELD_OUT_PHOTOGRAPHS, PHOTOGRAPHS, photograph, photographs
from .preprocessing import crops, rotate, whiten
from .synthetic import SHAPES, RotatedImages, draw_shape, fibres, grating, rotated_shapes

__all__ = [
    "HELD_OUT_PHOTOGRAPHS",
    "PHOTOGRAPHS",
    "SHAPES",
    "RotatedImages",
    "crops",
    "draw_shape",
    "fibres",
    "grating",
    "photograph",
    "photographs",
    "rotate",
    "rotated_shapes",
    "whiten",
]
