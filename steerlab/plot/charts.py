"""Curves and polar charts."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from . import rgb
from .axes import legend, own_axes, polar_axes, set_title

LINE_STYLES = ("-", "--", "-.", ":")  # so that colour is never the only difference


def curves(
    x: ArrayLike,
    series: Mapping[str, ArrayLike],
    *,
    xlabel: str = "",
    ylabel: str = "",
    ax: Axes | None = None,
    title: str | None = None,
) -> Axes:
    """One line for each named series, which may stop short of the end of `x`."""
    ax = own_axes(ax, (4.6, 2.9))
    lines = []
    for i, y in enumerate(map(np.asarray, series.values())):
        style, colour = LINE_STYLES[i % len(LINE_STYLES)], rgb.SERIES[i % len(rgb.SERIES)]
        marker = "o" if len(y) == 1 else ""
        lines += ax.plot(np.asarray(x)[: len(y)], y, linestyle=style, color=colour, marker=marker)
    ax.set_xlabel(xlabel, parse_math=False)
    ax.set_ylabel(ylabel, parse_math=False)
    ax.spines[["top", "right"]].set_visible(False)
    if len(series) > 1:
        legend(ax, lines, list(series))
    set_title(ax, title)
    return ax


def learning_curves(
    models: Any,
    key: str = "reconstruction_error",
    *,
    ax: Axes | None = None,
    title: str | None = None,
) -> Axes:
    """`history_[key]` against epoch, for one fitted model or a dict of them by name."""
    series = {}
    for name, model in (models if isinstance(models, Mapping) else {key: models}).items():
        if not hasattr(model, "history_"):
            raise ValueError("A learning curve needs a fitted model: call fit first.")
        if key not in model.history_:
            raise ValueError(f"The history has no {key!r}. Choose from {list(model.history_)}.")
        series[name] = model.history_[key]
    epochs = 1 + np.arange(max(map(len, series.values())))
    ax = curves(epochs, series, xlabel="epoch", ylabel=key.replace("_", " "), ax=ax, title=title)
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
    return ax


def polar_posterior(
    probabilities: ArrayLike,
    *,
    limit: float | None = None,
    period: float = 360,
    ax: Axes | None = None,
    title: str | None = None,
) -> Axes:
    """One unit's K probabilities as wedges, wedge k pointing at 360k/K degrees.

    `limit` is the value at the rim, and `period` that of the colours.
    """
    values = np.asarray(probabilities, dtype=float)
    if values.ndim != 1:
        raise ValueError(
            f"A polar posterior needs shape (K,), not {values.shape}. "
            "Choose one image and one unit, as in model.posterior(X)[0, 0]."
        )
    ax = polar_axes(ax)
    degrees = 360 * np.arange(len(values)) / len(values)
    colours = rgb.orientation(degrees, period=period) / 255
    width = 2 * np.pi / len(values)
    ax.bar(np.radians(degrees), values, width, color=colours, edgecolor="0.2", linewidth=0.6)
    ax.set(xticks=np.radians([0, 90, 180, 270]), ylim=(0, limit or rgb.symmetric_limit(values)))
    ax.yaxis.set_major_locator(MaxNLocator(2, prune="lower"))
    ax.tick_params(labelsize=8)
    set_title(ax, title)
    return ax
