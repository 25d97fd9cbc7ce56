"""The three passes of a convolutional model: up, down, and the statistics for learning.

Images are (n, channels, rows, cols). Filters are (planes · K, taps), where a tap is a pixel that
a filter touches, named by its flat distance in the image from the filter's top-left corner.
"""

import numpy as np
from numba import prange

from .compiling import Array, inlined, kernel, plain, run, share_of, threaded
from .tiles import ROWS, WIDE, aligned, repeat_wide, tile, tile_rows
from .units import NO_SAMPLE, OFF, steerable_units
from .vector import LANES, any_non_zero, count_from, load, load_like, store, to_float

_NOTHING = np.empty((0, 0, 0), np.float32)


def correlate(images: Array, taps: Array, size: int, filters: Array, bias: Array) -> Array:
    """(n, filters, rows, cols): bias plus filter times patch, wherever the filter fits."""
    rows, cols = images.shape[2] - size + 1, images.shape[3] - size + 1
    out = np.empty((len(images), len(filters), rows * cols), np.float32)
    _upward(images, taps, size, filters, bias, 0.0, NO_SAMPLE, out, _NOTHING, _NOTHING)
    return out.reshape(len(images), -1, rows, cols)


def correlate_and_activate(
    images: Array, taps: Array, size: int, filters: Array, bias: Array,
    n_states: int, off_weight: float, key: int, keep_posterior: bool,
) -> tuple[Array, Array, Array | None]:  # fmt: skip
    """`correlate` then `units.activate`, fused so that the drives never leave the cache."""
    rows, cols = images.shape[2] - size + 1, images.shape[3] - size + 1
    n, planes = len(images), len(filters) // n_states
    on, outcome = np.empty((2, n, planes, rows * cols), np.float32)
    out = np.empty((n, len(filters), rows * cols), np.float32) if keep_posterior else _NOTHING
    _upward(images, taps, size, filters, bias, float(off_weight), key, out, on, outcome)
    posterior = out.reshape(n, planes, n_states, rows, cols) if keep_posterior else None
    return on.reshape(n, planes, rows, cols), outcome.reshape(n, planes, rows, cols), posterior


def stamp_filters(state: Array, taps: Array, filters: Array, shape: tuple[int, ...]) -> Array:
    """Images of `shape` that sum the chosen filter of each unit that is on, at its place."""
    out = np.zeros(shape, np.float32)
    run(_stamp, _stamp_threads, state.size * len(taps), plain(state), taps, plain(filters), out)
    return out


def sum_patches(images: Array, taps: Array, state: Array, weight: Array, n_states: int) -> Array:
    """(planes · K, taps): for each filter, the weighted sum of the patches that chose it."""
    # One sum an image, so that the order of addition does not depend on the threads.
    sums = np.zeros((len(images), state.shape[1] * n_states, len(taps)), np.float32)
    arguments = (plain(images), taps, plain(state), plain(weight), sums)
    run(_collect, _collect_threads, state.size * len(taps), *arguments)
    return sums.sum(axis=0)


def _upward(
    images: Array, taps: Array, size: int, filters: Array, bias: Array, *rest: object
) -> None:
    work = images.size // images.shape[1] * filters.size
    run(
        _up,
        _up_threads,
        work,
        plain(images),
        taps,
        size,
        plain(filters).ravel(),
        plain(bias),
        *rest,
    )


