"""How kernels are compiled, cached and shared among threads."""

import os
import threading
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import numpy as np

Array = np.ndarray

# Below this much work, about 20 µs, waking a second thread costs more than it saves.
WORTH_SHARING = 400_000
THREADS: int = vars(numba.config)["NUMBA_NUM_THREADS"]

# numba notices edits to a kernel's own file but not to what it calls, so name the cache after all.
_SOURCES = zlib.crc32(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py")))))

# Some of numba's thread pools abort if two callers enter at once, or after a fork.
_pool = threading.Lock()
_pool_process: int | None = None


def kernel(function: Callable, **options: Any) -> Any:
    """Compile on first use, and keep the machine code on disk if there is anywhere to put it."""
    options |= {"nogil": True, "error_model": "numpy"}
    function.__qualname__ += f"_{_SOURCES:08x}"
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # neither the install nor the home folder can be written
        return numba.njit(**options)(function)


def threaded(function: Callable) -> Any:
    """Compile a `prange` loop that hands each thread its share of a kernel.

    The loop must pass `np.intp(share)`, or the kernel is compiled again for an unsigned one.
    """
    return kernel(function, parallel=True)


def any_order(function: Callable) -> Any:
    """Compile a kernel whose sums may be added up in whichever order is fastest."""
    return kernel(function, fastmath={"reassoc", "contract"})


def inlined(function: Callable) -> Any:
    """Compile a helper into the kernels that call it."""
    options: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return numba.njit(forceinline=True, error_model="numpy", **options)(function)


@inlined
def share_of(count: int, share: int, shares: int) -> range:
    """One thread's run of `count` tasks."""
    return range(count * share // shares, count * (share + 1) // shares)


def run(alone: Callable, on_threads: Callable, work: int, *arguments: object) -> None:
    """Run a kernel on all cores if the work is large and the pool is free, or else right here."""
    global _pool_process
    wanted = work >= WORTH_SHARING and THREADS > 1
    if wanted and _pool_process in (None, os.getpid()) and not _pool.locked():
        with _pool:
            _pool_process = os.getpid()
            on_threads(THREADS, arguments)
    else:
        alone(0, 1, *arguments)


def plain(array: np.ndarray, dtype: type = np.float32) -> np.ndarray:
    """The one kind of array that kernels are compiled for: C order, writable, of one dtype."""
    array = np.ascontiguousarray(array, dtype)
    return array if array.flags.writeable else array.copy()


def draw_key(rng: np.random.Generator) -> int:
    """The key from which a kernel derives all its random numbers."""
    return rng.bit_generator.random_raw() >> 1
