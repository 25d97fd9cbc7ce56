"""The products of a dense model in which a unit, or an image, picks one of K weight matrices.

Weights are laid out as (pixels, K, units).
"""

import numpy as np
from numba import prange

from .compiling import Array, kernel, plain, run, share_of, threaded
from .products import WIDE, SparseRows, at_least_one_vector, compress, sum_rows

BLOCK = 4  # pixels whose weights stay in cache while every image visits them


def sum_chosen_views(views: Array, state: Array) -> Array:
    """(n, pixels): the sum of views[:, k, j] over the units j that are on in state k."""
    n_pixels, _, n_units = views.shape
    on = compress(state + np.float32(1))  # off becomes 0, and state k becomes k + 1
    out = np.empty((len(state), n_pixels), np.float32)
    flat = plain(views).reshape(n_pixels, -1)
    run(_chosen, _chosen_threads, 4 * n_units * out.size, flat, n_units, *on, out)
    return out


def turned_products(turns: SparseRows, which: Array, v: Array, h: Array) -> Array:
    """(pixels, S, units): for each t, the sum over images i of (turn which[t, i] of v[i]) ⊗ h[i].

    `turns` has the rows (pixel, turn). An image whose entry in `which` is −1 is left out.
    """
    images, hidden = at_least_one_vector(v.T), at_least_one_vector(h)
    out = np.empty((v.shape[1], len(which), hidden.shape[1]), np.float32)
    arguments = (*turns, plain(which, np.int32), images, hidden, out)
    run(_turned, _turned_threads, out.size * len(v), *arguments)
    return out[:, :, : h.shape[1]]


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
    which: Array, images: Array, hidden: Array, out: Array,
) -> None:  # fmt: skip
    n_pixels, n_matrices, width = out.shape
    n_turns, n, row_length = len(start) // n_pixels, which.shape[1], images.shape[1]
    turned = np.zeros((n_turns + 1, row_length), np.float32)  # row −1 stays zero
    image, brightness = np.empty(n, np.int32), np.empty(n, np.float32)
    for pixel in share_of(n_pixels, share, shares):
        for turn in range(n_turns):
            row = pixel * n_turns + turn
            for column in range(0, row_length, WIDE):
                at = turn * row_length
                sum_rows(index, value, start[row], stop[row], images, turned, at, column)
        for t in range(n_matrices):
            count = 0
            for i in range(n):
                x = turned[which[t, i], i]
                image[np.uintp(count)], brightness[np.uintp(count)] = i, x
                count += x != 0
            for column in range(0, width, WIDE):
                at = (pixel * n_matrices + t) * width
                sum_rows(image, brightness, 0, count, hidden, out, at, column)


@threaded
def _chosen_threads(shares: int, arguments: tuple) -> None:
    for share in prange(shares):
        _chosen(share, shares, *arguments)


@threaded
def _turned_threads(shares: int, arguments: tuple) -> None:
    for share in prange(shares):
        _turned(share, shares, *arguments)
