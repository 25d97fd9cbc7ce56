"""How a convolutional layer starts, and what it prefers beside the likelihood."""

from __future__ import annotations

from dataclasses import dataclass
from math import prod
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from scipy.special import expit, logit

from ..batches import TrainingSet
from . import parts, seeding, shaping

if TYPE_CHECKING:
    from .convolutional import ConvSteerRBM


@dataclass
class Recipe:
    """The paper's: small random filters, and the sparsity penalty alone."""

    model: ConvSteerRBM
    n_updates: ClassVar = 800

    def activity(self) -> float:
        """How often a unit is expected to be on."""
        return (self.model.sparsity or 0.1) / self.model.n_components

    def sparsity_target(self) -> float | None:
        return self.model.sparsity and self.activity()

    def rate(self) -> float:
        return 0.1

    def start(self, data: TrainingSet, rng: np.random.Generator) -> None:
        model = self.model
        noise = 0.01 * rng.standard_normal((model.n_components, prod(model.filter_shape_)))
        model.components_ = model._trim(self._from_noise(noise)).reshape(-1, *model.filter_shape_)
        model.intercept_hidden_ = np.full(model.n_components, logit(self.activity()), np.float32)

    def steer(
        self, filters: np.ndarray, hidden: np.ndarray, visible: np.ndarray, on: np.ndarray
    ) -> None:
        """Change, in place, the directions in which the filters and the two biases will move."""

    def constrain(self, rate: float) -> None:
        """Adjust the filters after an update."""

    def _from_noise(self, noise: np.ndarray) -> np.ndarray:
        return noise


class CentredFilters(Recipe):
    """For a first layer; see `shaping`."""

    def rate(self) -> float:
        # Persistent chains lag behind fast filters, which then grow without end.
        return 0.2 if self.model.sampler == "cd" else 0.01

    def steer(
        self, filters: np.ndarray, hidden: np.ndarray, visible: np.ndarray, on: np.ndarray
    ) -> None:
        model = self.model
        filters -= shaping.penalty_slope(
            self._rows(), model._sharing, model.training_state_.updates
        )

    def constrain(self, rate: float) -> None:
        moved = shaping.toward_centre(self._rows(), rate)
        trimmed = self.model._trim(np.vstack([moved, np.ones(moved.shape[1])]))
        filters = shaping.balanced(trimmed[:-1], flat=trimmed[-1])
        self.model.components_[...] = filters.reshape(self.model.components_.shape)

    def _from_noise(self, noise: np.ndarray) -> np.ndarray:
        filters = self.model._trim(noise * shaping.window(self.model.filter_size))
        return filters / np.linalg.norm(filters, axis=1, keepdims=True)

    def _rows(self) -> np.ndarray:
        return self.model.components_.reshape(self.model.n_components, -1)


class PartsFromData(Recipe):
    """For an oriented layer; see `seeding` and `parts`."""

    n_updates: ClassVar = 400

    def activity(self) -> float:
        return float(self.model.seed_activity_.mean())

    def sparsity_target(self) -> None:
        return None

    def start(self, data: TrainingSet, rng: np.random.Generator) -> None:
        model = self.model
        seeds = seeding.seed(
            data, model.n_components, model.filter_size, model._sharing, super().activity(), rng
        )
        model.components_, model.intercept_hidden_, model.seed_activity_ = seeds

    def steer(
        self, filters: np.ndarray, hidden: np.ndarray, visible: np.ndarray, on: np.ndarray
    ) -> None:
        hidden += parts.activity_slope(on.mean(axis=(0, 2, 3)), self.model.seed_activity_)
        visible /= expit(self.model.baseline_)  # per input that is on, as for the hidden units

    def constrain(self, rate: float) -> None:
        self.model.components_[...] = parts.constrained(self.model.components_, rate)
