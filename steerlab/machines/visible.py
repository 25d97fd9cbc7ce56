"""The three kinds of visible unit.

`field` is what the hidden layer sends down: the sum of the views of the units that are on.
Arrays have one sample a row, and `bias` broadcasts against them.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from .._kernels import units
from .._kernels.compiling import draw_key


def total(array: np.ndarray) -> np.ndarray:
    """(n,): the sum over each sample, in float64."""
    return array.reshape(len(array), -1).sum(axis=1, dtype=np.float64)


@dataclass
class Visible(ABC):
    bias: np.ndarray
    sigma: float = 1.0

    def energy(self, v: np.ndarray) -> np.ndarray:
        """(n,): the part of the energy that involves no hidden unit."""
        return -total(self.bias * v)

    @abstractmethod
    def mean(self, field: np.ndarray) -> np.ndarray:
        """E[v | h, r]."""

    @abstractmethod
    def sample(self, field: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """A draw from p(v | h, r)."""

    @abstractmethod
    def log_partition(self, field: np.ndarray) -> np.ndarray:
        """(n,): the log of exp(⟨v, field⟩/σ − energy(v)), summed or integrated over every v."""


class Binary(Visible):
    """Pixels that are 0 or 1."""

    def mean(self, field: np.ndarray) -> np.ndarray:
        return expit(self.bias + field)

    def sample(self, field: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return units.sample_bernoulli(self.bias + field, draw_key(rng))

    def log_partition(self, field: np.ndarray) -> np.ndarray:
        return total(np.logaddexp(0, self.bias + field))


class Gaussian(Visible):
    """Real pixels, with energy (v² − 2cv) / 2σ² (Kivinen and Williams, eq. 2)."""

    def energy(self, v: np.ndarray) -> np.ndarray:
        return total(v * (v.astype(np.float64) - 2 * self.bias)) / (2 * self.sigma**2)

    def mean(self, field: np.ndarray) -> np.ndarray:
        return self.bias + self.sigma * field

    def sample(self, field: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return units.sample_gaussian(self.mean(field), self.sigma, draw_key(rng))

    def log_partition(self, field: np.ndarray) -> np.ndarray:
        standardised = self.mean(field).astype(np.float64) / self.sigma
        return total(standardised**2 + np.log(2 * np.pi * self.sigma**2)) / 2


class Oriented(Visible):
    """The steerable units of a layer below (eq. 4), as (n, planes, K, rows, cols).

    A unit is all zeros when off, a state that weighs K, and has a single 1 when on.
    """

    def mean(self, field: np.ndarray) -> np.ndarray:
        return self._activate(field, units.NO_SAMPLE)[0]

    def sample(self, field: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        v, state = self._activate(field, draw_key(rng))
        orientations = np.arange(field.shape[2], dtype=np.float32)[:, None, None]
        return np.equal(state, orientations, out=v)

    def log_partition(self, field: np.ndarray) -> np.ndarray:
        return total(self._activate(field, units.NO_SAMPLE)[1])

    def _activate(self, field: np.ndarray, key: int) -> tuple[np.ndarray, np.ndarray]:
        n, planes, k, rows, cols = field.shape
        drive = np.add(self.bias, field, dtype=np.float32, order="C")
        _, outcome = units.activate(drive.reshape(n * planes, k, -1), k, key)
        return drive, outcome.reshape(n, planes, 1, rows, cols)


VISIBLE_KINDS: dict[str, type[Visible]] = {
    "binary": Binary,
    "gaussian": Gaussian,
    "oriented": Oriented,
}
