"""Single passes over data that NumPy would make several of."""

from .compiling import Array, any_order, kernel
from .vector import LANES, load, store


@any_order
def add_moments(piece: Array, origin: Array, weights: Array, totals: Array) -> None:
    """For (n, groups, values) data less each group's `origin`, add to the (3, groups) `totals`
    its sums, its squares, and its squares times each sample's weight."""
    n, groups, values = piece.shape
    sums, squares, weighted = totals[0], totals[1], totals[2]
    for i in range(n):
        sample, weight = piece[i].reshape(-1), weights[i]
        for g in range(groups * (values == 1)):  # apart, so that this loop becomes vectors too
            x = sample[g] - origin[g]
            sums[g] += x
            squares[g] += x * x
            weighted[g] += weight * x * x
        for g in range(groups * (values > 1)):
            first, second, row = 0.0, 0.0, piece[i, g]
            for j in range(values):
                x = row[j] - origin[g]
                first, second = first + x, second + x * x
            sums[g] += first
            squares[g] += second
            weighted[g] += weight * second


@kernel
def add_phase(
    v: Array, posterior: Array, emphasis: Array, weight: float, first: int,
    all_v: Array, all_h: Array, sum_v: Array, sum_h: Array,
) -> None:  # fmt: skip
    """Write `v`, and h = weight · emphasis · posterior, from row `first`; add up weight · v and h.

    `posterior` is (n, K, units). `emphasis` is (n, units), or empty for 1.
    """
    (n, n_states, units), pixels = posterior.shape, v.shape[1]
    for i in range(n):
        for j in range(0, pixels, LANES):
            x, count = load(v, i * pixels + j, pixels - j), pixels - j
            store(all_v, (first + i) * pixels + j, x, count)
            store(sum_v, j, load(sum_v, j, count) + weight * x, count)
        for k in range(n_states):
            for j in range(0, units, LANES):
                at, count = k * units + j, units - j
                h = weight * load(posterior, i * n_states * units + at, count)
                if len(emphasis):
                    h = h * load(emphasis, i * units + j, count)
                store(all_h, (first + i) * n_states * units + at, h, count)
                store(sum_h, at, load(sum_h, at, count) + h, count)
