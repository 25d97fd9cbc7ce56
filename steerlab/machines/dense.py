"""Machines in which every hidden unit sees the whole image, held as a flat row."""

import numpy as np

from .._kernels.dense import sum_chosen_views
from .._kernels.products import matmul
from .._kernels.units import OFF, activate
from .base import Hidden, Machine, Phase, kernel_key
from .sharing import Sharing
from .visible import Visible


class DenseMachine(Machine):
    """Kivinen and Williams, eq. 2. `hidden_bias` is (units,), or (units, K) for one a state."""

    def __init__(
        self, components: np.ndarray, hidden_bias: np.ndarray, visible: Visible,
        sharing: Sharing, off_weight: int,
    ) -> None:  # fmt: skip
        self.components, self.hidden_bias, self.visible = components, hidden_bias, visible
        self.sharing, self.off_weight = sharing, off_weight
        self.views = sharing.views(components.T)  # (pixels, K, units)

    def drive(self, v: np.ndarray) -> np.ndarray:
        n_pixels, n_states, n_units = self.views.shape
        drive = matmul(self.scaled(v), self.views.reshape(n_pixels, -1))
        drive = np.ascontiguousarray(drive).reshape(len(v), n_states, n_units)
        drive += self.hidden_bias.T
        return drive.swapaxes(1, 2)

    def infer(
        self, v: np.ndarray, rng: np.random.Generator | None = None, posterior: bool = False
    ) -> Hidden:
        drive = self.drive(v)
        on, outcome = activate(drive.swapaxes(1, 2), self.off_weight, kernel_key(rng))
        return Hidden(on, outcome, posterior=drive)

    def field(self, state: np.ndarray) -> np.ndarray:
        if self.sharing.n_states > 1:
            return sum_chosen_views(self.views, state)
        h = np.not_equal(state.T, OFF, out=np.empty(state.T.shape, np.float32))
        return np.ascontiguousarray(matmul(self.views[:, 0], h).T)

    def _statistics(self, phases: tuple[Phase, ...]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        v, h = stack_phases(phases)
        by_view = matmul(v.T, h.reshape(len(h), -1)).reshape(self.views.shape)
        hidden = h.sum(axis=0).T if self.hidden_bias.ndim == 2 else h.sum(axis=0).sum(axis=0)
        visible = sum(phase.weight * phase.v.sum(axis=0) for phase in phases)
        return self.sharing.pull_back(by_view).T, hidden, np.asarray(visible)


def stack_phases(phases: tuple[Phase, ...]) -> tuple[np.ndarray, np.ndarray]:
    """All the phases' v, and their weighted posteriors as (n, K, units): one product serves all."""
    v = np.concatenate([phase.v for phase in phases])
    posteriors = [np.swapaxes(np.asarray(phase.hidden.posterior), 1, 2) for phase in phases]
    h, start = np.empty((len(v), *posteriors[0].shape[1:]), np.float32), 0
    for phase, posterior in zip(phases, posteriors, strict=True):
        factor = phase.weight * phase.emphasis
        factor = factor[:, None] if isinstance(factor, np.ndarray) else factor
        np.multiply(posterior, factor, out=h[start : (start := start + len(posterior))])
    return v, h
