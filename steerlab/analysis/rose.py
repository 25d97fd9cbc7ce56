"""The directions in which an image's lines and edges run."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from ..validation import as_array, as_numbers, require_count, require_finite, require_number

FINE_BINS = 1800  # of 0.1°, from which the peak is read whatever bins are shown
PEAK_SMOOTHING = 4.0  # degrees
TILE = 512  # pixels on a side; memory does not grow with the image


@dataclass(frozen=True, repr=False, eq=False)
class OrientationRose:
    """A histogram of directions. 0° is horizontal, 90° vertical, and 45° rises to the right."""

    degrees: np.ndarray  #: (bins,): the centre of each bin, from 0 up to 180
    share: np.ndarray  #: (bins,): its fraction of the image's oriented contrast; they sum to 1
    peak: float  #: the commonest direction, in degrees from 0 up to 180
    alignment: float  #: 0 if no direction is favoured (or two at right angles), 1 if all agree

    def __repr__(self) -> str:
        return (
            f"lines run mostly at {round(self.peak, 1) % 180:.1f}° (alignment {self.alignment:.2f})"
        )


def orientation_rose(image: ArrayLike, *, bins: int = 36, scale: float = 1.0) -> OrientationRose:
    """The directions that the lines, fibres and edges of a grey image **run in**.

    Angles are counter-clockwise from horizontal as displayed, and a line has no head, so they
    stop at 180°. No model is involved, so they do not depend on the angle at which a filter
    happened to be learned. Each place votes for the direction across its local gradients, with
    their squared contrast (the structure tensor).

    Parameters
    ----------
    image : (rows, cols)
    bins : int
        Bins in 180°.
    scale : float
        σ of the gradient filter in pixels. Raise it for broad structures in fine noise.
    """
    require_count("bins", bins)
    require_number("scale", scale)
    pixels, reach = as_array(image), int(4 * scale + 0.5)
    if scale < 0.8:
        raise ValueError(f"scale must be 0.8 or more: at {scale} the grid would bias the angles.")
    if pixels.ndim != 2 or min(pixels.shape) <= 2 * reach:
        raise ValueError(
            f"Expected one grey image, over {2 * reach} pixels on a side, but got shape "
            f"{pixels.shape}. Make colour grey with skimage.color.rgb2gray; index into a stack."
        )
    fine = np.zeros(FINE_BINS)
    for top in range(reach, pixels.shape[0] - reach, TILE):
        for left in range(reach, pixels.shape[1] - reach, TILE):
            tile = pixels[top - reach : top + TILE + reach, left - reach : left + TILE + reach]
            fine += _votes(tile, scale, reach)
    if not fine.any():
        raise ValueError("The image is blank, so it has no directions. Check how it was loaded.")

    fine /= fine.sum()
    angles = np.arange(FINE_BINS) * 180 / FINE_BINS
    smooth = ndimage.gaussian_filter1d(fine, PEAK_SMOOTHING * FINE_BINS / 180, mode="wrap")
    share = np.bincount(np.floor(angles * bins / 180 + 0.5).astype(int) % bins, fine, bins)
    alignment = abs(fine @ np.exp(2j * np.radians(angles)))
    return OrientationRose(
        np.arange(bins) * 180 / bins, share, float(angles[smooth.argmax()]), float(alignment)
    )


def _votes(tile: np.ndarray, scale: float, reach: int) -> np.ndarray:
    """The fine histogram of one tile, less the rim where the gradient filter does not fit."""
    tile = as_numbers(tile)
    low, _ = require_finite(tile)
    tile = tile.astype(np.float64) - low
    down, right = (
        ndimage.gaussian_filter(tile, scale, order, radius=reach)[reach:-reach, reach:-reach]
        for order in [(1, 0), (0, 1)]
    )
    # A line runs at right angles to its gradient. Squaring doubles the angle, so that the two
    # sides of a line agree and can be averaged.
    doubled = ndimage.gaussian_filter((down + 1j * right) ** 2, 3 * scale, mode="constant")
    doubled = doubled[::2, ::2].ravel()
    index = np.rint(np.angle(doubled) / (2 * np.pi) * FINE_BINS).astype(int) % FINE_BINS
    return np.bincount(index, np.abs(doubled), FINE_BINS)
