"""Figures and axes in the course's style."""

from typing import Any

from matplotlib import pyplot as plt
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .rgb import SERIES


def panels(
    columns: int = 1, rows: int = 1, *, size: tuple[float, float] = (2.8, 2.8), **options: Any
) -> tuple[Figure, Any]:
    """`plt.subplots` with each panel `size` inches wide and high, and colour-blind line colours.

    The background is opaque white, so that black labels can be read in a dark theme.
    """
    figure, axes = plt.subplots(
        rows,
        columns,
        figsize=(size[0] * columns, size[1] * rows),
        dpi=90,
        facecolor="white",
        layout="constrained",
        **options,
    )
    for ax in figure.axes:
        ax.set_prop_cycle(color=SERIES)
    return figure, axes


def own_axes(ax: Axes | None, size: tuple[float, float] = (3.2, 3.2)) -> Axes:
    """`ax`, or the axes of a new figure if there is none."""
    return panels(size=size)[1] if ax is None else ax


def polar_axes(ax: Axes | None) -> Axes:
    """Polar axes; ordinary ones are replaced, so that a row of `panels` can mix the two."""
    ax = own_axes(ax)
    if ax.name != "polar":
        figure, place = ax.figure, ax.get_subplotspec() or ax.get_position().bounds
        ax.remove()
        add: Any = figure.add_axes if isinstance(place, tuple) else figure.add_subplot
        ax = own_axes(add(place, projection="polar"))
    ax.set_axisbelow(False)  # or wedges would hide the numbers on the rings
    ax.grid(alpha=0.4)
    return ax


def set_title(ax: Axes, title: str | None) -> None:
    """Give the axes a title that stays plain text, whatever dollar signs it holds."""
    if title:
        ax.set_title(title, fontsize=10, parse_math=False)


def legend(ax: Axes, handles: list[Any], labels: list[str]) -> None:
    """Add a legend whose labels stay plain text."""
    for text in ax.legend(handles, labels, fontsize=8, frameon=False).get_texts():
        text.set_parse_math(False)
