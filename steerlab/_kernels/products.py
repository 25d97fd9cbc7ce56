"""Matrix products that skip zeros, which is most of a digit and of a sampled hidden layer.

They stand in for BLAS, whose threads would fight numba's for the cores and whose rounding can
depend on the number of threads.
"""

from typing import NamedTuple

import numpy as np
from numba import prange

from .compiling import Array, inlined, kernel, plain, run, share_of, threaded
from .vector import LANES, load, repeat, store

DENSE_ABOVE = 0.3  # share of non-zeros beyond which skipping the zeros no longer pays
ROWS = 4  # rows of a dense product that are summed together in registers
WIDE = 4 * LANES  # columns of a sparse product that are summed together


class SparseRows(NamedTuple):
    """Row i holds value[j] in column indices[j], for j from start[i] up to stop[i]."""

    start: Array
    stop: Array
    indices: Array
    value: Array


def matmul(a: Array | SparseRows, b: Array) -> Array:
    """``a @ b`` in float32. Skipping zeros changes the time taken, never the result."""
    if not isinstance(a, SparseRows):
        if b.shape[1] <= LANES // 2 < len(a) and a.flags.f_contiguous:
            return matmul(b.T, a.T).T  # the long side fills the vectors better
        if b.shape[1] < LANES or _mostly_non_zero(a):
            out = np.empty((len(a), b.shape[1]), np.float32)
            run(
                _dense, _dense_threads, a.size * max(b.shape[1], LANES), *_strided(a), plain(b), out
            )
            return out
        a = compress(a)
    padded = at_least_one_vector(b)
    out = np.empty((len(a.start), padded.shape[1]), np.float32)
    run(_sparse, _sparse_threads, len(a.value) * padded.shape[1], *a, padded, out)
    return out[:, : b.shape[1]]


def compress(a: Array) -> SparseRows:
    """List the non-zeros of each row."""
    start = np.arange(0, a.size, a.shape[1])
    rows = SparseRows(start, start.copy(), np.empty(a.size, np.int32), np.empty(a.size, np.float32))
    run(_compress, _compress_threads, 20 * a.size, *_strided(a), *rows)
    return rows


def at_least_one_vector(b: Array) -> Array:
    """`b` with columns of zeros added if it is too narrow for `sum_rows`."""
    if b.shape[1] >= LANES:
        return plain(b)
    padded = np.zeros((len(b), LANES), np.float32)
    padded[:, : b.shape[1]] = b
    return padded


def _strided(a: Array) -> tuple[Array, int, int]:
    """The numbers, and the steps to the next row and column: a transpose needs no copy."""
    if a.flags.f_contiguous:
        return plain(a.T).ravel(), 1, a.shape[0]
    return plain(a).ravel(), a.shape[1], 1


def _mostly_non_zero(a: Array) -> bool:
    sample = a.ravel("K")[::61]
    return int(np.count_nonzero(sample != 0)) > DENSE_ABOVE * len(sample)


@inlined
def multiply_panel(
    a: Array, down: int, across: int, rows: range, panel: Array, out: Array, column: int
) -> None:
    """Set one vector's worth of columns of `out`, in `rows`, to ``a @ panel``."""
    depth, width, last = len(panel), out.shape[1], rows.stop - 1
    for i0 in range(rows.start, rows.stop, ROWS):
        i1, i2, i3 = min(i0 + 1, last), min(i0 + 2, last), min(i0 + 3, last)
        s0 = s1 = s2 = s3 = repeat(0)
        for j in range(depth):
            b = load(panel, j * LANES, LANES)
            s0 = s0 + a[np.uintp(i0 * down + j * across)] * b
            s1 = s1 + a[np.uintp(i1 * down + j * across)] * b
            s2 = s2 + a[np.uintp(i2 * down + j * across)] * b
            s3 = s3 + a[np.uintp(i3 * down + j * across)] * b
        store(out, i0 * width + column, s0, width - column)
        store(out, i1 * width + column, s1, width - column)
        store(out, i2 * width + column, s2, width - column)
        store(out, i3 * width + column, s3, width - column)


