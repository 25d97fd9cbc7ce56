"""Checks of arrays and settings, with errors that name the cause and the cure."""

from collections.abc import Collection
from math import isqrt
from numbers import Integral, Real
from typing import Any

import numpy as np
from scipy import sparse


def as_array(X: Any) -> np.ndarray:
    """`X` as an array of real numbers. An array or memory map is not copied."""
    if np.ma.is_masked(X):
        raise ValueError("The input has masked values. Fill them first, as in X.filled(0).")
    try:
        array = X.toarray() if sparse.issparse(X) else np.asarray(X)
    except ValueError as error:
        raise ValueError("The images differ in size. Crop or resize them to one size.") from error
    if array.dtype.kind == "c":
        raise ValueError("Complex data not supported: pass the real part or the magnitude.")
    if array.dtype.kind in "SU":
        raise ValueError("Expected numbers, not text. Read files with sl.datasets.read_image.")
    return array if array.dtype.kind in "biuf" else array.astype(np.float32)


def as_numbers(X: Any) -> np.ndarray:
    """`X` as a C-ordered float32 array, which may be `X` itself and so must not be changed."""
    array = as_array(X)
    if array.dtype == np.float32:
        return np.asarray(array, order="C")
    with np.errstate(over="ignore"):  # what overflows is reported as infinity
        return np.asarray(array, np.float32, order="C")


def require_finite(array: np.ndarray) -> tuple[float, float]:
    """Return the least and the greatest value, which must be finite."""
    low, high = (float(array.min()), float(array.max())) if array.size else (0.0, 0.0)
    if not np.isfinite(low - high):
        found = "NaN" if np.isnan(low) else "infinity, or a value too large for float32"
        raise ValueError(f"The input contains {found}. Replace such values, or drop those images.")
    return low, high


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
