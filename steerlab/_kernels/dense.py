"""The products of a dense model in which a unit, or an image, picks one of K weight matrices.

Weights are laid out as (pixels, K, units).
"""

import numpy as np
from numba import prange

from .compiling import Array, kernel, plain, run, share_of, threaded
from .products import product
from .sparse import SparseRows, compress, sum_rows
from .vector import LANES, load, store

BLOCK = 4  # pixels whose weights stay in cache while every image visits them
STRETCH = 16  # pixels that are turned before each product


def sum_chosen_views(views: Array, state: Array) -> Array:
    """(n, pixels): the sum of views[:, k, j] over the units j that are on in state k."""
    n_pixels, _, n_units = views.shape
    on = compress(state + np.float32(1))  # off becomes 0, and state k becomes k + 1
    out = np.empty((len(state), n_pixels), np.float32)
    flat = plain(views).reshape(n_pixels, -1)
    run(_chosen, _chosen_threads, 4 * n_units * out.size, flat, n_units, *on, out)
    return out


def turned_products(turns: SparseRows, which: Array, s: Array, v: Array, h: Array) -> Array:
    """(pixels, S, units): for each t, the sum of (turn which[t, s[i]] of v[i]) ⊗ h[i].

    `turns` has the rows (pixel, turn). An image whose entry in `which` is −1 is left out.
    """
    order = np.argsort(s, kind="stable")  # so that images that turn alike lie side by side
    bounds = np.searchsorted(s[order], np.arange(len(which) + 1))
    out = np.empty((v.shape[1], len(which), h.shape[1]), np.float32)
    arguments = *turns, plain(which, np.int32), bounds, plain(v[order].T), h[order], out
    run(_turned, _turned_threads, out.size * len(v), *arguments)
    return out


@kernel
def _chosen(
    share: int, shares: int, views: Array, n_units: int,
    start: Array, stop: Array, unit: Array, state: Array, out: Array,
) -> None:  # fmt: skip
    column = np.empty(len(unit), np.uint32)
    for i in range(len(out)):
        for j in range(start[i], stop[i]):
            column[j] = (int(state[j]) - 1) * n_units + unit[j]
    last = len(views) - 1
    for block in share_of(-(-len(views) // BLOCK), share, shares):
        p0 = block * BLOCK
        p1, p2, p3 = min(p0 + 1, last), min(p0 + 2, last), min(p0 + 3, last)
        w0, w1, w2, w3 = views[p0], views[p1], views[p2], views[p3]
        for i in range(len(out)):
            s0 = s1 = s2 = s3 = np.float32(0)
            for j in range(start[i], stop[i]):
                c = column[np.uintp(j)]
                s0, s1, s2, s3 = s0 + w0[c], s1 + w1[c], s2 + w2[c], s3 + w3[c]
            out[i, p0], out[i, p1], out[i, p2], out[i, p3] = s0, s1, s2, s3


@kernel
def _turned(
    share: int, shares: int, start: Array, stop: Array, index: Array, value: Array,
    which: Array, bounds: Array, images: Array, hidden: Array, out: Array,
) -> None:  # fmt: skip
    (n_pixels, n_matrices, width), n = out.shape, len(hidden)
    n_turns = len(start) // n_pixels
    turned = np.zeros((n_turns + 2) * n + LANES, np.float32)  # starts with turn −1, all zero
    seen = np.empty(STRETCH * n_matrices * n + LANES, np.float32)  # by each matrix, in each image
    pixels, no_bias = share_of(n_pixels, share, shares), np.empty(0, np.float32)
    for first in range(pixels.start, pixels.stop, STRETCH):
        count = min(STRETCH, pixels.stop - first)
        for p in range(count):
            for turn in range(n_turns):
                row = (first + p) * n_turns + turn
                sum_rows(index, value, start[row], stop[row], images, turned, (turn + 1) * n)
            for t in range(n_matrices):
                for s in range(n_matrices):  # each copy overruns, into what the next one writes
                    for i in range(bounds[s], bounds[s + 1], LANES):
                        brightness = load(turned, (which[t, s] + 1) * n + i, LANES)
                        store(seen, (p * n_matrices + t) * n + i, brightness, LANES)
        part = out[first : first + count].reshape(count * n_matrices, width)
        zero, one = np.intp(0), np.intp(1)  # literals would compile `product` a second time
        product(zero, one, seen[: len(part) * n], n, one, hidden, no_bias, 1.0, 0.0, part)


@threaded
def _chosen_threads(shares: int, arguments: tuple) -> None:
    for share in prange(shares):
        _chosen(share, shares, *arguments)


@threaded
def _turned_threads(shares: int, arguments: tuple) -> None:
    for share in prange(shares):
        _turned(share, shares, *arguments)
