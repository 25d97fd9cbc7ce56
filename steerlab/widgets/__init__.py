"""Interactive explorers for the lessons, one a file, and the parts that they are made of."""

from .explorer import Explorer
from .rotation import RotationExplorer
from .upload import UploadExplorer

__all__ = [
    "Explorer",
    "RotationExplorer",
    "UploadExplorer",
]
