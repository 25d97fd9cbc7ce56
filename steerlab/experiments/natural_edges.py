"""Figure 1 of Kivinen and Williams: what one steerable plane, and three, learn from photographs.

The models are `ConvSteerRBM` with its defaults. With ``--data`` they learn from Olshausen and
Field's IMAGES.mat, as in the paper, and otherwise from the photographs of scikit-image. The region
that is shown is cut from an image that they have not seen. An animation shows one plane at work.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib import pyplot as plt
from matplotlib.figure import Figure
from PIL import Image

from .. import plot
from ..datasets import olshausen, photograph, photographs
from ..models import ConvSteerRBM
from ..transforms import disk, rotation_matrix
from ..widgets.photograph import SIZE, PhotographExplorer
from . import Options

REGION = 200  # side of the central square that is shown


def run(options: Options) -> None:
    if options.data is None:
        images, unseen = photographs(whitened=True), photograph("coins", whitened=True)
    else:
        unseen, *images = olshausen(options.data)
    one, three = (learn(images, planes, options.quick) for planes in (1, 3))
    top, left = ((side - REGION) // 2 for side in unseen.shape)
    path = options.out / "natural-edges.png"
    figure = draw(one, three, unseen[top : top + REGION, left : left + REGION])
    figure.savefig(path)
    plt.close(figure)
    animate(one, path.with_suffix(".gif"), step=90 if options.quick else 10)
    print(f"Wrote {path} and {path.with_suffix('.gif')}")


def learn(images: Sequence[np.ndarray], planes: int, quick: bool) -> ConvSteerRBM:
    return ConvSteerRBM(planes, n_iter=3 if quick else "auto", random_state=0).fit(images)


def draw(one: ConvSteerRBM, three: ConvSteerRBM, region: np.ndarray) -> Figure:
    margin = one.filter_size // 2  # where no unit has its centre
    figure, whole = plot.panels(size=(10, 5.4))
    whole.remove()
    axes = figure.subplot_mosaic("vvv;imf", height_ratios=[1, 4.5], width_ratios=[3, 3, 1])
    plot.rotations(one, ax=axes["v"], title="One plane: its learned filter at every rotation")
    shown = plot.rgb.grey(region[margin:-margin, margin:-margin], -3, 3)
    plot.image(shown, ax=axes["i"], title="Part of a whitened image, not trained on")
    posterior = one.posterior([region])[0, 0]
    plot.orientation_map(posterior, ax=axes["m"], title="The likeliest rotation of each unit")
    plot.filters(three, columns=1, ax=axes["f"], title="Three planes")
    return figure


def animate(model: ConvSteerRBM, path: Path, step: int) -> None:
    """The filter, a photograph and its orientation map, turning together by `step` degrees."""
    explorer, size, frames = PhotographExplorer(model), model.filter_size, []
    margin, w = size // 2, model.components_[0]
    for degrees in range(0, 360, step):
        explorer.angle.value = degrees
        view = rotation_matrix(size, degrees, interpolation="harmonic") @ w.ravel()
        small = Image.fromarray(plot.rgb.signed(view.reshape(w.shape), np.abs(w).max()))
        panels = (
            np.asarray(small.resize((SIZE, SIZE), Image.Resampling.NEAREST)),
            explorer.input.colours[margin:-margin, margin:-margin],
            explorer.map.colours,
        )
        row = np.hstack(
            [np.pad(p * disk(SIZE)[..., None], [(4, 4), (4, 4), (0, 0)]) for p in panels]
        )
        frames.append(Image.fromarray(row).quantize(64))
    frames[0].save(path, save_all=True, append_images=frames[1:], duration=14 * step, loop=0)
