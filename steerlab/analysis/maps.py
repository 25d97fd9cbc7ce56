"""Orientation maps of images of any size, worked out a tile at a time."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from math import isqrt
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..datasets import preprocessing
from ..models import ConvSteerRBM
from ..validation import as_array, require_choice, require_count
from .rose import orientation_rose

TILE = 2**20  # probabilities that are held at once


@dataclass(frozen=True, repr=False, eq=False)
class OrientationMap:
    """What one feature plane sees at each pixel. Where the filter does not fit, `on` is 0."""

    on: np.ndarray  #: (rows, cols): p(h = 1 | v) of the unit centred on each pixel
    rotation: np.ndarray  #: (rows, cols): its likeliest k
    views: np.ndarray  #: (K, size, size): the filter at each k

    @property
    def degrees(self) -> np.ndarray:
        """(rows, cols): how far the filter is turned, from the angle at which it was learned."""
        return self._angles.astype(np.float32)[self.rotation]

    @property
    def direction(self) -> np.ndarray:
        """(rows, cols): the way that the line or edge runs, from 0° (horizontal) up to 180°.

        Unlike `degrees`, it can be compared between models and with `orientation_rose`.
        """
        return self._directions.astype(np.float32)[self.rotation]

    def mean_direction(self, threshold: float = 0.0) -> tuple[float, float]:
        """The mean of `direction` weighted by `on`, and the alignment, from 0 (none) to 1.

        Angles are doubled for averaging, since a line has no head. Only units whose `on` is at
        least `threshold` count; if there are none, the direction is NaN.
        """
        votes = np.zeros(len(self.views))
        for on, rotation in zip(self.on, self.rotation, strict=True):
            votes += np.bincount(rotation, on * (on >= threshold), len(votes))
        if not votes.any():
            return np.nan, 0.0
        mean = votes @ np.exp(2j * np.radians(self._directions)) / votes.sum()
        return float(np.angle(mean, deg=True) / 2 % 180), float(abs(mean))

    def preview(self, longest_side: int = 800) -> np.ndarray:
        """A small (K, rows, cols) posterior for `plot.orientation_map`.

        Each block of pixels shows its most active unit, so thin edges stay bright.
        """
        require_count("longest_side", longest_side)
        block = -(-max(self.on.shape) // longest_side)
        on, rotation = self.on[::block, ::block].copy(), self.rotation[::block, ::block].copy()
        for down, right in product(range(block), repeat=2):
            rival = self.on[down::block, right::block]
            part = np.s_[: rival.shape[0], : rival.shape[1]]
            np.copyto(
                rotation[part], self.rotation[down::block, right::block], where=rival > on[part]
            )
            np.maximum(on[part], rival, out=on[part])
        return on * (rotation == np.arange(len(self.views))[:, None, None])

    def colours(self, period: float = 360, limit: float = 1.0) -> np.ndarray:
        """(rows, cols, 3) uint8 at full size, coloured as by `plot.orientation_map`."""
        from ..plot import rgb  # which imports this package

        palette = rgb.orientation(self._angles, period=period)
        picture = np.empty((*self.on.shape, 3), np.uint8)
        for row, on, rotation in zip(picture, self.on, self.rotation, strict=True):
            row[:] = palette[rotation] * np.minimum(on / limit, 1)[:, None]
        return picture

    @cached_property
    def _directions(self) -> np.ndarray:
        return np.array([orientation_rose(np.pad(view, 12)).peak for view in self.views])

    @property
    def _angles(self) -> np.ndarray:
        return 360 * np.arange(len(self.views)) / len(self.views)

    def __repr__(self) -> str:
        rows, cols = self.on.shape
        return f"orientation map of {rows}×{cols} pixels, {self.on.mean():.1%} on"


def orientation_map(
    model: Any, image: ArrayLike, *, plane: int = 0, whiten: bool | str = "auto"
) -> OrientationMap:
    """The likeliest rotation, and the probability of being on, at every pixel of a grey image.

    It sums up ``model.posterior([image])[0, plane]`` in 5 bytes a pixel and never holds the whole
    of it. Tiles overlap by the filter's reach and are whitened as one image, so there are no seams.

    Parameters
    ----------
    model : ConvSteerRBM
        Fitted on pixels. Of a `SteerDBN`, pass ``net.layers_[0]``.
    image : (rows, cols)
    plane : int
    whiten : bool or "auto"
        "auto" whitens for Gaussian units, unless negative pixels show that it has been done.
    """
    if not isinstance(model, ConvSteerRBM) or model.visible == "oriented":
        raise TypeError(
            f"An orientation map needs a ConvSteerRBM that was fitted on pixels, not {model!r}. "
            "Of a SteerDBN, pass net.layers_[0]."
        )
    require_choice("whiten", whiten, ("auto", True, False))
    views, pixels = model.views(), as_array(image)
    n_planes, n_states, size, _ = views.shape
    if not isinstance(plane, Integral) or not 0 <= plane < n_planes:
        raise ValueError(f"plane must be from 0 to {n_planes - 1}, not {plane!r}.")
    if pixels.ndim != 2 or min(pixels.shape) < size:
        raise ValueError(
            f"Expected one grey image of at least {size}×{size} pixels, but got shape "
            f"{pixels.shape}. Make colour grey with skimage.color.rgb2gray; index into a stack."
        )
    if whiten == "auto":
        whiten = model.visible == "gaussian" and bool(pixels.min() >= 0)
    if whiten:
        pixels = preprocessing.whiten(pixels)

    on = np.zeros(pixels.shape, np.float32)
    rotation = np.zeros(pixels.shape, np.min_scalar_type(n_states - 1))
    side, centre = max(32, isqrt(TILE // (n_planes * n_states))), (size - 1) // 2
    for top, left in product(*(range(0, length - size + 1, side) for length in pixels.shape)):
        tile = pixels[top : top + side + size - 1, left : left + side + size - 1]
        posterior = model.posterior(tile[None])[0, plane]
        _, rows, cols = posterior.shape
        place = np.s_[top + centre : top + centre + rows, left + centre : left + centre + cols]
        on[place], rotation[place] = np.minimum(posterior.sum(axis=0), 1), posterior.argmax(axis=0)
    return OrientationMap(on, rotation, views[plane])
