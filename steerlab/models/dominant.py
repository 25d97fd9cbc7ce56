"""ERI-RBM and the two baselines that also use an image's dominant orientation."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from .._kernels.sparse import SparseRows
from ..batches import TrainingSet
from ..machines.base import Machine
from ..machines.chosen import ChosenMachine, cropped_turns
from ..machines.sharing import Sharing
from ..orientation import dominant_orientation
from ..validation import as_array, as_numbers, require_count, require_number
from .dense import RBM
from .flat import DenseModel


@dataclass(repr=False, eq=False)
class Orienting(DenseModel):
    """A model of square images that starts by finding each one's dominant orientation.

    Parameters
    ----------
    n_rotations : int
        S, the number of orientation bins.
    blur : float
        See `orientation_histogram`.
    """

    n_components: int = 100
    n_rotations: int = 18
    _: KW_ONLY
    momentum: float = 0.9
    weight_decay: float = 3e-3  # keeps filters smooth, so that a bin's width hardly moves a feature
    blur: float = 1.0

    def orientations(self, X: Any) -> np.ndarray:
        """(n,): the bin that each image is assigned to. Override it to assign them otherwise."""
        return dominant_orientation(X, self.n_rotations, blur=self.blur)

    def _check_settings(self) -> None:
        super()._check_settings()
        require_count("n_rotations", self.n_rotations)
        require_number("blur", self.blur)

    def _adopt_shape(self, shape: tuple[int, ...]) -> None:
        super()._adopt_shape(shape)
        self._square_side()

    @property
    def _turns(self) -> Sharing:
        return cropped_turns(self.filter_shape_[-1], self.n_rotations)


@dataclass(repr=False, eq=False)
class OrientedRBM(Orienting, RBM):
    """O-RBM: turn each image back by its dominant orientation, then use one plain RBM.

    Every method turns its images first, so samples and filters are upright.
    """

    _: KW_ONLY

    def upright(self, X: Any) -> np.ndarray:
        """The images as the RBM sees them, (n, rows, cols)."""
        return self._as_images(self.visible_array(X))

    def _prepare(self, v: np.ndarray) -> np.ndarray:
        back, turns = -self.orientations(v) % self.n_rotations, self._turns.forward
        upright = np.empty_like(v)
        for s in np.unique(back):
            start, stop = (ends[s :: self.n_rotations].copy() for ends in turns[:2])
            upright[back == s] = (SparseRows(start, stop, *turns[2:]) @ v[back == s].T).T
        return upright


@dataclass(repr=False, eq=False)
class MatrixPerOrientation(Orienting):
    """A model with S weight matrices, of which an image uses the one for its orientation s.

    `components_` is (units, S, pixels) and `intercept_hidden_` (units, S). Here r is not latent:
    it is s for every unit, and a unit's off state weighs 1.
    """

    def drive(self, X: Any) -> np.ndarray:
        """(n, units, S): b⁽ˢ⁾ + W⁽ˢ⁾v at the image's own s, and −∞ at the others."""
        return self._map(X, lambda machine, v: self._place(machine, machine.drive(v), -np.inf))

    def posterior(self, X: Any) -> np.ndarray:
        """(n, units, S): p(h = 1 | v; s) at the image's own s, and 0 at the others."""
        return self._map(X, lambda machine, v: self._place(machine, machine.infer(v).posterior, 0))

    def sample_hidden(self, X: Any, *, random_state: Any = None) -> tuple[np.ndarray, np.ndarray]:
        """A draw of h, and the image's orientation as r, each (n, units)."""
        h, _ = super().sample_hidden(X, random_state=random_state)
        s = self._map(X, lambda machine, v: machine.orientation)
        return h, np.repeat(s[:, None], self.n_components, axis=1)

    def machine(self, orientation: Any = 0) -> Machine:
        """The plain RBM of one orientation, or of one for each sample."""
        self._require_fitted()
        s = np.atleast_1d(as_array(orientation))
        if s.ndim > 1 or not np.isin(s, range(self.n_rotations)).all():
            raise ValueError(f"An orientation must be a whole number below {self.n_rotations}.")
        return self._machine(s.astype(np.intp))

    def _machine(self, s: Any = (0,), turns: Sharing | None = None) -> Machine:
        bias = self.intercept_visible_
        visible = self._visible(bias if bias.ndim == 1 else bias[s])
        weights = np.asarray(self.components_, np.float32)
        hidden_bias = np.asarray(self.intercept_hidden_, np.float32)
        return ChosenMachine(weights, hidden_bias, visible, np.asarray(s), turns)

    def _machine_for(self, v: np.ndarray, machine: Machine | None = None) -> Machine:
        return self._machine(self.orientations(v))

    def _given_hidden(self, h: Any, r: Any) -> tuple[Machine, np.ndarray]:
        _, state = super()._given_hidden(h, r)
        s = np.broadcast_to(as_numbers(r), state.shape)
        if (s != s[:, :1]).any():
            raise ValueError("All units of one sample share its orientation, so r must not vary.")
        return self.machine(s[:, 0]), np.minimum(state, 0)

    def _place(self, machine: Any, values: np.ndarray, elsewhere: float) -> np.ndarray:
        own = machine.orientation[:, None, None] == np.arange(self.n_rotations)
        return np.where(own, values, np.float32(elsewhere))

    def _adopt_shape(self, shape: tuple[int, ...]) -> None:
        super()._adopt_shape(shape)
        self.n_rotations_ = self.n_rotations

    def _initialise(self, data: TrainingSet, rng: np.random.Generator) -> None:
        super()._initialise(data, rng)
        self.components_ = self._turns.views(self.components_.T).T
        offset = np.einsum("jsi,i->js", self.components_, data.moments.mean / self.sigma_)
        self.intercept_hidden_ = (self.intercept_hidden_[:, None] - offset).astype(np.float32)

    def _auto_rate(self, data: TrainingSet, rng: np.random.Generator) -> float:
        if self.visible == "binary":
            return super()._auto_rate(data, rng)
        # These gradients are not centred, so the mean image is one more wide direction.
        brightness = float(np.sum(data.moments.mean**2)) / self.sigma_**2
        if brightness > 25 * self.n_features_in_:
            raise ValueError("The images' mean is far larger than their spread. Subtract it first.")
        return 1 / (1 / super()._auto_rate(data, rng) + brightness)

    def _chain_kinds(self, machine: Any) -> tuple[int, np.ndarray | int]:
        return self.n_rotations, machine.orientation


