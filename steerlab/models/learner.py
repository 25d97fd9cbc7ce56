"""The half of every model that learns: its settings, `fit`, `partial_fit` and `resume`."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from copy import copy
from dataclasses import KW_ONLY, dataclass
from os import PathLike
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from .. import storage
from ..batches import Samples, TrainingSet
from ..divergence import DivergenceError
from ..machines.base import Hidden, Machine
from ..training import Callback, TrainingState, train
from ..validation import require_choice, require_count, require_number


@dataclass(repr=False, eq=False)
class Learner(BaseEstimator, ABC):
    """The settings that all models share.

    Parameters
    ----------
    n_components : int
        Hidden units, or feature planes of a convolutional model.
    visible : {"binary", "gaussian"}
        Binary units take values from 0 to 1; Gaussian units take any real values.
    n_iter : int or "auto"
        Epochs. "auto" makes enough updates to learn from few images or many.
    batch_size : int
    learning_rate : float or "auto"
        "auto" suits the data, the model's size and the momentum; see `learning_rate_`.
    momentum : float
    schedule : {"anneal", "constant"}
        "anneal" lowers the rate to zero over the second half of `fit`.
    weight_decay : float
        L2 penalty on the filters.
    sparsity : float or None
        Target mean of p(h = 1) for each unit; for a convolutional model, summed over its planes.
    sparsity_cost : float
        Weight of the cross-entropy between that target and the actual mean.
    sampler : {"cd", "pcd", "tempering"}
        Where the model's own samples come from: chains that start at the data, persistent
        chains, or persistent chains at `n_temperatures` temperatures.
    n_gibbs_steps : int
        Steps of those chains for each update: the t of CD-t.
    n_temperatures : int
    sigma : float or "auto"
        Noise of Gaussian units. "auto" is the data's standard deviation.
    learn_sigma : bool
        Whether σ is learned, starting from `sigma`.
    random_state : int, numpy Generator or None
        The same seed gives the same model, on any number of threads.
    verbose : bool
        Whether to show a progress bar.

    Attributes
    ----------
    components_, intercept_hidden_, intercept_visible_ : ndarray
        The canonical filters w, hidden biases b and visible biases c.
    sigma_, learning_rate_ : float
    history_ : dict of lists
        "reconstruction_error" (mean squared) and "activity" (mean p(h = 1)) of each epoch.
    """

    n_components: int = 256
    _: KW_ONLY
    visible: str = "binary"
    n_iter: int | str = "auto"
    batch_size: int = 32
    learning_rate: float | str = "auto"
    momentum: float = 0.9
    schedule: str = "anneal"
    weight_decay: float = 1e-4
    sparsity: float | None = None
    sparsity_cost: float = 1.0
    sampler: str = "cd"
    n_gibbs_steps: int = 1
    n_temperatures: int = 10
    sigma: float | str = "auto"
    learn_sigma: bool = False
    random_state: Any = None
    verbose: bool | int = False

    PARAMETERS: ClassVar = ("components_", "intercept_hidden_", "intercept_visible_")
    _VISIBLE_KINDS: ClassVar[tuple[str, ...]] = ("binary", "gaussian")
    # Settings that give the learned numbers their meaning.
    _STRUCTURE: ClassVar = (
        "n_components",
        "visible",
        "n_rotations",
        "filter_size",
        "interpolation",
    )

    def fit(self, X: Any, y: Any = None, *, callbacks: Sequence[Callback] = ()) -> Self:
        """Learn from the images `X`, starting afresh. `y` is ignored.

        Each of `callbacks` is called as ``callback(model, progress)`` after every update, and
        stops the run by returning True.
        """
        before = self.__dict__
        data = self._start(X)
        try:
            self._run(data, callbacks)
        except BaseException as error:
            failed = isinstance(error, DivergenceError) or not self.training_state_.step
            if failed and "components_" in before:  # worth more than what this run has
                self.__dict__ = before
            raise
        return self

    def partial_fit(self, X: Any, y: Any = None, *, callbacks: Sequence[Callback] = ()) -> Self:
        """Make one pass over `X` at a constant learning rate, keeping what was learned before."""
        if hasattr(self, "components_"):
            data = self._carry_on(X)
            state = self.training_state_
            state.step, state.measurements = 0, []
            state.epochs_before = len(self.history_["activity"])
            state.variance = max(state.variance, _variance(data))
            state.fingerprint = []  # there is no planned run to resume
        else:
            data = self._start(X)
            self.training_state_.fingerprint = []
        train(self, data, 1, False, callbacks)
        return self

    def resume(self, X: Any, *, callbacks: Sequence[Callback] = ()) -> Self:
        """Finish a `fit` on `X` that was stopped, interrupted or loaded from a checkpoint."""
        data = self._carry_on(X)
        before, now = self.training_state_.fingerprint, _fingerprint(data)
        if len(before) != len(now) or not np.allclose(before, now, rtol=1e-6, atol=0):
            raise ValueError(
                "resume needs the data, order and batch_size of an unfinished fit, and these "
                "differ. To learn further from other data, use partial_fit."
            )
        self._run(data, callbacks)
        return self

    def save(self, path: str | PathLike) -> None:
        """Write the fitted model to one .npz file, which `steerlab.load` opens."""
        self._require_fitted()
        storage.save(self, path)

    def _run(self, data: TrainingSet, callbacks: Sequence[Callback]) -> None:
        n_epochs = self._auto_epochs(data.n_batches) if self.n_iter == "auto" else int(self.n_iter)
        train(self, data, n_epochs, self.schedule == "anneal", callbacks)

    def _start(self, X: Any) -> TrainingSet:
        """Begin afresh in one step, so that bad input or another thread meets a whole model."""
        fresh = copy(self)
        data = fresh._reset(X)
        self.__dict__ = fresh.__dict__
        return data

    def _reset(self, X: Any) -> TrainingSet:
        self._check_settings()
        for name in set(vars(self)) - set(self.get_params(deep=False)):
            if name.endswith("_") or name in ("_sharing", "_own_generator"):
                delattr(self, name)
        samples = self._samples(X)
        self._adopt_shape(samples.shape)
        data = self._training_set(X, samples, first=True)
        if data.moments.blank:
            raise ValueError(
                f"Every value in the data is {data.moments.mean[0]:g}: the images are blank, so "
                "there is nothing to learn. Check how they were loaded or thresholded."
            )
        seed = int(np.random.default_rng(self.random_state).integers(2**63))
        rng = np.random.default_rng(seed)
        self.sigma_ = 1.0
        if self.visible == "gaussian":
            self.sigma_ = _variance(data) ** 0.5 if self.sigma == "auto" else float(self.sigma)
        self.history_: dict[str, list[float]] = {"reconstruction_error": [], "activity": []}
        self.structure_ = self._structure()
        self.training_state_ = TrainingState(seed, rng, _variance(data), _fingerprint(data))
        self._initialise(data, rng)
        self.learning_rate_ = self.auto_learning_rate_ = self._auto_rate(data, rng)
        self._set_learning_rate()
        return data

    def _carry_on(self, X: Any) -> TrainingSet:
        self._require_fitted()
        self._check_settings()
        self._set_learning_rate()
        return self._training_set(X, self._samples(X), first=False)

    def _set_learning_rate(self) -> None:
        auto = self.auto_learning_rate_ * (1 - self.momentum)
        self.learning_rate_ = auto if self.learning_rate == "auto" else float(self.learning_rate)

    def _structure(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._STRUCTURE if hasattr(self, name)}

    def _require_fitted(self) -> None:
        if not hasattr(self, "components_"):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        if (now := self._structure()) != self.structure_:
            changed = ", ".join(name for name in now if now[name] != self.structure_.get(name))
            raise NotFittedError(f"{changed} changed after this model was fitted. Call fit again.")

    def _check_settings(self) -> None:
        for name in "n_components", "batch_size", "n_gibbs_steps", "n_temperatures":
            require_count(name, getattr(self, name))
        if self.n_iter != "auto":
            require_count("n_iter", self.n_iter, least=0)
        for name in "learning_rate", "sigma":
            if getattr(self, name) != "auto":
                require_number(name, getattr(self, name), zero=False)
        if self.sparsity is not None:
            require_number("sparsity", self.sparsity, below=1, zero=False)
        require_number("momentum", self.momentum, below=1)
        require_number("weight_decay", self.weight_decay)
        require_number("sparsity_cost", self.sparsity_cost)
        require_choice("visible", self.visible, self._VISIBLE_KINDS)
        require_choice("schedule", self.schedule, ("anneal", "constant"))
        require_choice("sampler", self.sampler, ("cd", "pcd", "tempering"))
        if self.visible != "gaussian" and (self.learn_sigma or self.sigma not in ("auto", 1)):
            raise ValueError("sigma and learn_sigma apply to visible='gaussian' only.")

    # What each kind of model supplies to `fit`.

    def _samples(self, X: Any) -> Samples:
        return Samples(X)

    @abstractmethod
    def _adopt_shape(self, shape: tuple[int, ...]) -> None:
        """Fix what depends on the shape of the training data."""

    @abstractmethod
    def _training_set(self, X: Any, samples: Samples, first: bool) -> TrainingSet: ...

    @abstractmethod
    def _initialise(self, data: TrainingSet, rng: np.random.Generator) -> None:
        """Set the starting parameters."""

    @abstractmethod
    def _auto_rate(self, data: TrainingSet, rng: np.random.Generator) -> float:
        """A good learning rate for no momentum."""

    @abstractmethod
    def _auto_epochs(self, n_batches: int) -> int: ...

    # What the training loop asks at each update.

    @abstractmethod
    def _learning_machine(self, v: np.ndarray) -> Machine: ...

    @abstractmethod
    def _direction(self, gradient: dict, v: np.ndarray, hidden: Hidden) -> dict:
        """The gradient, tied and rescaled so that one learning rate suits every parameter."""

    def _sparsity(self) -> tuple[float | None, float]:
        """The target and cost for one unit or plane."""
        return self.sparsity, self.sparsity_cost

    def _hold(self, fantasy: np.ndarray, v: np.ndarray) -> np.ndarray:
        """`fantasy`, with any pixels that are held at the data `v` put back."""
        return fantasy

    def _constrain(self, rate: float) -> None:
        """Adjust the parameters after an update."""

    def _chain_kinds(self, machine: Machine) -> tuple[int, np.ndarray | int]:
        """How many distributions need persistent chains, and which one each sample belongs to."""
        return 1, 0


def _variance(data: TrainingSet) -> float:
    """About the visible means; or across them, if all samples are alike."""
    moments = data.moments
    return float(moments.variance.mean() or moments.mean.var() or 1.0)


def _fingerprint(data: TrainingSet) -> list[float]:
    spread = _variance(data) ** 0.5  # added so that a mean of nearly zero compares well
    level = spread + float(np.abs(data.moments.mean).mean())
    return [len(data.samples), data.n_batches, level, spread, data.checksum]
