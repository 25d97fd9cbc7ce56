"""The plain RBM, the STEER-RBM and the TI-RBM."""

from dataclasses import KW_ONLY, dataclass
from functools import cached_property, lru_cache

import numpy as np

from .._kernels.products import matmul
from ..batches import TrainingSet
from ..machines.base import Hidden, Machine
from ..machines.dense import DenseMachine
from ..machines.sharing import NoSharing, Sharing
from ..transforms import pixel_coordinates
from ..validation import require_choice
from .flat import DenseModel
from .steerable import Steerable


@dataclass(repr=False, eq=False)
class RBM(DenseModel):
    """A restricted Boltzmann machine, which can stand in for scikit-learn's `BernoulliRBM`.

    E(v, h) = −c·v − Σⱼ hⱼ (bⱼ + v·wⱼ) for binary visible units. It is the steerable model with
    K = 1. `components_` is (units, pixels). See `Learner` for the other settings.

    Parameters
    ----------
    centered : bool or "auto"
        Whether to follow the centred gradient, which measures each unit from its mean activity.
        "auto" does so for Gaussian units, whose mean could otherwise swamp the rest.
    """

    _: KW_ONLY
    momentum: float = 0.0  # so that a learning rate chosen for BernoulliRBM means the same here
    centered: bool | str = "auto"

    @cached_property
    def _sharing(self) -> Sharing:
        return NoSharing()

    def _machine(self, briefly: bool = False) -> Machine:
        filters = np.asarray(self.components_, np.float32, order="F")
        visible = self._visible(self.intercept_visible_)
        return DenseMachine(
            filters, self.intercept_hidden_, visible, self._sharing, self._off_weight(), briefly
        )

    def _learning_machine(self, v: np.ndarray) -> Machine:
        return self._machine(briefly=True)

    def _off_weight(self) -> int:
        return self.n_rotations_

    def _check_settings(self) -> None:
        super()._check_settings()
        require_choice("centered", self.centered, ("auto", True, False))

    def _initialise(self, data: TrainingSet, rng: np.random.Generator) -> None:
        super()._initialise(data, rng)
        mean = self._tie(data.moments.mean).astype(np.float32)
        activity = np.full(self.n_components, self.sparsity or 0.5, np.float32)
        self.training_state_.offsets = {"visible": mean, "hidden": activity}
        # Start each unit's drive at its bias for the mean image, however bright that is.
        self.intercept_hidden_ -= matmul(self._turned_back(mean)[None], self.components_.T)[0]

    def _direction(self, gradient: dict, v: np.ndarray, hidden: Hidden) -> dict:
        """Centring steps as if the energy were written in (v − mean) and (h − activity)."""
        direction = super()._direction(gradient, v, hidden)
        if not (self.visible == "gaussian" if self.centered == "auto" else self.centered):
            return direction
        filters, bias, visible = (np.asarray(direction[name]) for name in self.PARAMETERS)
        offsets = self.training_state_.offsets
        offsets["hidden"] = 0.95 * offsets["hidden"] + 0.05 * hidden.on.mean(axis=0)
        mean, activity = self._turned_back(offsets["visible"]), offsets["hidden"]

        by_unit = bias.reshape(len(bias), -1).sum(axis=1)
        pixel_terms = np.stack([mean, self._turned_back(visible)], axis=1)
        filters = filters.T - matmul(pixel_terms, np.stack([by_unit, activity]))
        bias = (bias.T - matmul(mean[None], filters)[0]).T
        typical_field = self._sharing.views(matmul(filters, activity[:, None])).mean(axis=(1, 2))
        visible = visible - self.sigma_ * self._tie(typical_field)
        return dict(zip(self.PARAMETERS, (filters.T, bias, visible), strict=True))

    def _turned_back(self, image: np.ndarray) -> np.ndarray:
        """The mean over k of R⁽ᵏ⁾ᵀ image/σ: its product with a filter is the mean drive."""
        k = self.n_rotations_
        copies = np.repeat(image / (k * self.sigma_), k).astype(np.float32).reshape(-1, k, 1)
        return self._sharing.pull_back(copies)[:, 0]


@dataclass(repr=False, eq=False)
class SteerRBM(Steerable, RBM):
    """The rotation-equivariant RBM of Kivinen and Williams (eq. 2), for square images.

    Each hidden unit is off, or on with one of K rotations r of its filter:
    E(v, h, r) = Σᵢ (vᵢ² − 2cᵢvᵢ)/2σ² − Σⱼ hⱼ (bⱼ + ⟨v, R⁽ʳʲ⁾wⱼ⟩/σ).

    Turning the image by 360m/K degrees moves `posterior[..., k]` to k + m: exactly for quarter
    turns, and up to interpolation otherwise. See `Steerable` and `Learner` for the settings.
    """

    n_components: int = 32
    _: KW_ONLY
    momentum: float = 0.9
    sparsity: float | None = 0.1

    def _adopt_shape(self, shape: tuple[int, ...]) -> None:
        super()._adopt_shape(shape)
        self._adopt_transformations(self._square_side())

    def _initialise(self, data: TrainingSet, rng: np.random.Generator) -> None:
        super()._initialise(data, rng)
        self.components_ = self._trim(self.components_)

    def _tie(self, by_pixel: np.ndarray) -> np.ndarray:
        """The visible bias must not favour a transformation: one value a ring, or one in all."""
        if self.transformations_ is not None:
            return np.full_like(by_pixel, by_pixel.mean())
        if self.n_rotations_ == 1:
            return by_pixel
        ring, count = _rings(self.filter_shape_[-1])
        return (np.bincount(ring, by_pixel) / count)[ring].astype(np.float32)


@dataclass(repr=False, eq=False)
class TIRBM(SteerRBM):
    """The transformation-invariant RBM of Sohn and Lee (2012).

    It differs from `SteerRBM` in two ways: the off state weighs 1 and not K, and each unit has a
    bias for each transformation, so `intercept_hidden_` is (units, K).
    """

    _: KW_ONLY
    sparsity: float | None = None

    def _off_weight(self) -> int:
        return 1

    def _initialise(self, data: TrainingSet, rng: np.random.Generator) -> None:
        super()._initialise(data, rng)
        bias = self.intercept_hidden_ - np.float32(np.log(self.n_rotations_))
        self.intercept_hidden_ = np.repeat(bias[:, None], self.n_rotations_, axis=1)


@lru_cache(maxsize=8)
def _rings(size: int) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's ring, one pixel wide, and how many pixels each ring has."""
    radius = np.rint(np.hypot(*pixel_coordinates(size)))
    _, ring, count = np.unique(radius, return_inverse=True, return_counts=True)
    return ring, count
