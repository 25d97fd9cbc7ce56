"""The products of a dense model in which a unit, or an image, picks one of K weight matrices.

Weights are laid out as (pixels, K, units).
"""

import numpy as np
from numba import prange

from .compiling import Array, kernel, plain, run, share_of, threaded
from .products import product
from .sparse import SparseRows, sum_rows
from .tiles import aligned
from .vector import LANES, load, load_like, repeat_64, store, transpose

SPAN = 64
STRETCH = 16  # pixels that are turned before each product


def sum_chosen_views(views: Array, state: Array, n_sectors: int = 1) -> Array:
    """(n · sectors, pixels): the sum of views[:, k, j] over the units j that are on in state k.

    States beyond the K of `views` count as k again, in the sample's row for a later sector.
    """
    out = np.empty((len(state) * n_sectors, len(views)), np.float32)
    run(_chosen, _chosen_threads, state.size * len(views), plain(views), plain(state), out)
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
def _chosen(share: int, shares: int, views: Array, state: Array, out: Array) -> None:
    n_pixels, n_states, n_units = views.shape
    width, n_sectors = n_states * n_units, len(out) // len(state)
    column, bounds = np.empty(state.size + 1, np.uint32), np.zeros(len(out) + 1, np.intp)
    for row in range(len(out)):
        states, end = state[row // n_sectors], np.uintp(bounds[row])
        for j in range(n_units):
            k = np.int32(states[j]) - row % n_sectors * n_states
            column[end] = k * n_units + j
            end += np.uintp((k >= 0) & (k < n_states))
        bounds[row + 1] = end
    needed = np.zeros(-(-width // LANES), np.bool_)
    for at in range(bounds[-1]):
        needed[column[at] // LANES] = True

    # Transpose the weights of SPAN pixels at a time, so that each view is a row to add.
    panel, square = aligned(len(needed) * LANES * SPAN), aligned(LANES * LANES)
    vectors = share_of(-(-n_pixels // LANES), share, shares)
    stop = min(vectors.stop * LANES, n_pixels)
    for first in range(vectors.start * LANES, stop, SPAN):
        for top in range(first, min(first + SPAN, stop), LANES):
            for left in range(0, width, LANES):
                if needed[left // LANES]:
                    for p in range(LANES):
                        at = min(top + p, n_pixels - 1) * width + left
                        store(square, p * LANES, load(views, at, width - left), LANES)
                    transpose(square, 0, panel, left * SPAN + top - first, SPAN)
        for row in range(len(out)):
            total = repeat_64(0)
            for at in range(bounds[row], bounds[row + 1]):
                total = total + load_like(panel, column[np.uintp(at)] * SPAN, SPAN, total)
            store(out, row * n_pixels + first, total, stop - first)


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
