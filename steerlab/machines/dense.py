"""Machines in which every hidden unit sees the whole image, held as a flat row."""

from functools import cached_property
from typing import Any

import numpy as np

from .._kernels.compiling import plain
from .._kernels.dense import sum_chosen_views
from .._kernels.products import matmul
from .._kernels.sectors import reordered, reordered_sum
from .._kernels.statistics import add_phase
from .._kernels.units import activate
from .base import Hidden, Machine, Phase, kernel_key
from .sharing import Sharing
from .visible import Visible

MANY_VIEWS = 256  # in a sector
_NO_EMPHASIS = np.empty((0, 0), np.float32)


class DenseMachine(Machine):
    """Kivinen and Williams, eq. 2. `hidden_bias` is (units,), or (units, K) for one a state.

    It can turn the images through half and quarter turns, in place of the filters. That pays for a
    machine that is used `briefly`, and for one with many views.
    """

    def __init__(
        self, components: np.ndarray, hidden_bias: np.ndarray, visible: Visible,
        sharing: Sharing, off_weight: int, briefly: bool = False,
    ) -> None:  # fmt: skip
        self.components, self.hidden_bias, self.visible = components, hidden_bias, visible
        self.sharing, self.off_weight = sharing, off_weight
        turning = briefly or len(components) * sharing.sector.n_states >= MANY_VIEWS
        self._part, self._orders = (sharing.sector, sharing.orders) if turning else (sharing, None)
        self._sector = self._part.views(components.T)  # (pixels, K / Q, units)
        self._bias = np.empty((sharing.n_states, len(components)), np.float32)
        self._bias[:] = hidden_bias.T

    @cached_property
    def views(self) -> np.ndarray:  # type: ignore[override]
        return self._sector if self._orders is None else self.sharing.views(self.components.T)

    def drive(self, v: np.ndarray) -> np.ndarray:
        views = self._sector.reshape(len(self._sector), -1)
        bias = self._bias.reshape(-1, views.shape[1])
        drive = matmul(self._turned_back(self.scaled(v)), views, bias)
        return drive.reshape(len(v), *self._bias.shape).swapaxes(1, 2)

    def infer(
        self, v: np.ndarray, rng: np.random.Generator | None = None, posterior: bool = False
    ) -> Hidden:
        drive = self.drive(v)
        on, outcome = activate(drive.swapaxes(1, 2), self.off_weight, kernel_key(rng))
        return Hidden(on, outcome, posterior=drive)

    def field(self, state: np.ndarray) -> np.ndarray:
        if (orders := self._orders) is None:
            return sum_chosen_views(self._sector, state)
        return reordered_sum(sum_chosen_views(self._sector, state, len(orders)), orders)

    def _statistics(self, phases: tuple[Phase, ...]) -> tuple[Any, np.ndarray, np.ndarray]:
        v, h, visible, hidden = stack_phases(phases)
        v = self._turned_back(v)
        pairs = self._part.pull_back_pairs(v, h.reshape(len(v), -1))
        return pairs, hidden.T if self.hidden_bias.ndim == 2 else hidden.sum(axis=0), visible

    def _turned_back(self, v: np.ndarray) -> np.ndarray:
        """Q rows an image, one from each sector."""
        return v if self._orders is None else reordered(v, self._orders)


def stack_phases(phases: tuple[Phase, ...]) -> tuple[np.ndarray, ...]:
    """All the phases' v and weighted posteriors h, a row a sample, so that one product serves all.

    Also the weighted sum of v, and the (K, units) sum of h.
    """
    n, pixels = sum(len(phase.v) for phase in phases), phases[0].v.shape[1]
    _, units, n_states = np.asarray(phases[0].hidden.posterior).shape
    stacks = np.empty((n, pixels), np.float32), np.empty((n, n_states * units), np.float32)
    sums, first = (np.zeros(pixels, np.float32), np.zeros((n_states, units), np.float32)), 0
    for v, hidden, weight, emphasis in phases:
        posterior = plain(np.swapaxes(np.asarray(hidden.posterior), 1, 2))
        if not isinstance(emphasis, np.ndarray):
            weight, emphasis = weight * emphasis, _NO_EMPHASIS
        add_phase(plain(v), posterior, plain(emphasis), float(weight), first, *stacks, *sums)
        first += len(v)
    return *stacks, *sums
