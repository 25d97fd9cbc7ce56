"""The half of a deep belief net that learns: one layer at a time, each on the one below."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import KW_ONLY, dataclass
from os import PathLike
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import NotFittedError

from .. import storage
from ..batches import Samples
from ..machines import blocks
from ..machines.stack import plane_shapes
from ..training import Progress
from ..validation import as_array, require_count
from .convolutional import ConvSteerRBM

Callbacks = Sequence[Callable[[Any, Progress], bool | None]]


class Posteriors(Sequence):
    """The pooled posterior of `layer` for each of `images`, computed when it is asked for."""

    def __init__(self, layer: ConvSteerRBM, images: Any, pool_size: int) -> None:
        self.layer, self.images, self.pool_size = layer, Samples(images, ragged=True), pool_size
        self.paths = getattr(images, "paths", range(len(self.images)))  # for error messages

    def __len__(self) -> int:
        return len(self.images)

    def __getitem__(self, index: Any) -> Any:
        index = range(len(self))[index]
        return blocks.pool(self.layer.posterior(self.images[index : index + 1]), self.pool_size)[0]


@dataclass(repr=False, eq=False)
class GreedyLearner(BaseEstimator):
    """The settings of a `SteerDBN`, and its `fit`, `partial_fit`, `resume` and `save`."""

    layers: Sequence[ConvSteerRBM]
    _: KW_ONLY
    pool_size: int | Sequence[int] = 1
    keep_fitted: bool = False
    random_state: Any = None
    verbose: bool | int = False

    if TYPE_CHECKING:

        def __post_init__(self) -> None:
            self.layers_: list[ConvSteerRBM] = []
            self.pool_sizes_: list[int] = []
            self.n_kept_ = 0

    def fit(self, X: Any, y: Any = None, *, callbacks: Callbacks = ()) -> Self:
        """Learn each layer in turn from the images `X`, starting afresh. `y` is ignored.

        Each of `callbacks` is called as ``callback(net, progress)`` after every update, and stops
        the whole run by returning True. `progress` is that of ``net.layers_[-1]``.
        """
        return self._grow(X, self._plan(X), "fit", callbacks)

    def resume(self, X: Any, *, callbacks: Callbacks = ()) -> Self:
        """Finish a `fit` on `X` that was stopped, interrupted or loaded from a checkpoint."""
        self._require_fitted()
        last = len(self.layers_) - 1
        if last >= self.n_kept_ and self._train(last, X, self.__dict__, "resume", callbacks):
            return self
        return self._grow(X, dict(self.__dict__), "fit", callbacks)

    def partial_fit(self, X: Any, y: Any = None, *, callbacks: Callbacks = ()) -> Self:
        """Make one pass over `X` with each layer in turn, keeping what was learned before."""
        if not hasattr(self, "layers_"):
            return self._grow(X, self._plan(X), "partial_fit", callbacks)
        for i in range(self.n_kept_, len(self.layers_)):
            if self._train(i, X, self.__dict__, "partial_fit", callbacks):
                return self
        return self._grow(X, dict(self.__dict__), "partial_fit", callbacks)

    def save(self, path: str | PathLike) -> None:
        """Write the fitted net to one .npz file, which `steerlab.load` opens."""
        self._require_fitted()
        storage.save(self, path)

    def _plan(self, X: Any) -> dict[str, Any]:
        """The attributes of a new run. They replace the old ones only at its first update."""
        self._check_layers()
        pools = self._pool_sizes()
        samples = Samples(X, ragged=True)
        sizes = [layer.filter_size for layer in self.layers]
        shapes = (
            {as_array(x).shape for x in X} if isinstance(X, list | tuple) else {samples.shape[1:]}
        )
        for shape in shapes:  # now, not after the lower layers have trained
            if len(shape) == 2 or self.layers[0].visible == "oriented":  # or the layer objects
                plane_shapes(shape[-2:], sizes, pools)

        seeds = np.random.default_rng(self.random_state).integers(2**63, size=len(self.layers))
        kept: list[ConvSteerRBM] = []
        waiting: list[ConvSteerRBM] = []
        for layer, seed in zip(self.layers, seeds.tolist(), strict=True):
            if self.keep_fitted and not waiting and hasattr(layer, "components_"):
                kept.append(deepcopy(layer))
                continue
            waiting.append(clone(layer).set_params(verbose=layer.verbose or self.verbose))
            if layer.random_state is None:
                waiting[-1].random_state = seed
        return {"layers_": kept, "waiting_": waiting, "pool_sizes_": pools, "n_kept_": len(kept)}

    def _grow(self, X: Any, run: dict[str, Any], method: str, callbacks: Callbacks) -> Self:
        """Train the layers that are waiting."""
        while run["waiting_"]:
            layer, *waiting = run["waiting_"]
            run = run | {"layers_": [*run["layers_"], deepcopy(layer)], "waiting_": waiting}
            if self._train(len(run["layers_"]) - 1, X, run, method, callbacks):
                break
        self.__dict__.update(run)
        return self

    def _train(self, i: int, X: Any, run: dict, method: str, callbacks: Callbacks) -> bool:
        """Call a method of layer `i` on its input, and say whether a callback stopped it."""
        layers, stopped = run["layers_"], False
        for below, pool in zip(layers[:i], run["pool_sizes_"][1:], strict=False):
            X = Posteriors(below, X, pool)

        def relay(_layer: Any, progress: Progress) -> bool:
            nonlocal stopped
            self.__dict__.update(run)  # the layer joins the net with its first update
            stopped = any([callback(self, progress) for callback in callbacks])
            return stopped

        getattr(layers[i], method)(X, callbacks=[relay])
        return stopped

    def _check_layers(self) -> None:
        layers = self.layers
        if not (
            isinstance(layers, list | tuple)
            and layers
            and all(isinstance(layer, ConvSteerRBM) for layer in layers)
        ):
            raise ValueError(f"layers must be a list of ConvSteerRBM models, not {layers!r}.")
        for layer in layers:
            layer._check_settings()
        if len(layers) > 1 and layers[0].transformations is not None:
            raise ValueError("Upper layers need rotations below them: leave transformations out.")
        for i, layer in enumerate(layers[1:], 1):
            if layer.visible != "oriented":
                raise ValueError(f"Layer {i} sees the layer below, so give it visible='oriented'.")
            if len({layer.n_rotations, layers[0].n_rotations} - {"auto"}) > 1:
                raise ValueError(
                    f"Layer {i} has n_rotations={layer.n_rotations}, but layer 0 has "
                    f"{layers[0].n_rotations}. All layers share one K: give it to the first alone."
                )

    def _pool_sizes(self) -> list[int]:
        gaps = len(self.layers) - 1
        sizes = np.ravel(self.pool_size).tolist() * (1 if np.ndim(self.pool_size) else gaps)
        if len(sizes) != gaps:
            raise ValueError(
                f"pool_size must be one number, or one for each of the {gaps} gaps between "
                f"layers, not {self.pool_size!r}."
            )
        for size in sizes:
            require_count("pool_size", size)
        return [1, *sizes]

    def _require_fitted(self) -> None:
        if not hasattr(self, "layers_"):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
