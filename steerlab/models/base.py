"""The half of every model that answers questions: conditionals, energies, samples, gradients."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags

from .._kernels.units import OFF
from ..machines.base import Machine, Phase
from ..machines.visible import VISIBLE_KINDS, Visible
from ..sampling import gibbs_step
from ..validation import as_array, as_numbers, require_count, require_finite
from .display import ShownWithFilters
from .learner import Learner


@dataclass(repr=False, eq=False)
class BoltzmannMachine(
    ShownWithFilters, ClassNamePrefixFeaturesOutMixin, TransformerMixin, Learner
):
    """The methods that all models share.

    Below, "units" stands for the shape (n, units) of a dense model or (n, planes, rows, cols) of a
    convolutional one, and "states" for the same with the K transformations as axis 2.
    """

    def drive(self, X: Any) -> np.ndarray:
        """aₖ = b + ⟨v, R⁽ᵏ⁾w⟩/σ, by states."""
        return self._map(X, lambda machine, v: machine.drive(v), by_states=True)

    def posterior(self, X: Any) -> np.ndarray:
        """p(h = 1, r = k | v) = exp(aₖ) / (K + Σ exp(a)), by states."""
        return self._map(
            X, lambda machine, v: machine.infer(v, posterior=True).posterior, by_states=True
        )

    def transform(self, X: Any) -> np.ndarray:
        """(n, features) for a classifier: p(h = 1 | v), unless the model has a `pooling`."""
        return self._map(X, self._features)

    def sample_hidden(self, X: Any, *, random_state: Any = None) -> tuple[np.ndarray, np.ndarray]:
        """A draw of h (0 or 1) and r (0 to K − 1) from p(h, r | v), each by units."""
        rng = self._generator(random_state)
        state = self._map(X, lambda machine, v: machine.infer(v, rng).outcome).astype(np.intp)
        unused = rng.integers(self.n_rotations_, size=state.shape)  # when off, any r is as likely
        return (state != OFF).astype(np.intp), np.where(state == OFF, unused, state)

    def visible_mean(self, h: Any, r: Any = 0) -> np.ndarray:
        """E[v | h, r], shaped like a stack of images."""
        machine, state = self._given_hidden(h, r)
        return self._as_images(machine.visible.mean(machine.field(state)))

    def sample_visible(self, h: Any, r: Any = 0, *, random_state: Any = None) -> np.ndarray:
        """A draw from p(v | h, r), shaped like a stack of images."""
        machine, state = self._given_hidden(h, r)
        v = machine.visible.sample(machine.field(state), self._generator(random_state))
        return self._as_images(v)

    def gibbs(self, X: Any, n_steps: int = 1, *, random_state: Any = None) -> np.ndarray:
        """Sample (h, r) given v and then v given them, `n_steps` times. Shaped like `X`."""
        require_count("n_steps", n_steps)
        rng = self._generator(random_state)

        def chain(machine: Machine, v: np.ndarray) -> np.ndarray:
            for _ in range(n_steps):
                v = gibbs_step(machine, v, rng)
            return v

        return self._map(X, chain, like_input=True)

    def energy(self, X: Any, h: Any, r: Any = 0) -> np.ndarray:
        """(n,): E(v, h, r)."""
        machine, state = self._given_hidden(h, r)
        v = self.visible_array(X)
        if (expected := machine.infer(v).on.shape) != state.shape:
            raise ValueError(f"These images need h of shape {expected}, not {state.shape}.")
        return machine.energy(v, state)

    def free_energy(self, X: Any) -> np.ndarray:
        """(n,): F(v) = −log Σ exp(−E) over every h and r, so that p(v) = exp(−F) / Z."""
        return self._map(X, lambda machine, v: machine.free_energy(v))

    def gradient(self, X: Any, fantasies: Any = None) -> dict[str, np.ndarray]:
        """The mean of −∂F/∂θ over `X`, less its mean over `fantasies`, for each parameter by name.

        If the fantasies are samples of the model, that is the gradient of the mean log-likelihood.
        """
        return self._gradient(X, fantasies, self._machine_for)

    def views(self) -> np.ndarray:
        """``(units, K, *filter shape)``: every filter under every transformation."""
        return self.machine().views.T.reshape(self.n_components, -1, *self.filter_shape_).copy()

    def machine(self) -> Machine:
        """The mathematics at the current parameters, for input from `visible_array`."""
        self._require_fitted()
        return self._machine()

    def visible_array(self, X: Any) -> np.ndarray:
        """`X`, checked and laid out as the `machine` takes it. It may share memory with `X`."""
        self._require_fitted()
        return self._prepare(self._check(as_numbers(X)))

    def _gradient(self, X: Any, fantasies: Any, machine_for: Callable) -> dict[str, np.ndarray]:
        machine = machine_for(v := self.visible_array(X))
        terms = (
            [(v, 1)] if fantasies is None else [(v, 1), (self._check(as_numbers(fantasies)), -1)]
        )
        phases = (Phase(v, machine.infer(v, posterior=True), sign / len(v)) for v, sign in terms)
        gradient = machine.gradient(*phases, sigma=self.visible == "gaussian")
        return {name: np.asarray(value) for name, value in gradient.items()}

    def _map(
        self, X: Any, function: Callable, like_input: bool = False, by_states: bool = False
    ) -> np.ndarray:
        """Apply ``function(machine, v)`` to `X`, a cache-sized chunk at a time."""
        machine, samples = self.machine(), self._samples(X)
        self._check_shape(X, samples.shape)
        out = None
        for rows in self._chunks(samples, by_states):
            v = self._prepare(self._check(samples[rows]))
            part = function(self._machine_for(v, machine), v)
            if len(part) == len(samples):
                out = part
                break
            if out is None:  # laid out like the part, which makes the copies cheap
                out = np.empty_like(part, shape=(len(samples), *part.shape[1:]))
            if part.shape[1:] != out.shape[1:]:
                raise ValueError("The images differ in size. Pass them one at a time.")
            out[rows] = part
        return np.asarray(out).reshape(samples.shape) if like_input else np.asarray(out)

    def _check(self, v: np.ndarray) -> np.ndarray:
        self._check_shape(v, v.shape)
        low, high = require_finite(v)
        if self.visible != "gaussian" and (low < -1e-5 or high > 1 + 1e-5):
            cure = "Divide by 255" if low >= 0 and 2 <= high <= 255 else "Rescale them"
            raise ValueError(
                f"{self.visible.capitalize()} visible units need values from 0 to 1, but these run "
                f"from {low:g} to {high:g}. {cure}, or use visible='gaussian'."
            )
        return v

    def _given_hidden(self, h: Any, r: Any) -> tuple[Machine, np.ndarray]:
        machine = self.machine()
        h, r = as_array(h), as_array(r)
        if (
            h.ndim != self._HIDDEN_AXES
            or h.shape[1] != self.n_components
            or r.shape not in ((), h.shape)
        ):
            places = ", rows, cols" * (self._HIDDEN_AXES > 2)
            raise ValueError(
                f"h and r must have shape (n, {self.n_components}{places}), "
                f"not {h.shape} and {r.shape}."
            )
        if not (np.isin(h, (0, 1)).all() and np.isin(r, range(self.n_rotations_)).all()):
            raise ValueError(f"h must be 0 or 1, and r a whole number below {self.n_rotations_}.")
        return machine, np.where(h == 1, r.astype(np.float32), np.float32(OFF))

    def _visible(self, bias: np.ndarray) -> Visible:
        return VISIBLE_KINDS[self.visible](np.asarray(bias, np.float32), float(self.sigma_))

    def _generator(self, random_state: Any) -> np.random.Generator:
        self._require_fitted()
        return self._own_generator if random_state is None else np.random.default_rng(random_state)

    @cached_property
    def _own_generator(self) -> np.random.Generator:
        """Follows from the model's seed, apart from training, which sampling must not disturb."""
        return np.random.default_rng(self.training_state_.seed + 1)

    def _features(self, machine: Machine, v: np.ndarray) -> np.ndarray:
        return machine.infer(v).on

    def _machine_for(self, v: np.ndarray, machine: Machine | None = None) -> Machine:
        """The machine that applies to the samples `v`."""
        return machine or self._machine()

    def _learning_machine(self, v: np.ndarray) -> Machine:
        return self._machine_for(v)

    def _prepare(self, v: np.ndarray) -> np.ndarray:
        """From checked images to the visible units."""
        return v

    def _as_images(self, v: np.ndarray) -> np.ndarray:
        return v

    @abstractmethod
    def _machine(self) -> Machine: ...

    @abstractmethod
    def _check_shape(self, X: Any, shape: tuple[int, ...]) -> None: ...

    @abstractmethod
    def _chunks(self, samples: Any, by_states: bool) -> Any:
        """Slices of the samples, for work whose result is `by_states` or smaller."""

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_sharing"}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        tags.input_tags.three_d_array = True
        return tags
