"""The momentum step, in one pass over memory."""

import numpy as np
from numba import prange

from .compiling import Array, kernel, plain, run, share_of, threaded
from .products import Pairs, multiply
from .vector import LANES, load, maximum, store


def momentum_step(
    value: Array, velocity: Array, gradient: Array | Pairs,
    rate: float, momentum: float, decay: float,
) -> None:  # fmt: skip
    """velocity ← momentum · velocity + rate · (gradient − decay · value); value += velocity.

    `value` and `velocity` must be float32 in Fortran order; they are changed in place.
    """
    if isinstance(gradient, Pairs) and not momentum:  # then no velocity is carried over
        multiply(gradient.v.T, gradient.h, value.T, scale=rate, keep=1.0 - rate * decay)
        return
    arrays = value.ravel("F"), velocity.ravel("F"), plain(np.asarray(gradient).ravel("F"))
    run(_step, _step_threads, 8 * value.size, *arrays, float(rate), float(momentum), float(decay))


@kernel
def _step(
    share: int, shares: int, value: Array, velocity: Array, gradient: Array,
    rate: float, momentum: float, decay: float,
) -> None:  # fmt: skip
    for vector in share_of(-(-len(value) // LANES), share, shares):
        at = vector * LANES
        count = len(value) - at
        w = load(value, at, count)
        v = momentum * load(velocity, at, count) + rate * (load(gradient, at, count) - decay * w)
        v = v * (1e-20 < maximum(v, 0 - v))  # noqa: SIM300  (left to fade, it becomes a slow denormal)
        store(velocity, at, v, count)
        store(value, at, w + v, count)


@threaded
def _step_threads(shares: int, arguments: tuple) -> None:
    for share in prange(shares):
        _step(share, shares, *arguments)
