"""Lesson 11: slide the size of the training set, and see what each model makes of it."""

from collections.abc import Mapping, Sequence
from typing import Any

import ipywidgets
import numpy as np

from ..analysis import log_likelihood, log_partition
from ..plot import rgb
from .charts import LineChart
from .controls import choice
from .explorer import Explorer
from .views import Picture, Readout

MOST_SHOWN = 16


class DataSizeExplorer(Explorer):
    """Compare models that were each trained on the first n of `train`, for every n in `sizes`.

    Parameters
    ----------
    models : dict
        By name, a list of fitted models with one for each size.
    """

    def __init__(
        self, models: Mapping[str, Sequence[Any]], sizes: Sequence[int], train: np.ndarray,
        held_out: np.ndarray,
    ) -> None:  # fmt: skip
        self.models, self.sizes, self.train = models, list(sizes), train
        self.scores = {}  # by name: (sizes, 2), on the training images and on the held-out ones
        for name, fitted in models.items():
            rows = []
            for size, model in zip(sizes, fitted, strict=True):
                log_z = log_partition(model, "auto", shape=train.shape[1:], random_state=0)
                rows.append(
                    [log_likelihood(model, X, log_z).value for X in (train[:size], held_out)]
                )
            self.scores[name] = np.array(rows)

        self.size = ipywidgets.SelectionSlider(
            description="Training images",
            options=self.sizes,
            style={"description_width": "initial"},
        )
        self.name = choice("Model", list(models))
        self.images, self.filters = Picture("Training images"), Picture("Filters")
        self.chart = LineChart(
            "Held-out log-likelihood",
            xlabel="log₂ N, for N training images",
            ylabel="nats per image",
        )
        self.text = Readout()
        super().__init__(
            [self.size, self.name], [[self.images, self.filters, self.chart], [self.text]]
        )

    def refresh(self) -> None:
        size, at, name = self.size.value, self.size.index, self.name.value
        shown = self.train[: min(size, MOST_SHOWN)]
        self.images.show(
            rgb.mosaic(rgb.grey(shown)), caption=f"{len(shown)} of the {size} training images"
        )
        filters = self.models[name][at].views()[:MOST_SHOWN, 0]
        self.filters.show(rgb.mosaic(rgb.signed(filters)), caption=f"Filters of the {name}")
        held_out = {label: scores[:, 1] for label, scores in self.scores.items()}
        self.chart.show(np.log2(self.sizes), held_out, cursor=np.log2(size))
        seen, unseen = self.scores[name][at]
        self.text.show(
            f"{name}: {seen:.1f} nats on its training images and {unseen:.1f} on held-out ones, "
            f"a gap of {seen - unseen:z.1f}"
        )
