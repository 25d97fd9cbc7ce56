"""Orientation tuning: how strongly each filter responds to stripes at each angle."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..validation import require_number
from ._inputs import filter_images, first_layer

DEGREES = np.arange(180.0)


@dataclass(frozen=True, repr=False, eq=False)
class Tuning:
    """Angles are the direction that the stripes run in: 0° is horizontal and 90° vertical."""

    degrees: np.ndarray  #: (180,)
    response: (
        np.ndarray
    )  #: (n, 180): drive in nats from stripes of amplitude 1, at their best phase
    period: np.ndarray  #: (n,): of the stripes, in pixels

    @property
    def preferred(self) -> np.ndarray:
        """(n,): the angle of the greatest response, in degrees."""
        return self.degrees[self.response.argmax(axis=1)]

    @property
    def width(self) -> np.ndarray:
        """(n,): how many degrees give at least half of the greatest response."""
        return (self.response >= self.response.max(axis=1, keepdims=True) / 2).sum(axis=1)

    def __repr__(self) -> str:
        return f"tuning of {len(self.response)} filters: median width {np.median(self.width):.0f}°"


def tuning_curves(model: Any, *, period: float | None = None) -> Tuning:
    """Each canonical filter's response to sinusoidal stripes, against their angle.

    View k of a steerable filter has the same curve, moved by 360k/K degrees. So a unit that is on
    in state k has seen a line that runs at ``preferred + 360 * k / K``.

    Parameters
    ----------
    model : fitted model, or (n, rows, cols) filters such as ``model.views()[0]``
    period : float, optional
        Of the stripes, in pixels. By default each filter gets the one that it responds to most.
    """
    filters = filter_images(model) / getattr(first_layer(model), "sigma_", 1.0)
    _, rows, cols = filters.shape
    periods = np.geomspace(2, 2 * max(rows, cols), 32)
    if period is not None:
        require_number("period", period)
        if period < 2:
            raise ValueError(f"period must be at least 2 pixels to show on a grid, not {period}.")
        periods = np.array([period])

    row, col = np.indices((rows, cols)).reshape(2, -1, 1)
    across = row * np.cos(np.radians(DEGREES)) + col * np.sin(np.radians(DEGREES))
    flat = filters.reshape(len(filters), -1)
    # The response at the best phase is the magnitude of the response to a complex wave.
    responses = np.stack([np.abs(flat @ np.exp(2j * np.pi * across / p)) for p in periods])
    best = responses.max(axis=2).argmax(axis=0)
    return Tuning(DEGREES.copy(), responses[best, np.arange(len(flat))], periods[best])
