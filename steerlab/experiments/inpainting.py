"""Holes in held-out photographs, filled by one layer, by two, and by biharmonic inpainting.

The photographs are whitened before the holes are cut. An error is the mean square over the holes,
as a share of that of filling them with the mean, which is zero.
"""

from copy import deepcopy
from functools import partial
from typing import Any

import numpy as np
from matplotlib import pyplot as plt
from matplotlib.figure import Figure
from skimage.restoration import inpaint_biharmonic

from .. import plot
from ..datasets import HELD_OUT_PHOTOGRAPHS, crops, photographs
from ..models import SteerDBN
from . import Options
from .files import write_csv
from .natural_parts import two_layers

SIDE = 52  # so that every second-layer unit that would see a hole is there
HOLES = {"6×6": np.s_[23:29, 23:29], "16×3": np.s_[18:34, 24:27], "10×10": np.s_[21:31, 21:31]}
PICTURED = ("biharmonic", "one layer", "two layers")


def run(options: Options) -> None:
    n_each, seeds = (3, range(1)) if options.quick else (30, range(3))
    table, picture = (options.out / f"inpainting.{suffix}" for suffix in ("csv", "png"))
    held_out = photographs(HELD_OUT_PHOTOGRAPHS, whitened=True)
    rows: list[dict[str, Any]] = []
    for seed in seeds:
        methods = fillers(two_layers(options.quick, seed))
        X = np.concatenate([crops(each, SIDE, n_each, random_state=seed) for each in held_out])
        for name, fill in methods.items():
            errors = {hole: error(fill, X, mask(hole)) for hole in HOLES}
            rows.append({"method": name, "seed": seed} | errors)
        if not seed:
            figure(methods, X.reshape(len(held_out), n_each, SIDE, SIDE)).savefig(picture)
    write_csv(rows, table)
    print(f"{'Error; the mean has 1':28}" + "".join(f"{hole:>8}" for hole in HOLES))
    for name in methods:
        means = (np.mean([row[hole] for row in rows if row["method"] == name]) for hole in HOLES)
        print(f"{name:28}" + "".join(f"{mean:8.3f}" for mean in means))
    print(f"Wrote {table} and {picture}")


def fillers(net: SteerDBN) -> dict[str, Any]:
    """Each way to fill holes, as a function of the images and the mask."""
    # The same inference with nothing learned above shows how much the kernels themselves add.
    blank = deepcopy(net)
    blank.layers_[1].components_[...] = 0
    blank.layers_[1].intercept_visible_ = blank.layers_[1].baseline_
    return {
        "biharmonic": lambda X, missing: np.array([inpaint_biharmonic(x, missing) for x in X]),
        "one layer": partial(net.inpaint, layer=0),
        "two layers": net.inpaint,
        "two layers, kernels erased": blank.inpaint,
    }


def mask(hole: str) -> np.ndarray:
    missing = np.zeros((SIDE, SIDE), bool)
    missing[HOLES[hole]] = True
    return missing


def error(fill: Any, X: np.ndarray, missing: np.ndarray) -> float:
    filled = fill(np.where(missing, np.float32(0), X), missing)
    return round(float(np.sum((filled - X)[:, missing] ** 2) / np.sum(X[:, missing] ** 2)), 3)


def figure(methods: dict[str, Any], by_photograph: np.ndarray) -> Figure:
    """Of each photograph, the crop with the most contrast in its hole."""
    missing = mask("6×6")
    X = np.array([each[each[:, missing].var(axis=1).argmax()] for each in by_photograph])
    holed = np.where(missing, np.float32(0), X)
    columns = {"original": X, "the mean": holed} | {n: methods[n](holed, missing) for n in PICTURED}
    drawing, axes = plot.panels(len(columns), len(X), size=(1.7, 1.7))
    plt.close(drawing)
    for column, (name, images) in zip(axes.T, columns.items(), strict=True):
        for i, (ax, image) in enumerate(zip(column, images, strict=True)):
            plot.image(plot.rgb.grey(image, -4, 4), ax=ax, title=None if i else name)
    return drawing
