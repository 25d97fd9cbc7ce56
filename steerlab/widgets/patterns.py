"""Lesson 07: draw two patterns, train an oriented layer on them, and see what it finds."""

import threading

import numpy as np

from ..analysis import detection_score, detections, match_pattern
from ..datasets import rotational_patterns
from ..models import ConvSteerRBM
from ..plot import rgb
from ..plot.oriented import arrows, hinton_tile
from .canvas import Canvas, Stroke
from .controls import button, slider
from .explorer import Explorer
from .views import Mark, Picture, Readout

K, SIZE = 4, 5
CELL = 12  # pixels of a picture for each unit


class PatternExplorer(Explorer):
    """An editor of two patterns. A click switches an input on, turns it, and at last removes it.

    The boxes come from the layer that was trained last, so an edit shows what that layer misses.

    Attributes
    ----------
    patterns : (2, K, size, size) array
    model : ConvSteerRBM
    """

    def __init__(self) -> None:
        self.patterns, self.n_trained = rotational_patterns(1).patterns, 0
        self._thread: threading.Thread | None = None
        self._drawing = threading.Lock()
        self.clutter = slider("Clutter", 0.0, 0.2, 0.02, step=0.01)
        self.dropout = slider("Dropout", 0.0, 0.5, 0.0, step=0.05)
        self.number = slider("Image", 1, 20, 1)
        self.editors = [self._editor(i) for i in range(2)]
        self.kernels = Picture("Learned kernels", width=280)
        self.scene = Picture("A fresh image, with detections coloured by rotation", width=288)
        self.status = Readout(width=280)
        self._fit(self.patterns, self._noise())
        super().__init__(
            [self.clutter, self.dropout, self.number, button("Train", self.train)],
            [[*self.editors, self.kernels], [self.scene, self.status]],
        )

    def edit(self, which: int, stroke: Stroke) -> None:
        if stroke.erase:
            self.patterns[which][:, stroke.mask()] = 0
        elif stroke.start:
            row, col = stroke.cells[0]
            unit = self.patterns[which, :, row, col]
            unit[:] = np.append(not unit.any(), unit[:-1])

    def train(self) -> None:
        """Fit a new layer in the background, unless one is being fitted."""
        drawn, noise = self.patterns[self.patterns.any(axis=(1, 2, 3))], self._noise()
        if not len(drawn):
            self.report = "Draw a pattern first: click on a square to switch an input on."
        elif self._thread is None or not self._thread.is_alive():
            self.report = "Training…"
            self._thread = threading.Thread(
                target=self.update, args=[lambda: self._fit(drawn, noise)], daemon=True
            )
            self._thread.start()

    def wait(self) -> None:
        """Return when training is no longer running."""
        if self._thread is not None:
            self._thread.join()

    def refresh(self) -> None:
        with self._drawing:
            for editor, pattern in zip(self.editors, self.patterns, strict=True):
                picture = arrows(pattern, 2 * CELL)
                picture[:: 2 * CELL] = picture[:, :: 2 * CELL] = rgb.GAP
                editor.show(picture)
            noise = self._noise() | {"random_state": self.number.value}
            image = rotational_patterns(1, self.patterns, **noise).images
            found = detections(self.model.posterior(image))[:, 2:]
            self.scene.show(arrows(image[0, 0], CELL), marks=[_box(*each) for each in found])
            self.kernels.show(self._hinton)
            self.status.show(self.report)

    def _editor(self, which: int) -> Canvas:
        return Canvas(
            f"Pattern {which + 1}: click to turn",
            on_stroke=lambda stroke: self.edit(which, stroke),
            grid=(SIZE, SIZE),
            width=140,
        )

    def _noise(self) -> dict:
        return {"clutter": self.clutter.value, "dropout": self.dropout.value}

    def _fit(self, patterns: np.ndarray, noise: dict) -> None:
        rng = np.random.default_rng([1, self.n_trained])
        train, fresh = (
            rotational_patterns(n, patterns, random_state=rng, **noise) for n in (200, 50)
        )
        model = ConvSteerRBM(2, filter_size=SIZE, visible="oriented", random_state=rng)
        kernels = model.fit(train.images).components_[:, 0]
        cosines = " and ".join(f"{match_pattern(model, each).cosine:.2f}" for each in patterns)
        precision, recall = detection_score(model, fresh)
        limit = rgb.symmetric_limit(kernels)
        with self._drawing:
            self.model, self.n_trained = model, self.n_trained + 1
            self._hinton = np.hstack([hinton_tile(kernel, limit, 2 * CELL) for kernel in kernels])
            self.report = (
                f"Fit {self.n_trained}: cosines {cosines}.\n"
                f"Precision {precision:.2f}, recall {recall:.2f}."
            )


def _box(k: int, row: int, col: int) -> Mark:
    down, across = (CELL * (corner + SIZE / 2) - 0.5 for corner in (row, col))
    return Mark(down, across, CELL * SIZE, rgb.orientation_colour(360 * k / K))
