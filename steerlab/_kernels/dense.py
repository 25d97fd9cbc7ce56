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


def sum_chosen_views(views: Array, state: Array, orders: Array | None = None) -> Array:
    """(n, pixels): the sum of views[:, k, j] over the units j that are on in state k.

    With `orders` (see `Sharing`), `views` are those of the first sector.
    """
    n_pixels, _, n_units = views.shape
    orders = np.arange(n_pixels, dtype=np.uint32)[None] if orders is None else orders
    on = compress(state + np.float32(1))  # off becomes 0, and state k becomes k + 1
    out = np.empty((len(state), n_pixels), np.float32)
    arguments = plain(views).reshape(n_pixels, -1), n_units, orders, *on, out
    run(_chosen, _chosen_threads, 4 * n_units * out.size, *arguments)
    return out


def turned_products(turns: SparseRows, which: Array, s: Array, v: Array, h: Array) -> Array:
    """(pixels, S, units): for each t, the sum of (turn which[t, s[i]] of v[i]) ⊗ h[i].

    `turns` has the rows (pixel, turn). An image whose entry in `which` is −1 is left out. If
    `which` has rows for only the first half of the matrices, the rest are their half turns.
    """
    order = np.argsort(s, kind="stable")  # so that images that turn alike lie side by side
    bounds = np.searchsorted(s[order], np.arange(which.shape[1] + 1))
    out = np.empty((v.shape[1], which.shape[1], h.shape[1]), np.float32)
    arguments = *turns, plain(which, np.int32), bounds, plain(v[order].T), h[order], out
    run(_turned, _turned_threads, out.size * len(v), *arguments)
    return out


@kernel
def _chosen(
    share: int, shares: int, views: Array, n_units: int, orders: Array,
    start: Array, stop: Array, unit: Array, state: Array, out: Array,
) -> None:  # fmt: skip
    (n_pixels, width), n_sectors = views.shape, len(orders)
    column, sector = np.empty(len(unit), np.uint32), np.empty(len(unit), np.uint32)
    for i in range(len(out)):
        for j in range(start[i], stop[i]):
            sector[j], column[j] = divmod((int(state[j]) - 1) * n_units + unit[j], width)
    # Visit together the pixels that turn into each other, since they read the same weights.
    pixels, done, count = np.empty(n_pixels + BLOCK, np.intp), np.zeros(n_pixels, np.bool_), 0
    for p in range(n_pixels):
        for q in range(n_sectors):
            pixels[count], count = orders[q, p], count + (not done[orders[q, p]])
            done[orders[q, p]] = True
    pixels[n_pixels:] = pixels[0]
    weights, rows = views.reshape(-1), np.empty((n_sectors, BLOCK), np.uintp)
    for block in share_of(-(-n_pixels // BLOCK), share, shares):
        p0, p1, p2, p3 = pixels[block * BLOCK : (block + 1) * BLOCK]
        for q in range(n_sectors):
            for m in range(BLOCK):
                rows[q, m] = orders[-q, pixels[block * BLOCK + m]] * width
        for i in range(len(out)):
            s0 = s1 = s2 = s3 = np.float32(0)
            for j in range(start[i], stop[i]):
                c, q = column[np.uintp(j)], sector[np.uintp(j)]
                s0, s1 = s0 + weights[rows[q, 0] + c], s1 + weights[rows[q, 1] + c]
                s2, s3 = s2 + weights[rows[q, 2] + c], s3 + weights[rows[q, 3] + c]
            out[i, p0], out[i, p1], out[i, p2], out[i, p3] = s0, s1, s2, s3


@kernel
def _turned(
    share: int, shares: int, start: Array, stop: Array, index: Array, value: Array,
    which: Array, bounds: Array, images: Array, hidden: Array, out: Array,
) -> None:  # fmt: skip
    (n_pixels, n_matrices, width), n, n_own = out.shape, len(hidden), len(which)
    n_turns = len(start) // n_pixels
    turned = np.zeros((n_turns + 2) * n + LANES, np.float32)  # starts with turn −1, all zero
    seen = np.empty(STRETCH * n_own * n + LANES, np.float32)  # by each matrix, in each image
    sums = np.empty((STRETCH * n_own, width), np.float32)
    pixels, no_bias = share_of(n_pixels, share, shares), np.empty((0, 0), np.float32)
    for first in range(pixels.start, pixels.stop, STRETCH):
        count = min(STRETCH, pixels.stop - first)
        for p in range(count):
            for turn in range(n_turns):
                row = (first + p) * n_turns + turn
                sum_rows(index, value, start[row], stop[row], images, turned, (turn + 1) * n)
            for t in range(n_own):
                for s in range(n_matrices):  # each copy overruns, into what the next one writes
                    for i in range(bounds[s], bounds[s + 1], LANES):
                        brightness = load(turned, (which[t, s] + 1) * n + i, LANES)
                        store(seen, (p * n_own + t) * n + i, brightness, LANES)
        part, length = sums[: count * n_own], n_own * width
        zero, one = np.intp(0), np.intp(1)  # literals would compile `product` a second time
        product(zero, one, seen[: len(part) * n], n, one, hidden, no_bias, 1.0, 0.0, part)
        for p in range(count):
            for half in range(n_matrices // n_own):
                pixel = n_pixels - 1 - (first + p) if half else first + p
                at = pixel * n_matrices * width + half * length
                for j in range(0, length, LANES):
                    store(out, at + j, load(part, p * length + j, length - j), length - j)


@threaded
def _chosen_threads(shares: int, arguments: tuple) -> None:
    for share in prange(shares):
        _chosen(share, shares, *arguments)


@threaded
def _turned_threads(shares: int, arguments: tuple) -> None:
    for share in prange(shares):
        _turned(share, shares, *arguments)
