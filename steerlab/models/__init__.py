"""The models, as scikit-learn estimators."""

from .convolutional import ConvSteerRBM
from .dbn import SteerDBN
from .dense import RBM, TIRBM, SteerRBM
from .dominant import ERIRBM, DominantRBM, OrientedRBM

__all__ = [
    "ERIRBM",
    "RBM",
    "TIRBM",
    "ConvSteerRBM",
    "DominantRBM",
    "OrientedRBM",
    "SteerDBN",
    "SteerRBM",
]
