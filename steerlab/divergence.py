"""Noticing that training has blown up, and going back to parameters that were good."""

from __future__ import annotations

from copy import copy, deepcopy
from typing import TYPE_CHECKING

import numpy as np

from .batches import Moments
from .machines.visible import total

if TYPE_CHECKING:
    from .models.base import BoltzmannMachine

LARGEST_WEIGHT = 200  # odds of exp(200) to 1 from a single pixel are no longer learning
GOOD, DIVERGED = 1.5, 6.0  # values of `Guard.misfit`


class DivergenceError(ValueError):
    """Training blew up. The model keeps the last parameters that were good."""


class Guard:
    """A context for training, which leaves a usable model however it ends."""

    def __init__(self, model: BoltzmannMachine, moments: Moments) -> None:
        self.model, self.moments = model, moments
        self.spread = model.training_state_.variance
        if model.visible == "gaussian":
            self.spread = max(self.spread, model.sigma_**2)
        self.last_good = self.recent = _snapshot(model)

    def __enter__(self) -> Guard:
        return self

    def __exit__(self, kind: type | None, *_: object) -> None:
        if kind is not None:  # an update may be half done; from here the run resumes exactly
            self.model.__dict__.update(vars(self.recent))

    def verify(self, v: np.ndarray, lenient: bool = False) -> bool:
        """Remember the parameters if they are sound on the batch `v`, and otherwise raise.

        If `lenient`, as suits the first few updates, return False in place of raising.
        """
        model = self.model
        misfit = self.misfit(model, v)
        # Data that is unlike what came before is no fault of the learning rate.
        if misfit < DIVERGED or misfit < 2 * self.misfit(self.last_good, v):
            self.recent = _snapshot(model)
            self.last_good = self.recent if misfit < GOOD else self.last_good
            return True
        if lenient:
            return False
        self.recent = self.last_good
        raise DivergenceError(
            f"Training diverged by update {model.training_state_.step}: the learning rate, "
            f"{model.learning_rate_:.3g}, is too high. Lower learning_rate tenfold, or leave it "
            "and sigma at 'auto'. The model keeps its last good parameters."
        )

    def misfit(self, model: BoltzmannMachine, v: np.ndarray) -> float:
        """How badly `v` is reconstructed: about 1 before any learning, and less after it."""
        others = (getattr(model, name) for name in (*model.PARAMETERS[1:], "sigma_"))
        largest = max(model.components_.max(), -model.components_.min())
        if not (largest < LARGEST_WEIGHT and all(np.isfinite(each).all() for each in others)):
            return np.inf
        machine = model._machine_for(v)
        field = machine.field(machine.infer(v, np.random.default_rng(0)).outcome)
        error = np.square(machine.visible.mean(field) - v, dtype=np.float64).mean()
        spread = np.mean((v - self.moments.mean_for(v)) ** 2)
        misfit = float(error / max(spread, self.spread))
        if model.visible == "gaussian":
            return misfit
        # These errors cannot pass 1, so look for units that are wrong and sure of it: −log p(v|h).
        nats = machine.visible.energy(v) - total(v * field) + machine.visible.log_partition(field)
        return max(min(misfit, GOOD), 2 * float(nats.sum()) / v.size)


def _snapshot(model: BoltzmannMachine) -> BoltzmannMachine:
    """The model as it is now, sharing only what training does not change."""
    kept = object.__new__(type(model))
    kept.__dict__.update(vars(model), training_state_=deepcopy(model.training_state_))
    kept.history_ = {name: copy(values) for name, values in model.history_.items()}
    for name in model.PARAMETERS:
        setattr(kept, name, np.copy(getattr(model, name), order="K"))
    return kept
