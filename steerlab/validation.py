"""Checks of arrays and settings, with errors that name the cause and the cure."""

import warnings
from collections.abc import Collection, Iterator
from math import isqrt
from numbers import Integral, Real
from os import PathLike
from typing import Any

import numpy as np
from scipy import fft, sparse


def as_array(X: Any) -> np.ndarray:
    """`X` as an array of real numbers. An array or memory map is not copied."""
    if np.ma.is_masked(X):
        raise ValueError("The input has masked values. Fill them first, as in X.filled(0).")
    if isinstance(X, Iterator):
        raise TypeError("A generator can be read only once. Pass list(...) of it, or an array.")
    try:
        array = X.toarray() if sparse.issparse(X) else np.asarray(X)
    except ValueError as error:
        raise ValueError(
            "The images differ in size. Cut patches of one size with sl.datasets.crops, or use "
            "ConvSteerRBM, which takes a list of any sizes."
        ) from error
    if array.dtype.kind == "c":
        raise ValueError("Complex data not supported: pass the real part or the magnitude.")
    if array.dtype.kind in "SU" or (array.size and isinstance(array.flat[0], PathLike)):
        raise ValueError(
            "Expected numbers, not text or paths. Read a file with sl.datasets.read_image, and a "
            "folder with sl.datasets.ImageFolder."
        )
    return array if array.dtype.kind in "biuf" else array.astype(np.float32)


def as_numbers(X: Any) -> np.ndarray:
    """`X` as a C-ordered float32 array, which may be `X` itself and so must not be changed."""
    if type(X) is np.ndarray and X.dtype == np.float32:
        return np.asarray(X, order="C")
    array = as_array(X)
    with np.errstate(over="ignore"):  # what overflows is reported as infinity
        return np.asarray(array, np.float32, order="C")


def require_finite(array: np.ndarray) -> tuple[float, float]:
    """Return the least and the greatest value, which must be finite."""
    low, high = (float(array.min()), float(array.max())) if array.size else (0.0, 0.0)
    if not np.isfinite(low - high):
        found = "NaN" if np.isnan(low) else "infinity, or a value too large for float32"
        raise ValueError(f"The input contains {found}. Replace such values, or drop those images.")
    return low, high


def require_whitened(crops: np.ndarray) -> None:
    """Refuse (n, rows, cols) images that are mostly slow changes of brightness."""
    n, rows, cols = crops.shape
    if min(rows, cols) < 12 or not crops.any():
        return
    crops = crops / np.abs(crops).max()
    power, mean = np.mean(crops**2), crops.mean()
    blocks = crops[:, : rows // 8 * 8, : cols // 8 * 8].reshape(n, rows // 8, 8, cols // 8, 8)
    slow = np.mean(blocks.mean(axis=(2, 4)) ** 2) / np.mean(blocks**2 + 1e-30)
    # A blurry image is slow even when whitened. But whitening leaves nothing at all of the finest
    # chessboard, where any raw image has at least its rounding noise.
    finest = fft.dctn(crops, axes=(1, 2), norm="ortho")[:, -(rows // 12) :, -(cols // 12) :]
    if mean**2 > 0.2 * power or (slow > 0.5 and np.mean(finest**2) > 1e-6 * power):
        raise ValueError(
            f"These images are not whitened: {slow:.0%} of their power is in the mean brightness "
            "of 8×8 blocks, so the filters would learn only noise. Pass each through "
            "sl.datasets.whiten, or use ImageFolder(path, whitened=True)."
        )
    if slow > 0.8:
        warnings.warn(
            f"These images are so smooth ({slow:.0%} of their power is in the mean brightness of "
            "8×8 blocks) that a small filter may find nothing. Shrink them fourfold, then whiten; "
            "ImageFolder(path, whitened=True, longest_side=...) does both.",
            stacklevel=2,
        )


def warn_if_raw(images: np.ndarray) -> None:
    """Warn of (n, rows, cols) pictures as read from a file, where whitened ones are expected.

    Whitened images are half negative. Small, blank and mostly black ones pass, as test patterns.
    """
    sample = images[0, ::3, ::3]
    if min(images.shape[1:]) >= 64 and sample.min() >= 0 and 0 < np.median(sample) < sample.max():
        warnings.warn(
            "These images are not whitened (no pixel is negative), so a model that learned from "
            "whitened ones will misread them. Pass each through sl.datasets.whiten, or use "
            "ImageFolder(path, whitened=True).",
            stacklevel=2,
        )


def warn_if_faint(mean: float, variance: float) -> None:
    """Warn of grey levels that vary far less than binary units with their mean would."""
    if variance < 0.05 * mean * (1 - mean):
        warnings.warn(
            f"These images are too faint for binary units: their grey levels spread by only "
            f"{variance**0.5:.2g} about {mean:.2g}, so the filters would learn noise. Threshold "
            "them, or pass each through sl.datasets.whiten and use visible='gaussian'.",
            stacklevel=2,
        )


def square_side(n_pixels: int) -> int:
    """The side of a flattened square image."""
    if isqrt(n_pixels) ** 2 != n_pixels:
        raise ValueError(
            f"Rows of {n_pixels} numbers are not flattened square images. Pass the images with "
            "shape (n, rows, cols), or one image as image[None]."
        )
    return isqrt(n_pixels)


def require_count(name: str, value: object, least: int = 1) -> None:
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < least:
        raise ValueError(f"{name} must be a whole number, {least} or more, not {value!r}.")


def require_number(name: str, value: object, below: float = np.inf, zero: bool = True) -> None:
    if not isinstance(value, Real) or not 0 <= float(value) < below or (value == 0 and not zero):
        limits = ("0 or more" if zero else "above 0") + (f" and below {below}" * (below < np.inf))
        raise ValueError(f"{name} must be a number, {limits}, not {value!r}.")


def require_choice(name: str, value: object, choices: Collection[object]) -> None:
    if value not in tuple(choices):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")
