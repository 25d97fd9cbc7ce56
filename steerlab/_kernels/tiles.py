"""The inner loop of every matrix product: a few rows by one wide vector, summed in registers.

The left matrix is a flat array with a step `down` to the next row and `across` to the next
column, so that a transpose needs no copy. The right one is a *panel*: a strip of columns, copied
to where it is contiguous and aligned.
"""

from typing import Any

import numpy as np

from .compiling import Array, inlined
from .vector import LANES, ROOMY, Vector, load_like, repeat, repeat_64

ROWS = 4
WIDE, repeat_wide = (64, repeat_64) if ROOMY else (LANES, repeat)


@inlined
def aligned(size: int) -> Array:
    """Room for `size` numbers, from the start of a cache line."""
    room = np.empty(size + LANES, np.float32)
    return room[-np.intp(room.ctypes.data) % 64 // 4 :][:size]


@inlined
def tile_rows(first: int, n_rows: int, down: int) -> tuple[int, int, int, int]:
    """Where each of ROWS rows starts. Past the end, the last row is done again."""
    last = n_rows - 1
    second, third, fourth = min(first + 1, last), min(first + 2, last), min(first + 3, last)
    return first * down, second * down, third * down, fourth * down


@inlined
def list_live(a: Array, rows: tuple, across: int, depth: int, live: Array, start: int) -> Any:
    """Write to `live`, from `start`, the columns in which any of `rows` is not zero."""
    bits, end = a.view(np.uint32), np.uintp(start)
    for j in range(depth):
        at = j * across
        upper = bits[np.uintp(rows[0] + at)] | bits[np.uintp(rows[1] + at)]
        lower = bits[np.uintp(rows[2] + at)] | bits[np.uintp(rows[3] + at)]
        # Always write, and move on only after a non-zero: there is no branch to mispredict.
        live[end] = j
        end += np.uintp(upper | lower != 0)
    return np.intp(end)


@inlined
def tile(
    a: Array, rows: tuple, across: int, live: Array, start: int, stop: int,
    panel: Array, lanes: int, zero: Vector,
) -> tuple[Vector, Vector, Vector, Vector]:  # fmt: skip
    """`rows` of ``a @ panel``, over the columns live[start:stop]. `zero` has `lanes` lanes."""
    s0 = s1 = s2 = s3 = zero
    for t in range(start, stop):
        j = live[np.uintp(t)]
        b, at = load_like(panel, j * lanes, lanes, zero), j * across
        s0 = s0 + a[np.uintp(rows[0] + at)] * b
        s1 = s1 + a[np.uintp(rows[1] + at)] * b
        s2 = s2 + a[np.uintp(rows[2] + at)] * b
        s3 = s3 + a[np.uintp(rows[3] + at)] * b
    return s0, s1, s2, s3
