"""What the dense and the convolutional steerable models share: their set of transformations."""

from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..machines.base import Machine
from ..machines.sharing import Sharing, rotation_sharing
from ..validation import as_numbers, require_choice, require_count, require_finite
from .base import BoltzmannMachine
from .pooling import POOLINGS


@dataclass(repr=False, eq=False)
class Steerable(BoltzmannMachine):
    """A model whose hidden units each choose one of K transformations of their filter.

    Parameters
    ----------
    n_rotations : int or "auto"
        K. "auto" is 16, or as many as the `transformations` or the oriented input have.
    interpolation : {"bilinear", "harmonic"}
        How filters are turned; see `rotation_matrix`. With K of 1, 2 or 4 there is no need.
    transformations : list of (D, D) matrices, optional
        To use in place of rotations, such as `transforms.reflections` or `transforms.scales`.
    pooling : str
        How `transform` sums up a unit's K states; see `POOLINGS`.
    """

    n_rotations: int | str = "auto"
    _: KW_ONLY
    interpolation: str = "bilinear"
    transformations: Any = None
    pooling: str = "probability"

    @property
    def _interpolation(self) -> str:
        return self.interpolation

    def _check_settings(self) -> None:
        super()._check_settings()
        if self.n_rotations != "auto":
            require_count("n_rotations", self.n_rotations)
        require_choice("interpolation", self._interpolation, ("bilinear", "harmonic"))
        require_choice("pooling", self.pooling, POOLINGS)

    def _adopt_transformations(self, size: int) -> None:
        """Settle K, and keep a copy of the user's matrices, for filters of side `size`."""
        self.n_rotations_ = 16 if self.n_rotations == "auto" else int(self.n_rotations)
        self.transformations_ = None
        if self.transformations is None:
            return
        matrices = [as_numbers(matrix) for matrix in self.transformations]
        if not matrices or any(matrix.shape != (size**2, size**2) for matrix in matrices):
            raise ValueError(
                f"Filters of {size}×{size} pixels need transformations of shape ({size**2}, "
                f"{size**2}), but got {sorted({matrix.shape for matrix in matrices}) or 'none'}."
            )
        if self.n_rotations not in ("auto", len(matrices)):
            raise ValueError(
                f"Got {len(matrices)} transformations but n_rotations={self.n_rotations}. "
                "Leave n_rotations out."
            )
        self.n_rotations_, self.transformations_ = len(matrices), np.stack(matrices)
        if require_finite(self.transformations_) == (0, 0):
            raise ValueError("The transformations are all zero, so no filter would reach a pixel.")

    @cached_property
    def _sharing(self) -> Sharing:
        if self.transformations_ is not None:
            return Sharing(list(self.transformations_))
        return rotation_sharing(self.filter_shape_[-1], self.n_rotations_, self._interpolation)

    def _trim(self, filters: np.ndarray) -> np.ndarray:
        """(units, D) filters, less what no rotation shows: corners, and too fine a detail."""
        filters = np.asarray(filters, np.float32)
        if self.transformations_ is not None:
            return filters
        return self._sharing.upright.views(filters.T)[:, 0].T

    def _features(self, machine: Machine, v: np.ndarray) -> np.ndarray:
        require_choice("pooling", self.pooling, POOLINGS)
        return POOLINGS[self.pooling](machine, v)
