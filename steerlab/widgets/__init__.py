"""Interactive explorers for the lessons, one a file, and the parts that they are made of."""

from .digit import DigitExplorer
from .dominant import DominantExplorer
from .explorer import Explorer
from .gibbs import GibbsExplorer
from .photograph import PhotographExplorer
from .posterior import PosteriorExplorer
from .rotation import RotationExplorer
from .training import TrainingExplorer
from .upload import UploadExplorer

__all__ = [
    "DigitExplorer",
    "DominantExplorer",
    "Explorer",
    "GibbsExplorer",
    "PhotographExplorer",
    "PosteriorExplorer",
    "RotationExplorer",
    "TrainingExplorer",
    "UploadExplorer",
]
