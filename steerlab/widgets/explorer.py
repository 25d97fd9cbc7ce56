"""The base of every widget in the course."""

import textwrap
from collections.abc import Callable, Sequence
from html import escape
from typing import Any

import ipywidgets
from matplotlib import pyplot as plt
from matplotlib.figure import Figure

from ..plot.axes import panels, set_title
from .canvas import Canvas
from .controls import OwnKeys
from .views import Readout, View


class Explorer:
    """Controls above rows of views, with `refresh` called whenever a control is used.

    A subclass makes its state, controls and views, hands the last two to this constructor, and
    implements `refresh`. As the last line of a notebook cell, an explorer displays itself.

    Attributes
    ----------
    controls : dict
        Every control by its label, canvases included.
    views : list of View
        Every panel, in reading order.
    error : Exception or None
        What the last update raised. It is also displayed, since Jupyter would only log it.
    """

    def __init__(self, controls: Sequence[Any], rows: Sequence[Sequence[View]]) -> None:
        self.views = [view for row in rows for view in row]
        canvases = [view for view in self.views if isinstance(view, Canvas)]
        self.controls = {control.description: control for control in [*controls, *canvases]}
        if "" in self.controls or len(self.controls) < len(controls) + len(canvases):
            raise ValueError("Give every control and canvas a label of its own.")
        self.error: Exception | None = None
        self._rows, self._alert = rows, ipywidgets.HTML()
        lines = [controls, *([view.widget for view in row] for row in rows)]
        boxes = [ipywidgets.HBox(list(line), layout={"flex_flow": "row wrap"}) for line in lines]
        self.widget = ipywidgets.VBox([*boxes, OwnKeys(), self._alert])
        self.widget.add_class("steerlab-explorer")

        for control in self.controls.values():
            if isinstance(control, Canvas):
                control.run = self.update
            elif isinstance(control, ipywidgets.Button):
                control.on_click(lambda button: self.update(button.action))
            else:
                control.observe(lambda _change: self.update(), "value")
        self.update()

    def refresh(self) -> None:
        """Read the controls and the state, and call `show` on the views."""
        raise NotImplementedError

    def update(self, action: Callable[[], object] | None = None) -> None:
        """Do `action`, if there is one, and refresh. An exception is displayed, kept and raised."""
        try:
            if action is not None:
                action()
            self.refresh()
        except Exception as error:
            self.error = error
            self._alert.value = (
                '<div role="alert" style="color:var(--jp-error-color1,#d32f2f)">'
                f"{type(error).__name__}: {escape(str(error))}</div>"
            )
            raise
        self.error, self._alert.value = None, ""

    def figure(self) -> Figure:
        """What is shown now, as a matplotlib figure for readers who have no kernel."""
        rows = [[view for view in row if not isinstance(view, Readout)] for row in self._rows]
        rows = [row for row in rows if row]
        width = max(sum(view.width + 30 for view in row) for row in rows) / 90
        figure, whole = panels(size=(width, 3.1 * len(rows)))
        plt.close(figure)  # or a notebook would display it twice
        whole.remove()
        grid = figure.add_gridspec(len(rows), 1)
        for i, row in enumerate(rows):
            cells = grid[i].subgridspec(1, len(row), width_ratios=[view.width for view in row])
            for j, view in enumerate(row):
                view.draw(figure.add_subplot(cells[j]))
                set_title(figure.axes[-1], textwrap.fill(view.caption, view.width // 7))
        texts = [view.text for view in self.views if isinstance(view, Readout)]
        lines = [textwrap.fill(line, int(13 * width)) for line in "\n".join(texts).splitlines()]
        figure.supxlabel("\n".join(lines), fontsize=9, parse_math=False)
        return figure

    def __repr__(self) -> str:
        return f"{type(self).__name__} (interactive when the notebook is running)"

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        return {**self.widget._repr_mimebundle_(**options), "text/plain": repr(self)}
