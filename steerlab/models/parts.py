"""Preferences that keep an oriented layer's kernels as parts: a few inputs that go together.

Left to the likelihood, some planes fade, some come to detect silence, and the others learn only
which regions are busy. Kernels here are (planes, lower planes, K, size, size).
"""

import numpy as np

SHRINKAGE = 0.002  # an L1 penalty
NORM_RANGE = 1.3  # no kernel is stronger or weaker than the average by more than this factor
ACTIVITY_RANGE = 2.0  # nor on more or less often than its seed was, by more than this factor


def activity_slope(activity: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """The push on each bias that brings a plane's `activity` back near its `usual` one."""
    ratio = activity / usual
    allowed = np.clip(ratio, 1 / ACTIVITY_RANGE, ACTIVITY_RANGE)
    return 2 * np.maximum(1 - ratio / allowed, -3)


def constrained(kernels: np.ndarray, rate: float) -> np.ndarray:
    """The kernels shrunk toward zero, with no negative weight, and of similar strength."""
    kernels = np.maximum(kernels - SHRINKAGE * rate, 0)
    norms = np.sqrt(np.sum(kernels**2, axis=(1, 2, 3, 4), keepdims=True)) + 1e-12
    return kernels * (np.clip(norms, norms.mean() / NORM_RANGE, norms.mean() * NORM_RANGE) / norms)
