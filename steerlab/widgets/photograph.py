"""Lesson 05: turn a photograph, and see the colours of its orientation map cycle."""

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image
from scipy import ndimage

from ..datasets import photograph, whiten
from ..models import ConvSteerRBM
from ..plot import rgb
from ..transforms import disk
from .charts import PolarChart
from .controls import checkbox, choice, slider
from .explorer import Explorer
from .views import Picture, Readout

SIZE = 140  # of the orientation map
SCENES = {"camera": (40, 130), "coins": (20, 20), "brick": (100, 100), "astronaut": (0, 90)}
SPAN = 280  # pixels of a photograph that a scene covers, from the (top, left) above


class PhotographExplorer(Explorer):
    """The orientation map of a turning picture, by one `plane` of a fitted `ConvSteerRBM`.

    `image` is a grey picture of your own, not whitened. Its central square is offered first.
    """

    def __init__(
        self, model: ConvSteerRBM, image: ArrayLike | None = None, *, plane: int = 0
    ) -> None:
        if model.visible != "gaussian" or not 0 <= plane < len(model.views()):
            raise ValueError(
                "PhotographExplorer needs a model of whitened photographs, and a plane from 0 to "
                f"{model.n_components - 1}."
            )
        self.model, self.plane = model, plane
        greys = {} if image is None else {"yours": np.asarray(image)}
        for name, (top, left) in SCENES.items():
            greys[name] = photograph(name)[top : top + SPAN, left : left + SPAN]
        side = SIZE + model.filter_size - 1
        self.scenes = {name: _whitened_square(grey, side) for name, grey in greys.items()}

        self.angle = slider("Angle (°)", 0, 360, 0, step=5)
        self.scene = choice("Photograph", list(self.scenes))
        self.upright = checkbox("Hold the map upright")
        self.input = Picture("Whitened and turned", width=240)
        self.map = Picture("Orientation map", width=240)
        self.usage = PolarChart("Share of each rotation, and colour key")
        self.status = Readout()
        super().__init__(
            [self.angle, self.scene, self.upright],
            [[self.input, self.map, self.usage], [self.status]],
        )

    def refresh(self) -> None:
        degrees, inside = self.angle.value, disk(SIZE)
        # Cubic, because bilinear blur would weaken the edges at every angle but the quarter turns.
        v = ndimage.rotate(self.scenes[self.scene.value], degrees, reshape=False, mode="mirror")
        self.posterior = self.model.posterior([v])[0, self.plane] * inside
        colours = rgb.orientation_map(self.posterior)
        if self.upright.value:
            colours = ndimage.rotate(colours, -degrees, reshape=False, order=0)
        usage = self.posterior.sum(axis=(1, 2))

        self.input.show(rgb.grey(v, -3, 3) * disk(len(v))[..., None])
        self.map.show(colours)
        self.usage.show(usage / usage.sum(), pointer=degrees)
        self.status.show(
            f"Units are on {usage.sum() / inside.sum():.1%} of the time. The turn is "
            f"{degrees * len(usage) / 360:.2f} steps of {360 / len(usage):g}°."
        )


def _whitened_square(grey: np.ndarray, side: int) -> np.ndarray:
    whiten(grey)  # its errors name what is wrong with a picture
    short = min(grey.shape)
    top, left = (np.subtract(grey.shape, short) // 2).tolist()
    square = grey[top : top + short, left : left + short].astype(np.float32)
    resized = Image.fromarray(square).resize((side, side), Image.Resampling.LANCZOS)
    return whiten(np.asarray(resized))
