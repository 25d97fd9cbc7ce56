"""What every Boltzmann machine here has in common."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from .._kernels.compiling import draw_key
from .._kernels.units import NO_SAMPLE, OFF
from .visible import Visible, total


class Hidden(NamedTuple):
    """The hidden layer given v. "Units" are (n, units), or (n, planes, rows, cols)."""

    on: np.ndarray  # p(h = 1 | v), by unit
    outcome: np.ndarray  # by unit: a sampled state, or log(off weight + Σ exp(drive)) with no rng
    posterior: np.ndarray | None  # p(h = 1, r = k | v), with k as axis 2


class Phase(NamedTuple):
    """One term of a gradient: some visible samples, and the hidden layer given them."""

    v: np.ndarray
    hidden: Hidden
    weight: float  # of each sample: 1/n for data, −1/n for the model's own samples
    emphasis: np.ndarray | float = 1.0  # a further factor by unit, for the sparsity penalty


def kernel_key(rng: np.random.Generator | None) -> int:
    return NO_SAMPLE if rng is None else draw_key(rng)


class Machine(ABC):
    """E(v, h, r) = visible energy − Σⱼ hⱼ · driveⱼ(rⱼ), where drive = b + ⟨v, view⟩/σ.

    A hidden unit's *state* is OFF or the index k of its transformation.
    """

    visible: Visible
    components: np.ndarray
    views: np.ndarray  # (pixels, K, units)
    off_weight: int  # how many values r can take while h = 0

    @abstractmethod
    def drive(self, v: np.ndarray) -> np.ndarray:
        """The drive of each unit in each state, with k as axis 2."""

    @abstractmethod
    def infer(
        self, v: np.ndarray, rng: np.random.Generator | None = None, posterior: bool = False
    ) -> Hidden:
        """p(h, r | v) (Kivinen and Williams, eqs. 6 and 7), with a sample if given `rng`.

        A machine may leave the full posterior out unless asked for it.
        """

    @abstractmethod
    def field(self, state: np.ndarray) -> np.ndarray:
        """The sum of the chosen views of the units that are on, shaped like v."""

    @abstractmethod
    def _statistics(self, phases: tuple[Phase, ...]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Weighted sums of v·h turned back to the canonical view, of h, and of v."""

    def scaled(self, v: np.ndarray) -> np.ndarray:
        """v/σ."""
        return v if self.visible.sigma == 1 else v / self.visible.sigma

    def energy(self, v: np.ndarray, state: np.ndarray) -> np.ndarray:
        index = np.maximum(state, 0).astype(np.intp)[:, :, None]
        chosen = np.take_along_axis(self.drive(v), index, axis=2)[:, :, 0]
        return self.visible.energy(v) - total(chosen * (state != OFF))

    def free_energy(self, v: np.ndarray) -> np.ndarray:
        """−log Σ exp(−E) over every h and r. It factorises over the units."""
        return self.visible.energy(v) - total(self.infer(v).outcome)

    def gradient(self, *phases: Phase, sigma: bool = False) -> dict[str, np.ndarray]:
        """Σ weight · (−∂F/∂θ) over the phases, for each parameter θ by its attribute's name.

        A product may be left to be worked out when `np.asarray` asks for it.
        """
        s = self.visible.sigma
        pairs, hidden, visible = self._statistics(phases)
        gradient = {
            "components_": pairs if s == 1 else np.divide(pairs, s),
            "intercept_hidden_": hidden,
            "intercept_visible_": visible if s == 1 else visible / s**2,
        }
        if sigma:
            energy = sum(phase.weight * self.visible.energy(phase.v).sum() for phase in phases)
            coupling = np.sum(self.components * gradient["components_"], dtype=np.float64)
            gradient["sigma_"] = np.asarray((2 * energy - coupling) / s)
        return gradient