@dataclass(repr=False, eq=False)
class ERIRBM(MatrixPerOrientation):
    """The explicit rotation-invariant RBM of Giuffrida and Tsaftaris.

    E(v, h; s) = −hᵀW⁽ˢ⁾v − c·v − b⁽ˢ⁾·h. The gradient for matrix s is turned by φₜ − φₛ, cropped
    and added to every other matrix t, so unit j is one feature at all S orientations, and
    `transform` hardly changes when the image turns. Bias gradients are not shared.
    """

    def shared_gradient(self, X: Any, fantasies: Any = None) -> dict[str, np.ndarray]:
        """`gradient` with the filters' part shared among the matrices (their eqs. 4 and 5)."""
        return self._gradient(X, fantasies, self._learning_machine)

    def _learning_machine(self, v: np.ndarray) -> Machine:
        return self._machine(self.orientations(v), self._turns)


@dataclass(repr=False, eq=False)
class DominantRBM(MatrixPerOrientation):
    """D-RBM: S independent RBMs, each of which learns from the images of one orientation.

    `intercept_visible_` is (S, pixels). Unit j of one RBM has nothing to do with unit j of another.
    """

    _: KW_ONLY
    weight_decay: float = 1e-4  # each matrix gets only a small share of the gradient to oppose it

    def _initialise(self, data: TrainingSet, rng: np.random.Generator) -> None:
        super()._initialise(data, rng)
        self.components_ = 0.01 * rng.standard_normal(self.components_.T.shape, np.float32).T
        self.intercept_visible_ = np.tile(self.intercept_visible_, (self.n_rotations, 1))
