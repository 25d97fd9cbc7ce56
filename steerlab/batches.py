"""Training data as shuffled batches, read a little at a time so that it may exceed memory."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from math import prod
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from .validation import as_array, as_numbers

CHUNK = 2**19  # numbers handled at once, few enough to stay in cache
POOL = 2**25  # pixels of whole images that are held at once while crops are drawn from them

Check = Callable[[np.ndarray], np.ndarray]


class Samples:
    """An array, memory map, sparse matrix or lazy sequence, of which parts are read as float32."""

    def __init__(self, X: Any, ragged: bool = False) -> None:
        listed = isinstance(X, list | tuple | str)
        self.lazy = isinstance(X, Sequence) and not isinstance(X, str) and (ragged or not listed)
        self.source = X if self.lazy else X.tocsr() if sparse.issparse(X) else as_array(X)
        self.shape: tuple[int, ...] = (
            (len(X), *(as_array(X[0]).shape if len(X) else ())) if self.lazy else self.source.shape
        )
        if not self.shape or not self.shape[0]:
            raise ValueError(
                f"Found array with 0 sample(s) (shape={self.shape}): pass some images."
            )

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: slice | np.ndarray) -> np.ndarray:
        if self.lazy:
            indices = range(len(self))[rows] if isinstance(rows, slice) else rows.tolist()
            images = [self.source[i] for i in indices]
            return as_numbers(images) if len(images) > 1 else as_numbers(images[0])[None]
        return as_numbers(self.source[rows])

    def slices(self, numbers_each: int = 0, least: int = 1) -> Iterator[slice]:
        """Runs of samples that are small enough to work on; single ones where sizes may differ."""
        step = max(least, CHUNK // max(prod(self.shape[1:]), numbers_each, 1))
        step = 1 if self.lazy and least == 1 else step
        return (slice(start, start + step) for start in range(0, len(self), step))


class Moments(NamedTuple):
    """The mean and variance of each group of visible units, and the range of all values."""

    mean: np.ndarray
    variance: np.ndarray
    low: float
    high: float


class TrainingSet(ABC):
    """Checked data. The batches of an epoch depend only on the data and the generator given."""

    n_batches: int

    def __init__(self, samples: Samples, check: Check, batch_size: int) -> None:
        self.samples, self.check, self.batch_size = samples, check, batch_size

    @abstractmethod
    def batches(self, rng: np.random.Generator, skip: int = 0) -> Iterator[np.ndarray]:
        """One epoch, less its first `skip` batches."""

    def preview(self, n: int, rng: np.random.Generator) -> np.ndarray:
        """About `n` random samples, or an epoch's worth if that is fewer."""
        return np.concatenate(list(islice(self.batches(rng), -(-n // self.batch_size))))

    def _survey(self, by_group: Check) -> Moments:
        """Check every sample, in one pass. `by_group` reshapes some to (values, groups)."""
        count, sums, squares, low, high, origin = 0, np.zeros(1), np.zeros(1), np.inf, -np.inf, None
        for rows in self.samples.slices():
            try:
                values = by_group(self.check(self.samples[rows]))
            except ValueError as error:
                if self.samples.lazy:
                    names = getattr(self.samples.source, "paths", range(len(self.samples)))
                    raise ValueError(f"Image {names[rows.start]}: {error}") from None
                raise
            low, high = min(low, float(values.min())), max(high, float(values.max()))
            origin = values.mean(axis=0) if origin is None else origin
            values = values - origin  # or a large mean would swallow a small variance
            count, sums = count + len(values), sums + values.sum(axis=0)
            squares = squares + np.einsum("ij,ij->j", values, values)
        variance = np.maximum(squares / count - (sums / count) ** 2, 0)
        return Moments(origin + sums / count, variance, low, high)

    moments: Moments


class Rows(TrainingSet):
    """Whole samples, for a dense model. `prepare` maps checked rows to what the model learns."""

    def __init__(self, samples: Samples, check: Check, prepare: Check, batch_size: int) -> None:
        super().__init__(samples, check, batch_size)
        self.prepare, self.n_batches = prepare, -(-len(samples) // batch_size)
        self.moments = self._survey(prepare)

    def batches(self, rng: np.random.Generator, skip: int = 0) -> Iterator[np.ndarray]:
        order, n = rng.permutation(len(self.samples)), self.n_batches
        for i in range(skip, n):
            rows = order[i * len(order) // n : (i + 1) * len(order) // n]
            yield self.prepare(self.samples[rows].reshape(len(rows), -1))


class Crops(TrainingSet):
    """Random crops, for a convolutional model. An epoch has as many as would tile the images."""

    def __init__(self, samples: Samples, check: Check, batch_size: int, crop_size: int) -> None:
        super().__init__(samples, check, batch_size)
        sizes: list[tuple[int, ...]] = []

        def by_plane(v: np.ndarray) -> np.ndarray:
            sizes.extend([v.shape[-2:]] * len(v))
            return (
                np.moveaxis(v, 1, 0).reshape(v.shape[1], -1).T if v.ndim > 3 else v.reshape(-1, 1)
            )

        self.moments = self._survey(by_plane)
        self.sizes = np.array(sizes)
        self.crop = np.minimum(self.sizes.min(axis=0), crop_size)
        self.crops_of = self.sizes.prod(axis=1) // self.crop.prod()
        self.n_batches = -(-int(self.crops_of.sum()) // batch_size)

    def batches(self, rng: np.random.Generator, skip: int = 0) -> Iterator[np.ndarray]:
        crops, total, n = self._crops(rng), int(self.crops_of.sum()), self.n_batches
        rows, cols = self.crop.tolist()
        for i in range(n):
            batch = []
            for image, top, left in islice(crops, (i + 1) * total // n - i * total // n):
                if i >= skip:
                    batch.append(self._image(image)[..., top : top + rows, left : left + cols])
            if batch:
                yield as_numbers(batch)

    def _crops(self, rng: np.random.Generator) -> Iterator[list[int]]:
        """(image, top, left) of each crop, shuffled within pools of images that fit in memory."""
        order = rng.permutation(len(self.samples))
        pool_of = np.cumsum(self.sizes.prod(axis=1)[order]) // POOL
        for pool in np.split(order, np.flatnonzero(np.diff(pool_of)) + 1):
            for image in self._held.keys() - set(pool.tolist()):
                del self._held[image]
            images = rng.permutation(np.repeat(pool, self.crops_of[pool]))
            corners = rng.integers(self.sizes[images] - self.crop + 1)
            yield from np.column_stack([images, corners]).tolist()

    @cached_property
    def _held(self) -> dict[int, np.ndarray]:
        return {}

    def _image(self, index: int) -> np.ndarray:
        if not self.samples.lazy:
            return self.samples.source[index]
        if index not in self._held:
            self._held[index] = as_array(self.samples.source[index])
        return self._held[index]
