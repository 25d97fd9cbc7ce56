"""Weight sharing: from canonical filters to all their views, and from views' gradients back."""

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache, partial
from math import gcd

import numpy as np
from scipy import sparse

from .._kernels.products import matmul
from .._kernels.sparse import SparseRows
from .._kernels.update import Pairs
from ..transforms import sparse_rotations

DENSE_ABOVE = 0.3  # share of non-zeros beyond which a list of them no longer pays


class Sharing:
    """K matrices of shape (D, D), applied to filters that are the columns of a (D, units) array.

    Half and quarter turns only reorder pixels. If the matrices fall into Q equal sectors that
    differ by such turns, ``v[orders[q]]`` is v turned back from sector q to the first.
    """

    def __init__(self, matrices: Sequence, orders: np.ndarray | None = None) -> None:
        self.n_states, self.orders = len(matrices), orders
        self._first_matrices = matrices[: len(matrices) // (1 if orders is None else len(orders))]
        stacked = sparse.vstack([sparse.csr_array(matrix) for matrix in matrices], format="csr")
        # Reorder the rows from (k, pixel) to (pixel, k), the layout that the kernels use.
        stacked = stacked[np.arange(stacked.shape[0]).reshape(self.n_states, -1).T.ravel()]
        self.support = np.flatnonzero(
            np.diff(stacked.indptr).reshape(-1, self.n_states).any(axis=1)
        )
        self.forward, self.backward = sparse_rows(stacked), sparse_rows(stacked.T.tocsr())
        self._products: list[Callable] = [self.forward.__matmul__, self.backward.__matmul__]
        if stacked.nnz > DENSE_ABOVE * np.prod(stacked.shape):  # as harmonic rotations are
            self._products = [
                partial(matmul, m.astype(np.float32).toarray("F")) for m in (stacked, stacked.T)
            ]

    @cached_property
    def sector(self) -> "Sharing":
        """The first sector's views, which are all that is needed if the images turn instead."""
        return self if self.orders is None else Sharing(self._first_matrices)

    @cached_property
    def upright(self) -> "Sharing":
        """The first view alone."""
        return Sharing(self._first_matrices[:1])

    @cached_property
    def opposite(self) -> np.ndarray:
        """Where in `support` half a turn takes each pixel of it; empty if that is no view."""
        if self.orders is None:
            return np.empty(0, np.intp)
        return np.searchsorted(self.support, self.orders[len(self.orders) // 2, self.support])

    def views(self, filters: np.ndarray) -> np.ndarray:
        """(D, K, units): R⁽ᵏ⁾ w (Kivinen and Williams, eq. 1)."""
        return self._products[0](filters).reshape(len(filters), self.n_states, -1)

    def pull_back(self, gradient: np.ndarray) -> np.ndarray:
        """(D, units): Σₖ R⁽ᵏ⁾ᵀ gₖ, the chain rule through `views` (eq. 8)."""
        return self._products[1](gradient.reshape(-1, gradient.shape[-1]))

    def pull_back_pairs(self, v: np.ndarray, h: np.ndarray) -> np.ndarray | Pairs:
        """(units, D): `pull_back` of the sum of v ⊗ h over samples, where h is (n, K · units)."""
        return self.pull_back(matmul(v.T, h).reshape(v.shape[1], self.n_states, -1)).T


class NoSharing(Sharing):
    """The plain RBM's single view, which is the filter itself."""

    def __init__(self) -> None:
        self.n_states, self.orders = 1, None

    def views(self, filters: np.ndarray) -> np.ndarray:
        return filters[:, None]

    def pull_back(self, gradient: np.ndarray) -> np.ndarray:
        return gradient[:, 0]

    def pull_back_pairs(self, v: np.ndarray, h: np.ndarray) -> np.ndarray | Pairs:
        return Pairs(v, h)


@lru_cache(maxsize=8)
def rotation_sharing(size: int, n_rotations: int, interpolation: str) -> Sharing:
    """Views that turn a (size, size) filter."""
    return Sharing(sparse_rotations(size, n_rotations, interpolation), _orders(size, n_rotations))


@lru_cache(maxsize=8)
def oriented_sharing(size: int, n_rotations: int, interpolation: str, planes: int) -> Sharing:
    """Views that turn each slice of a (planes, K, size, size) kernel and shift the slices (eq. 5).

    Slice m of view k is canonical slice (m − k) mod K, turned by 360k/K degrees.
    """
    turns = sparse_rotations(size, n_rotations, interpolation)
    shifts = [np.roll(np.eye(n_rotations), k, axis=0) for k in range(n_rotations)]
    return Sharing([
        sparse.kron(sparse.kron(sparse.eye_array(planes), shift, "csr"), turn, "csr")
        for shift, turn in zip(shifts, turns, strict=True)
    ], _orders(size, n_rotations, (planes, n_rotations)))  # fmt: skip


def _orders(size: int, n_rotations: int, slices: tuple[int, int] = (1, 1)) -> np.ndarray | None:
    """(Q, D): the turns back by each of the half or quarter turns that are among the K."""
    n_sectors = gcd(n_rotations, 4)
    index = np.arange(np.prod(slices) * size**2, dtype=np.uint32).reshape(*slices, size, size)
    orders = [
        np.rot90(np.roll(index, -q * n_rotations // n_sectors, 1), -q * 4 // n_sectors, (2, 3))
        for q in range(n_sectors)
    ]
    return np.reshape(orders, (n_sectors, -1)) if n_sectors > 1 else None


def sparse_rows(matrix: sparse.csr_array) -> SparseRows:
    bounds, index = matrix.indptr.astype(np.intp), matrix.indices.astype(np.int32)
    return SparseRows(bounds[:-1], bounds[1:], index, matrix.data.astype(np.float32))
