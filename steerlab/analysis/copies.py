"""How many filters are the same filter at another angle."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..transforms import disk, sparse_rotation
from ..validation import require_count, require_number
from ._inputs import filter_images


@dataclass(frozen=True, repr=False, eq=False)
class RotatedCopies:
    """Which filters match which, once turned."""

    filters: np.ndarray  #: (n, size, size)
    similarity: np.ndarray  #: (n, n): the greatest correlation of filter i, turned, with filter j
    degrees: np.ndarray  #: (n, n): the turn of filter i that gives it
    is_copy: np.ndarray  #: (n,): whether a filter matches another after turning, but not before
    families: list[np.ndarray]  #: a filter's index and then those that match it; largest first

    @property
    def count(self) -> int:
        """The number of filters that are a rotated copy of at least one other."""
        return int(self.is_copy.sum())

    @property
    def n_distinct(self) -> int:
        """The number of filters left if each family keeps only its first."""
        return len(self.families)

    def __repr__(self) -> str:
        return (
            f"{self.count} of {len(self.filters)} filters are rotated copies of another; "
            f"{self.n_distinct} would do if they could turn"
        )


def rotated_copies(model: Any, *, threshold: float = 0.8, n_angles: int = 72) -> RotatedCopies:
    """Find the filters that are rotated copies of each other.

    Two filters match if their correlation on the inscribed disk reaches `threshold` at one of
    `n_angles` turns about the centre. Those that match unturned, such as two round blobs, are in
    one family but do not count as *rotated* copies.

    Parameters
    ----------
    model : fitted model, or (n, size, size) filters
    threshold : float
        A correlation, between 0 and 1.
    """
    require_number("threshold", threshold, below=1, zero=False)
    require_count("n_angles", n_angles)
    filters = filter_images(model)
    n, size, cols = filters.shape
    if size != cols:
        raise ValueError(f"Only square filters can be turned, not {size}×{cols}. Crop them first.")
    flat, inside = filters.reshape(n, -1), disk(size).ravel()
    upright = _standardised(flat[:, inside])
    unturned = upright @ upright.T
    similarity, degrees = unturned.copy(), np.zeros((n, n))
    for angle in np.arange(1, n_angles) * 360 / n_angles:
        turned = (sparse_rotation(size, angle) @ flat.T).T
        correlation = _standardised(turned[:, inside]) @ upright.T
        better = correlation > similarity + 1e-9
        similarity[better], degrees[better] = correlation[better], angle

    itself = np.eye(n, dtype=bool)
    match = (np.maximum(similarity, similarity.T) >= threshold) | itself
    is_copy = (match & (unturned < threshold) & ~itself).any(axis=1)
    return RotatedCopies(filters, similarity, degrees, is_copy, _families(match, degrees))


def _standardised(rows: np.ndarray) -> np.ndarray:
    """Zero mean and unit norm, so that dot products are correlations. Flat rows become zero."""
    centred = rows - rows.mean(axis=1, keepdims=True)
    norm = np.linalg.norm(centred, axis=1, keepdims=True)
    varies = norm > 1e-9 * np.linalg.norm(rows, axis=1, keepdims=True)
    return centred / np.where(varies, norm, np.inf)


def _families(match: np.ndarray, degrees: np.ndarray) -> list[np.ndarray]:
    """Again and again, take the filter with the most matches left, and those in order of angle."""
    left, families = np.ones(len(match), bool), []
    while left.any():
        head = int(np.argmax(match[:, left].sum(axis=1) * left))
        left[head] = False
        others = np.flatnonzero(match[head] & left)
        left[others] = False
        families.append(np.r_[head, others[np.argsort(degrees[head, others])]])
    return families
