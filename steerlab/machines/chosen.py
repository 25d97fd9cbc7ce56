"""A machine with S weight matrices, of which each image uses the one that it was assigned."""

from functools import lru_cache
from math import gcd
from typing import Any

import numpy as np
from scipy import sparse

from .._kernels.dense import sum_chosen_views
from .._kernels.products import matmul
from .._kernels.sparse import SparseRows, compress
from .._kernels.turned import TurnedPairs
from .._kernels.units import OFF, activate
from ..transforms import sparse_rotation
from .base import Hidden, Machine, Phase, kernel_key
from .dense import stack_phases
from .sharing import Sharing, sparse_rows
from .visible import Visible


@lru_cache(maxsize=4)
def cropped_turns(size: int, n_rotations: int) -> Sharing:
    """The S rotations of a whole square, which lose the corners that leave it."""
    angles = np.arange(n_rotations) * 360 / n_rotations
    return Sharing([sparse_rotation(size, angle, boundary="crop") for angle in angles])


class ChosenMachine(Machine):
    """Giuffrida and Tsaftaris, eqs. 1 to 3: a plain RBM for each sample, picked by `orientation`.

    `components` is (units, S, pixels) and `hidden_bias` (units, S). `orientation` has one index
    for each sample, or one for all. With `turns`, gradients are shared as in their eqs. 4 and 5.
    """

    off_weight = 1

    def __init__(
        self, components: np.ndarray, hidden_bias: np.ndarray, visible: Visible,
        orientation: np.ndarray, turns: Sharing | None = None,
    ) -> None:  # fmt: skip
        self.components, self.hidden_bias, self.visible = components, hidden_bias, visible
        self.orientation, self.turns = orientation, turns
        self.views = np.ascontiguousarray(components.T)  # (pixels, S, units)

    def drive(self, v: np.ndarray) -> np.ndarray:
        _, n_matrices, n_units = self.views.shape
        s = self._orientations(v)
        rows = compress(self.scaled(v))
        # Pixel p of a sample with orientation s meets row p·S + s of the weights.
        index = rows.indices.reshape(v.shape)
        index *= n_matrices
        index += s[:, None].astype(np.int32)
        return (rows @ self.views.reshape(-1, n_units) + self.hidden_bias.T[s])[:, :, None]

    def infer(
        self, v: np.ndarray, rng: np.random.Generator | None = None, posterior: bool = False
    ) -> Hidden:
        drive = self.drive(v)
        on, outcome = activate(drive.reshape(len(v), 1, -1), self.off_weight, kernel_key(rng))
        return Hidden(on, outcome, posterior=drive)

    def field(self, state: np.ndarray) -> np.ndarray:
        s = self._orientations(state)[:, None].astype(np.float32)
        return sum_chosen_views(self.views, np.where(state == OFF, np.float32(OFF), s))

    def _statistics(self, phases: tuple[Phase, ...]) -> tuple[Any, np.ndarray, np.ndarray]:
        n_pixels, n_matrices, _ = self.views.shape
        v, h, visible, _ = stack_phases(phases)
        s = np.concatenate([self._orientations(phase.v) for phase in phases])
        matrices = np.arange(n_matrices)
        steps = (matrices[:, None] - matrices) % n_matrices
        own = (matrices[:, None] == s).astype(np.float32)
        if self.turns is None:
            pairs = TurnedPairs(_no_turn(n_pixels), (steps == 0) - 1, s, v, h)
        else:  # turning each image by φt − φs turns the gradient that it contributes
            first_half = steps[: n_matrices // gcd(n_matrices, 2)]
            pairs = TurnedPairs(self.turns.forward, first_half, s, v, h)
        if self.visible.bias.ndim > 1:  # each matrix has a visible bias of its own
            weight = np.concatenate([np.full(len(phase.v), phase.weight) for phase in phases])
            visible = matmul(own * weight, v)
        return pairs, matmul(own, h).T, visible

    def _orientations(self, samples: np.ndarray) -> np.ndarray:
        if len(self.orientation) == len(samples):
            return self.orientation
        if len(self.orientation) != 1:
            raise ValueError(
                f"Got {len(samples)} samples for {len(self.orientation)} orientations."
            )
        return np.repeat(self.orientation, len(samples))


@lru_cache(maxsize=4)
def _no_turn(n_pixels: int) -> SparseRows:
    return sparse_rows(sparse.eye_array(n_pixels, format="csr"))
