"""What the measures accept: a model or plain arrays."""

from math import isqrt
from typing import Any

import numpy as np

from ..validation import as_numbers, require_finite


def first_layer(model: Any) -> Any:
    """The layer that sees the pixels: the model itself, unless it is a deep belief net."""
    return getattr(model, "layers_", [model])[0]


def filter_images(source: Any) -> np.ndarray:
    """(n, rows, cols): a fitted model's canonical filters, or a checked array of filters."""
    source = first_layer(source)
    filters = source.views()[:, 0] if hasattr(source, "views") else as_numbers(source)
    if filters.ndim == 2 and isqrt(filters.shape[1]) ** 2 == filters.shape[1]:
        filters = filters.reshape(len(filters), isqrt(filters.shape[1]), -1)
    if filters.ndim != 3 or 0 in filters.shape:
        raise ValueError(
            f"Expected filters of shape (n, rows, cols), but got {filters.shape}. Pass a model "
            "that was fitted on images, or one filter as w[None]."
        )
    require_finite(filters)
    return filters.astype(np.float64)