@inlined
def sum_rows(
    index: Array, value: Array, start: int, stop: int, b: Array, out: Array, at: int, column: int
) -> None:
    """Write WIDE columns of Σ value[j] · b[index[j]] into the row of `out` at flat index `at`."""
    width = b.shape[1]
    if width == LANES:
        s0 = repeat(0)
        for j in range(start, stop):
            s0 = s0 + value[np.uintp(j)] * load(b, index[np.uintp(j)] * LANES, LANES)
        store(out, at, s0, LANES)
        return
    # At the right edge the vectors overlap, and compute some columns twice.
    c0, c1 = min(column, width - LANES), min(column + LANES, width - LANES)
    c2, c3 = min(column + 2 * LANES, width - LANES), min(column + 3 * LANES, width - LANES)
    s0 = s1 = s2 = s3 = repeat(0)
    for j in range(start, stop):
        row, weight = index[np.uintp(j)] * width, value[np.uintp(j)]
        s0 = s0 + weight * load(b, row + c0, LANES)
        s1 = s1 + weight * load(b, row + c1, LANES)
        s2 = s2 + weight * load(b, row + c2, LANES)
        s3 = s3 + weight * load(b, row + c3, LANES)
    store(out, at + c0, s0, LANES)
    store(out, at + c1, s1, LANES)
    store(out, at + c2, s2, LANES)
    store(out, at + c3, s3, LANES)


@kernel
def _dense(share: int, shares: int, a: Array, down: int, across: int, b: Array, out: Array) -> None:
    depth, width = b.shape
    panel = np.empty((depth, LANES), np.float32)
    panels, blocks = -(-width // LANES), -(-len(out) // ROWS)
    tasks = share_of(panels * blocks, share, shares)
    for p in range(tasks.start // blocks, -(-tasks.stop // blocks)):
        for j in range(depth):
            at = j * width + p * LANES
            store(panel, j * LANES, load(b, at, b.size - at), LANES)
        first = max((tasks.start - p * blocks) * ROWS, 0)
        stop = min((tasks.stop - p * blocks) * ROWS, len(out))
        multiply_panel(a, down, across, range(first, stop), panel, out, p * LANES)


@kernel
def _sparse(
    share: int,
    shares: int,
    start: Array,
    stop: Array,
    index: Array,
    value: Array,
    b: Array,
    out: Array,
) -> None:
    width = b.shape[1]
    # Keep to a strip of b that the cache can hold while the rows of the result go by.
    strip = WIDE * max(1, 100_000 // (WIDE * len(b)))
    for left in range(0, width, strip):
        for i in share_of(len(out), share, shares):
            for column in range(left, min(left + strip, width), WIDE):
                sum_rows(index, value, start[i], stop[i], b, out, i * width, column)


@kernel
def _compress(
    share: int,
    shares: int,
    a: Array,
    down: int,
    across: int,
    start: Array,
    stop: Array,
    index: Array,
    value: Array,
) -> None:
    for i in share_of(len(start), share, shares):
        at = start[i]
        for j in range(len(a) // len(start)):
            # Always write, and move on only after a non-zero: there is no branch to mispredict.
            x = a[np.uintp(i * down + j * across)]
            index[np.uintp(at)], value[np.uintp(at)] = j, x
            at += x != 0
        stop[i] = at


@threaded
def _dense_threads(shares: int, arguments: tuple) -> None:
    for share in prange(shares):
        _dense(share, shares, *arguments)


@threaded
def _sparse_threads(shares: int, arguments: tuple) -> None:
    for share in prange(shares):
        _sparse(share, shares, *arguments)


@threaded
def _compress_threads(shares: int, arguments: tuple) -> None:
    for share in prange(shares):
        _compress(share, shares, *arguments)
