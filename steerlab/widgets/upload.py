"""Lesson 12: upload a picture, and see which way its lines and edges run."""

from typing import Any, NamedTuple

import numpy as np

from .. import analysis, datasets
from ..models import ConvSteerRBM
from ..plot import rgb
from ._chooser import FileChooser
from .charts import PolarChart
from .controls import choice, slider
from .explorer import Explorer
from .views import Picture, Readout

SIDES = (80, 160, 320)
YOURS = "your upload"


class Findings(NamedTuple):
    """One picture at one size."""

    grey: np.ndarray
    found: analysis.OrientationMap
    hues: np.ndarray
    rose: analysis.OrientationRose


class UploadExplorer(Explorer):
    """The orientation map of any picture by a fitted `ConvSteerRBM`, beside a model-free rose.

    An upload is held in the kernel's memory and never written to disk.

    Attributes
    ----------
    image : ndarray
        The picture that is shown, at its full size, as `read_image` gives it.
    """

    def __init__(self, model: ConvSteerRBM) -> None:
        self.model, self.problem = model, ""
        self.pictures: dict[str, tuple[str, np.ndarray, dict[int, Findings]]] = {}
        fibres = datasets.fibres(320, 30, spread=10, noise=0.35, random_state=0)
        self._add("noisy fibres", "noisy fibres", fibres)
        for name in "brick", "coins":
            self._add(name, name, datasets.photograph(name))

        self.upload = FileChooser("Upload a picture")
        self.upload.observe(lambda change: self._read(change.new), "value")
        self.picture = choice("Picture", list(self.pictures))
        self.side = choice("Longest side", SIDES, 320)
        self.threshold = slider("Least p(on)", 0.0, 0.9, 0.0, step=0.05)
        self.original = Picture("The picture", width=260)
        self.map = Picture("The model's map: colour is direction", width=260)
        self.rose = PolarChart("Gradient rose; the line is the map's mean", period=180)
        self.text = Readout(width=760)
        super().__init__(
            [self.upload, self.picture, self.side, self.threshold],
            [[self.original, self.map, self.rose], [self.text]],
        )

    @property
    def image(self) -> np.ndarray:
        return self.pictures[self.picture.value][1]

    def refresh(self) -> None:
        name, image, by_side = self.pictures[self.picture.value]
        grey, found, hues, rose = by_side[self.side.value]
        brightness = np.minimum(2 * found.on, 1) * (found.on >= self.threshold.value)
        direction, alignment = found.mean_direction(self.threshold.value)
        self.original.show(grey)
        self.map.show((hues * brightness[..., None]).astype(np.uint8))
        self.rose.show(np.tile(rose.share, 2), pointer=direction if alignment else None)
        mean = (
            f"mean direction {direction:.0f}°, alignment {alignment:.2f}" if alignment else "empty"
        )
        self.text.show(
            f"{self.problem}{name}: {image.shape[1]}×{image.shape[0]} pixels, analysed at "
            f"{grey.shape[1]}×{grey.shape[0]}.\nMap: {mean}. Rose: {rose}."
        )
        self.problem = ""

    def _read(self, file: Any) -> None:
        try:
            if file.size > self.upload.max_bytes:
                raise ValueError(
                    f"Uploads stop at {self.upload.max_bytes / 1e6:g} MB. Put it beside the "
                    "notebook and use sl.datasets.read_image."
                )
            self._add(YOURS, file.name, datasets.read_image(file))
        except ValueError as error:
            self.problem = f"Cannot use {file.name}. {error}\nStill showing "
        else:
            self.picture.options = list(self.pictures)
            self.picture.value = YOURS

    def _add(self, key: str, name: str, image: np.ndarray) -> None:
        """Analyse at every size now, so that the controls answer at once."""
        by_side, small = {}, image
        for side in reversed(SIDES):
            # A narrow picture stays wide enough for the filter.
            least = 2 * self.model.filter_size * max(image.shape) // min(image.shape)
            small = datasets.shrink(small, max(side, least))
            found = analysis.orientation_map(
                self.model, small, whiten=self.model.visible == "gaussian"
            )
            hues = rgb.orientation(found.direction, period=180)
            grey = rgb.grey(small, *np.percentile(small, [0.2, 99.8]))
            by_side[side] = Findings(grey, found, hues, analysis.orientation_rose(small, bins=18))
        self.pictures[key] = name, image, by_side
