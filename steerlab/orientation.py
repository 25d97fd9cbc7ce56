"""The dominant orientation of an image (Giuffrida and Tsaftaris, section 2.2)."""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from ._kernels.orientation import gradient_histograms
from .validation import as_numbers, require_count, require_finite, require_number, square_side


def orientation_histogram(images: ArrayLike, n_rotations: int, *, blur: float = 1.0) -> np.ndarray:
    """(n, S): how much of each image's Sobel gradient points in each of S directions.

    Bin s holds the directions from 360s/S up to 360(s+1)/S degrees, counter-clockwise from
    rightward; a gradient points from dark to bright. Each pixel votes with its gradient's magnitude
    times a centred Gaussian of σ = min(rows, cols)/5.

    Parameters
    ----------
    images : (n, rows, cols), or (n, D) for flattened square images
    n_rotations : int
        The number of bins, S.
    blur : float
        σ in pixels of a Gaussian blur applied first. Without it (0, as in the paper) the gradients
        of a black-and-white image take only a few directions.
    """
    require_count("n_rotations", n_rotations)
    require_number("blur", blur)
    stack = as_numbers(images)
    if stack.ndim == 2:
        side = square_side(stack.shape[1])
        stack = stack.reshape(len(stack), side, side)
    if stack.ndim != 3 or 0 in stack.shape[1:]:
        raise ValueError(f"Expected grey images of shape (n, rows, cols), but got {stack.shape}.")
    require_finite(stack)
    smooth, slope, window = _taps_and_window(*stack.shape[1:], blur)
    return gradient_histograms(stack, smooth, slope, window, n_rotations)


def dominant_orientation(images: ArrayLike, n_rotations: int, *, blur: float = 1.0) -> np.ndarray:
    """(n,): the fullest bin of each image's `orientation_histogram`."""
    return orientation_histogram(images, n_rotations, blur=blur).argmax(axis=1)


@lru_cache(maxsize=8)
def _taps_and_window(rows: int, cols: int, blur: float) -> tuple[np.ndarray, ...]:
    def bell(length: int, sigma: float) -> np.ndarray:
        return np.exp(-0.5 * ((np.arange(length) - (length - 1) / 2) / sigma) ** 2)

    gaussian = bell(2 * int(4 * blur + 0.5) + 1, blur) if blur else np.ones(1)
    smooth, slope = (np.convolve(gaussian / gaussian.sum(), t) for t in ([1, 2, 1], [-1, 0, 1]))
    sigma = min(rows, cols) / 5
    return smooth, slope, np.outer(bell(rows, sigma), bell(cols, sigma))
