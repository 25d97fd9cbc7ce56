"""A machine whose hidden units each see one patch, and share their filters across the image."""

from math import prod

import numpy as np

from .._kernels import convolution, stamps
from .base import Hidden, Machine, Phase, kernel_key
from .sharing import Sharing
from .visible import Visible


class ConvMachine(Machine):
    """Kivinen and Williams, eqs. 3 and 4. There is a unit wherever the whole filter fits.

    `components` is (planes, size, size) for images, and (planes, lower planes, K, size, size) for
    oriented input, whose planes and orientations are treated alike here as channels.
    """

    def __init__(
        self, components: np.ndarray, hidden_bias: np.ndarray, visible: Visible, sharing: Sharing
    ) -> None:
        self.components, self.hidden_bias, self.visible = components, hidden_bias, visible
        self.sharing, self.off_weight = sharing, sharing.n_states
        self.size = components.shape[-1]
        self.views = sharing.views(components.reshape(len(components), -1).T)  # (pixels, K, planes)
        # The kernels skip the corners that no view reaches.
        self._filters = np.ascontiguousarray(self.views[sharing.support].T)
        self._filters = self._filters.reshape(-1, len(sharing.support))
        self._bias = np.repeat(hidden_bias, sharing.n_states)

    def drive(self, v: np.ndarray) -> np.ndarray:
        drive = convolution.correlate(*self._upward(v))
        return drive.reshape(len(v), len(self.components), -1, *drive.shape[-2:])

    def infer(
        self, v: np.ndarray, rng: np.random.Generator | None = None, posterior: bool = False
    ) -> Hidden:
        arguments = *self._upward(v), self.off_weight, kernel_key(rng), posterior
        return Hidden(*convolution.correlate_and_activate(*arguments))

    def field(self, state: np.ndarray) -> np.ndarray:
        shape = self._visible_shape(state)
        return stamps.stamp_filters(
            state, self._taps(shape), self._filters, _channels(shape)
        ).reshape(shape)

    def mean_field(self, posterior: np.ndarray) -> np.ndarray:
        """The average `field` under (n, planes, K, rows, cols) probabilities."""
        size, margin = self.size, [(0, 0)] * 3 + [(self.size - 1, self.size - 1)] * 2
        # Sending activity down is a correlation too, with the filters turned by half a turn.
        padded = np.pad(posterior, margin)
        padded = padded.reshape(_channels(padded.shape))
        views = self.views.reshape(-1, size, size, *self.views.shape[1:])[:, ::-1, ::-1]
        filters = views.transpose(0, 4, 3, 1, 2).reshape(len(views), -1)
        taps = _offsets(np.arange(filters.shape[1]), size, padded.shape)
        field = convolution.correlate(
            padded, convolution.Bank(filters, np.zeros(len(filters)), taps, size)
        )
        return field.reshape(self._visible_shape(posterior))

    def _statistics(self, phases: tuple[Phase, ...]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        planes, n_states = len(self.components), self.sharing.n_states
        patches = np.zeros_like(self._filters)
        hidden, visible = np.zeros(planes), np.zeros(len(self.visible.bias))
        for v, (on, state, posterior), weight, emphasis in phases:
            images, taps = v.reshape(_channels(v.shape)), self._taps(v.shape)
            factor = np.multiply(weight, emphasis, out=np.empty_like(on))
            if posterior is None:
                # Sampled states have the posterior as their mean, and nearly all of them are off.
                patches += stamps.sum_patches(images, taps, state, factor, n_states)
            else:  # as if every state were a plane of its own, always on
                weights = (posterior * factor[:, :, None]).reshape(_channels(posterior.shape))
                patches += stamps.sum_patches(images, taps, np.zeros_like(weights), weights, 1)
            hidden += np.einsum("npij,npij->p", factor, on)
            visible += weight * np.einsum("npi->p", v.reshape(len(v), len(visible), -1))
        by_view = np.zeros_like(self.views)
        by_view[self.sharing.support] = patches.reshape(planes, n_states, -1).T
        return self.sharing.pull_back(by_view).T.reshape(self.components.shape), hidden, visible

    def _upward(self, v: np.ndarray) -> tuple[np.ndarray, convolution.Bank]:
        filters = self.scaled(self._filters)  # the same drive as dividing v by σ, for less work
        layout = self._taps(v.shape), self.size, self.sharing.n_states, self.sharing.opposite
        return v.reshape(_channels(v.shape)), convolution.Bank(filters, self._bias, *layout)

    def _taps(self, shape: tuple[int, ...]) -> np.ndarray:
        return _offsets(self.sharing.support, self.size, shape)

    def _visible_shape(self, hidden: np.ndarray) -> tuple[int, ...]:
        rows, cols = (length + self.size - 1 for length in hidden.shape[-2:])
        return (len(hidden), *self.components.shape[1:-2], rows, cols)


def _channels(shape: tuple[int, ...]) -> tuple[int, ...]:
    """`shape` as (n, channels, rows, cols)."""
    return (shape[0], prod(shape[1:-2]), *shape[-2:])


def _offsets(pixels: np.ndarray, size: int, shape: tuple[int, ...]) -> np.ndarray:
    """Where flat `pixels` of a filter lie in a flat image of `shape`, from the filter's corner."""
    rows, cols = shape[-2:]
    return (pixels // size**2 * rows + pixels // size % size) * cols + pixels % size