@kernel
def _up(
    share: int, shares: int, images: Array, taps: Array, size: int, filters: Array, bias: Array,
    off_weight: float, key: int, out: Array, on: Array, outcome: Array,
) -> None:  # fmt: skip
    n, channels, height, width = images.shape
    cols = width - size + 1
    places, n_filters, planes = (height - size + 1) * cols, len(bias), on.shape[1]
    blocks = -(-places // WIDE)
    patches, drive = aligned(len(taps) * WIDE), aligned((n_filters + ROWS) * WIDE)
    live = np.empty(len(taps), np.uint32)
    for task in share_of(n * blocks, share, shares):
        i, first = task // blocks, task % blocks * WIDE
        for lane in range(0, WIDE, LANES):
            _gather_patches(
                images, i, taps, cols, min(first + lane, places - 1), places, patches, lane
            )
        n_live = 0
        for t in range(len(taps)):
            live[n_live] = t
            n_live += any_non_zero(load_like(patches, t * WIDE, WIDE, repeat_wide(0)))
        for top in range(0, n_filters, ROWS):
            rows = tile_rows(top, n_filters, len(taps))
            sums = tile(filters, rows, 1, live, 0, n_live, patches, WIDE, repeat_wide(0))
            for row in range(ROWS):
                store(
                    drive, (top + row) * WIDE, sums[row] + bias[min(top + row, n_filters - 1)], WIDE
                )

        for plane in range(planes):
            k, unit = n_filters // planes, (i * planes + plane) * places + first
            for lane in range(0, min(WIDE, places - first), LANES):
                at, count = plane * k * WIDE + lane, places - first - lane
                p_on, result = steerable_units(
                    drive, at, WIDE, k, LANES, off_weight, key, unit + lane
                )
                store(on, unit + lane, p_on, count)
                store(outcome, unit + lane, result, count)
        for f in range(out.shape[1]):
            values = load_like(drive, f * WIDE, WIDE, repeat_wide(0))
            store(out, (i * n_filters + f) * places + first, values, places - first)


@inlined
def _gather_patches(
    images: Array,
    i: int,
    taps: Array,
    cols: int,
    first: int,
    places: int,
    patches: Array,
    lane: int,
) -> None:
    """Copy each tap of LANES places from `first`, which may run over several rows of image i."""
    _, channels, height, width = images.shape
    place = first
    while place < min(first + LANES, places):
        row, col = divmod(place, cols)
        corner = (i * channels * height + row) * width + col - (place - first)
        earlier = to_float(count_from(0)) < place - first  # lanes that the rows above have filled
        for t in range(len(taps)):
            pixels = load(images, corner + taps[t], images.size - corner - taps[t])
            if place > first:
                pixels = earlier * load(patches, t * WIDE + lane, LANES) + (1 - earlier) * pixels
            store(patches, t * WIDE + lane, pixels, LANES)
        place += cols - col


@inlined
def _list_active(state: Array, width: int, place: Array, corner: Array) -> np.intp:
    """List the units of one plane that are on: their flat places, and their patches' corners."""
    rows, cols = state.shape
    count = np.uintp(0)
    for row in range(rows):
        for col in range(cols):
            place[count], corner[count] = row * cols + col, row * width + col
            count += np.uintp(state[row, col] != OFF)
    return np.intp(count)


@kernel
def _stamp(share: int, shares: int, state: Array, taps: Array, filters: Array, out: Array) -> None:
    n, planes, rows, cols = state.shape
    place, corner = np.empty(rows * cols, np.uintp), np.empty(rows * cols, np.intp)
    for i in share_of(n, share, shares):
        image = out[i].reshape(-1)
        for plane in range(planes):
            states = state[i, plane].reshape(-1)
            for j in range(_list_active(state[i, plane], out.shape[3], place, corner)):
                f, at = np.uintp(plane * (len(filters) // planes) + states[place[j]]), corner[j]
                for t in range(len(taps)):
                    image[np.uintp(at + taps[t])] += filters[f, t]


@kernel
def _collect(
    share: int, shares: int, images: Array, taps: Array, state: Array, weight: Array, sums: Array
) -> None:
    n, planes, rows, cols = state.shape
    place, corner = np.empty(rows * cols, np.uintp), np.empty(rows * cols, np.intp)
    for i in share_of(n, share, shares):
        image = images[i].reshape(-1)
        for plane in range(planes):
            states, weights = state[i, plane].reshape(-1), weight[i, plane].reshape(-1)
            for j in range(_list_active(state[i, plane], images.shape[3], place, corner)):
                f, at = np.uintp(plane * (sums.shape[1] // planes) + states[place[j]]), corner[j]
                w = weights[place[j]]
                for t in range(len(taps)):
                    sums[i, f, t] += w * image[np.uintp(at + taps[t])]


@threaded
def _up_threads(shares: int, arguments: tuple) -> None:
    for share in prange(shares):
        _up(share, shares, *arguments)


@threaded
def _stamp_threads(shares: int, arguments: tuple) -> None:
    for share in prange(shares):
        _stamp(share, shares, *arguments)


@threaded
def _collect_threads(shares: int, arguments: tuple) -> None:
    for share in prange(shares):
        _collect(share, shares, *arguments)
