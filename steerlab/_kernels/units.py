"""Probabilities and samples of units, given their drive."""

import numpy as np
from numba import prange

from .compiling import Array, inlined, kernel, plain, run, share_of, threaded
from .elementary import exp, log, normal, uniform
from .vector import LANES, Vector, load, maximum, repeat, store

OFF = -1  # the state of a unit with h = 0; a unit that is on has state k
NO_SAMPLE = -1  # the key that asks for the log of each unit's total weight in place of a sample


@inlined
def steerable_units(
    drive: Array,
    at: int,
    step: int,
    n_states: int,
    count: int,
    off_weight: float,
    key: int,
    unit: int,
) -> tuple[Vector, Vector]:
    """The softmax with an off state, for one vector of units whose drives lie `step` apart.

    Replaces drive a_k by exp(a_k) / (off_weight + Σ exp(a)). Returns the probability of being on,
    and a sampled state or, with NO_SAMPLE, the log of that denominator.
    """
    top = repeat(0)
    for k in range(n_states):
        top = maximum(top, load(drive, at + k * step, count))
    on = repeat(0)
    for k in range(n_states):
        weight = exp(load(drive, at + k * step, count) - top)
        store(drive, at + k * step, weight, count)
        on = on + weight
    off = off_weight * exp(0 - top)
    total = on + off
    scale = 1 / total
    # Lay the weights end to end, off first, and count how many a random point lies beyond.
    point, end, state = total if key == NO_SAMPLE else uniform(key, unit) * total, off, repeat(OFF)
    for k in range(n_states):
        weight = load(drive, at + k * step, count)
        state = state + (end < point)
        end = end + weight
        store(drive, at + k * step, weight * scale, count)
    return on * scale, top + log(total) if key == NO_SAMPLE else state


def activate(drive: Array, off_weight: float, key: int) -> tuple[Array, Array]:
    """Turn (n, K, units) drives into probabilities in place; see `steerable_units` for the rest."""
    on, outcome = np.empty((2, len(drive), drive.shape[2]), np.float32)
    run(_activate, _activate_threads, 30 * drive.size, drive, float(off_weight), key, on, outcome)
    return on, outcome


def sample_bernoulli(logits: Array, key: int) -> Array:
    """1 with probability sigmoid(logit), or else 0."""
    logits = plain(logits)
    out = np.empty_like(logits)
    run(_sample, _sample_threads, 30 * out.size, logits.ravel(), 0.0, key, out.ravel())
    return out


def sample_gaussian(mean: Array, sigma: float, key: int) -> Array:
    """`mean` plus normal noise with standard deviation `sigma`."""
    mean = plain(mean)
    out = np.empty_like(mean)
    run(_sample, _sample_threads, 30 * out.size, mean.ravel(), float(sigma), key, out.ravel())
    return out


@kernel
def _activate(
    share: int, shares: int, drive: Array, off_weight: float, key: int, on: Array, outcome: Array
) -> None:
    n, n_states, width = drive.shape
    for i in share_of(n, share, shares):
        for j in range(0, width, LANES):
            at, unit, count = i * n_states * width + j, i * width + j, width - j
            p_on, result = steerable_units(drive, at, width, n_states, count, off_weight, key, unit)
            store(on, unit, p_on, count)
            store(outcome, unit, result, count)


@kernel
def _sample(share: int, shares: int, given: Array, sigma: float, key: int, out: Array) -> None:
    for vector in share_of(-(-len(out) // LANES), share, shares):
        at = vector * LANES
        x = load(given, at, len(out) - at)
        if sigma > 0:
            x = x + sigma * normal(key, at)
        else:  # u < 1 / (1 + exp(−x)), with no division
            x = uniform(key, at) * (1 + exp(0 - maximum(x, -60))) < 1
        store(out, at, x, len(out) - at)


@threaded
def _activate_threads(shares: int, arguments: tuple) -> None:
    for share in prange(shares):
        _activate(np.intp(share), shares, *arguments)


@threaded
def _sample_threads(shares: int, arguments: tuple) -> None:
    for share in prange(shares):
        _sample(np.intp(share), shares, *arguments)
