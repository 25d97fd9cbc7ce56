"""The figures of `eri_table`."""

import numpy as np
from matplotlib import pyplot as plt
from matplotlib.figure import Figure

from .. import plot


def table(rows: list[dict], title: str) -> Figure:
    """A panel for each classifier, with our accuracy beside the published one."""
    classifiers = list(dict.fromkeys(row["classifier"] for row in rows))
    figure, axes = plot.panels(len(classifiers), size=(2.8, 4.4), sharey=True)
    plt.close(figure)
    for ax, classifier in zip(axes, classifiers, strict=True):
        column = [row for row in rows if row["classifier"] == classifier]
        names = [row["model"] for row in column]
        ours = [row["accuracy"] for row in column]
        theirs = [row["published"] or np.nan for row in column]
        ax.plot(ours, names, "o", label="steerlab")
        ax.plot(theirs, names, "D", markerfacecolor="none", label="published")
        ax.hlines(names, ours, theirs, color="0.6", linewidth=1, zorder=0)
        ax.set(title=classifier, xlabel="test accuracy (%)")
        ax.grid(color="0.92")
        ax.set_axisbelow(True)
    axes[0].invert_yaxis()
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    if title:
        figure.suptitle(title)
    return figure


def side_experiments(offsets: list[dict], views: np.ndarray) -> Figure:
    """The first units of ERI-RBM at every orientation, and accuracy as orientations go wrong."""
    figure, (left, right) = plot.panels(2, size=(5, 3.8))
    plt.close(figure)
    n_bins = views.shape[1]
    title = f"Six units (rows) in each of the S={n_bins} matrices (columns)"
    plot.filters(views[:6].reshape(-1, *views.shape[2:]), columns=n_bins, ax=left, title=title)
    series = {name: [row[name] for row in offsets] for name in offsets[0]}
    bins = series.pop("bins")
    labels = {"xlabel": "greatest error (bins of 20°)", "ylabel": "test accuracy (%)"}
    plot.curves(bins, series, ax=right, title="ERI-RBM, S=18, with wrong orientations", **labels)
    right.set_xticks(bins)
    return figure
