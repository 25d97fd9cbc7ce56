"""Plots of the measures of models in `steerlab.analysis`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MultipleLocator
from numpy.typing import ArrayLike

from . import rgb
from .axes import legend
from .charts import LINE_STYLES, curves


def equivariance(results: Any, *, ax: Axes | None = None, title: str | None = None) -> Axes:
    """Error against angle, from `analysis.equivariance` or `analysis.invariance`.

    One result is shown in its three parts. Of a dict of results by name, the models' own errors
    are shown.
    """
    if isinstance(results, Mapping):
        first, series = next(iter(results.values())), {k: r.model for k, r in results.items()}
        if any(not np.array_equal(r.degrees, first.degrees) for r in results.values()):
            raise ValueError("The results are at different angles. Give each the same degrees.")
    else:
        first = results
        series = {part: getattr(results, part) for part in ("model", "resampling", "total")}
    ylabel = "error (1 = unrelated)" if "unrelated" in first.unit else f"error / {first.unit}"
    ax = curves(first.degrees, series, xlabel="turn (°)", ylabel=ylabel, ax=ax, title=title)
    if (span := np.ptp(first.degrees)) >= 90:
        ax.xaxis.set_major_locator(MultipleLocator(45 if span > 90 else 15))
    _make_room_for_legend(ax, len(series))
    return ax


def log_partition(
    result: Any, *, exact: float | None = None, ax: Axes | None = None, title: str | None = None
) -> Axes:
    """The chains of an annealed `analysis.log_partition`. A long tail to the right is a warning."""
    if result.method != "ais" or np.ndim(result.value):
        raise ValueError("Only one annealed log Z has chains to show: use method='ais', and for "
                         "ERI-RBM or D-RBM choose an orientation.")  # fmt: skip
    ax = curves([], {}, xlabel="one chain's log weight (nats)", ylabel="chains", ax=ax, title=title)
    ax.hist(result.log_weights, 30, color="0.75")
    ax.axvspan(result.value - result.stderr, result.value + result.stderr, alpha=0.3)
    marks = {f"AIS: {result.value:.2f} ± {result.stderr:.2f}": result.value}
    if exact is not None:
        marks[f"exact: {exact:.2f}"] = exact
    lines = [
        ax.axvline(value, color=colour, linestyle=style)
        for value, colour, style in zip(marks.values(), rgb.SERIES, LINE_STYLES, strict=False)
    ]
    legend(ax, lines, list(marks))
    return ax


def likelihood(results: Any, *, ax: Axes | None = None, title: str | None = None) -> Axes:
    """Each image's score, from one `log_likelihood` or `pseudo_likelihood` or a dict of them."""
    results = results if isinstance(results, Mapping) else {"mean": results}
    xlabel = f"{next(iter(results.values())).name} (nats)"
    ax = curves([], {}, xlabel=xlabel, ylabel="share of images", ax=ax, title=title)
    edges = np.histogram_bin_edges(np.concatenate([r.per_image for r in results.values()]), 30)
    steps = [
        ax.stairs(
            np.histogram(result.per_image, edges)[0] / len(result.per_image),
            edges,
            color=rgb.SERIES[i % len(rgb.SERIES)],
            linestyle=LINE_STYLES[i % len(LINE_STYLES)],
            linewidth=1.5,
        )
        for i, result in enumerate(results.values())
    ]
    legend(ax, steps, [f"{name}: {r.value:.1f} ± {r.stderr:.1f}" for name, r in results.items()])
    return ax


def autocorrelation(results: Any, *, ax: Axes | None = None, title: str | None = None) -> Axes:
    """Correlation against lag, from one `analysis.autocorrelation` or a dict of them by name."""
    results = results if isinstance(results, Mapping) else {"": results}
    lags = max(min(len(r.correlation), int(5 * r.time) + 5) for r in results.values())
    series = {name: result.correlation[:lags] for name, result in results.items()}
    ax = curves(range(lags), series, xlabel="lag (steps)", ylabel="correlation", ax=ax, title=title)
    ax.axhline(0, color="0.8", linewidth=0.8, zorder=0)
    return ax


def data_efficiency(
    sizes: ArrayLike,
    scores: Mapping[str, ArrayLike],
    *,
    ax: Axes | None = None,
    title: str | None = None,
) -> Axes:
    """Held-out log-likelihood against training-set size, by model.

    Each model has one score for each size, or (seeds, sizes) of them, drawn as mean and range.
    """
    by_seed = {name: np.atleast_2d(values) for name, values in scores.items()}
    means = {name: values.mean(axis=0) for name, values in by_seed.items()}
    ylabel = "held-out log-likelihood\n(nats per image)"
    ax = curves(sizes, means, xlabel="training images", ylabel=ylabel, ax=ax, title=title)
    for line, values in zip(ax.lines[-len(means) :], by_seed.values(), strict=True):
        band = values.min(axis=0), values.max(axis=0)
        ax.fill_between(sizes, *band, color=line.get_color(), alpha=0.2, linewidth=0)
    ax.set_xscale("log")
    ax.set_xticks(sizes, [f"{size:,}" for size in np.asarray(sizes)])
    ax.minorticks_off()
    return ax


def _make_room_for_legend(ax: Axes, entries: int) -> None:
    ax.set_ylim(0, ax.get_ylim()[1] * (1 + 0.12 * entries * (entries > 1)))
