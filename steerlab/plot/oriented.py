"""Pictures of the upper layers: oriented weights, oriented units, detections and projections."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw

from ..analysis import detection
from . import rgb
from .axes import own_axes
from .pictures import filters, image, orientation_key

BOX_STYLES = ("-", "--", ":", "-.")  # by plane, since colour stands for rotation


def hinton(
    source: Any,
    *,
    degrees: ArrayLike = 0.0,
    columns: int | None = None,
    ax: Axes | None = None,
    title: str | None = None,
) -> Axes:
    """The oriented Hinton diagram of Kivinen and Williams: a line for each weight.

    It starts at the weight's place and points in the lower unit's orientation. Its length is the
    weight's size, and it is white if positive and black if negative. `source` is an oriented layer
    or its kernels, (planes, K, size, size) or (planes, lower planes, K, size, size), which get a
    row for each lower plane. `degrees` is where orientation 0 points, for all lower planes or each.
    """
    kernels = np.asarray(source.views()[:, 0] if hasattr(source, "views") else source, float)
    if kernels.ndim not in (4, 5) or not kernels.size or not np.isfinite(kernels).all():
        raise ValueError(
            "A Hinton diagram needs a layer with visible='oriented', or finite kernels of shape "
            f"(planes, K, size, size), not {kernels.shape}. Draw a first layer with plot.filters."
        )
    kernels = kernels.reshape(len(kernels), -1, *kernels.shape[-3:]).swapaxes(0, 1)
    limit, cell = rgb.symmetric_limit(kernels), max(12, 240 // kernels.shape[-1])
    tiles = [
        hinton_tile(kernel, limit, cell, angle)
        for row, angle in zip(kernels, np.broadcast_to(degrees, len(kernels)), strict=True)
        for kernel in row
    ]
    columns = columns or min(kernels.shape[1], 8 if len(kernels) == 1 else len(tiles))
    sheet = rgb.mosaic(tiles, columns, gap=0)
    width = min(10, 2.4 * columns)
    ax = own_axes(ax, (width, width * sheet.shape[0] / sheet.shape[1] + 0.5))
    return image(sheet, ax=ax, title=title)


def hinton_tile(kernel: np.ndarray, limit: float, cell: int, degrees: float = 0.0) -> np.ndarray:
    """One (K, size, size) kernel as colours, `cell` pixels to a place; `limit` is a long line."""
    side = 2 * cell * (kernel.shape[-1] + 1)  # drawn twice as large, for smooth lines
    picture = Image.new("RGB", (side, side), (rgb.GAP,) * 3)
    pen = ImageDraw.Draw(picture)
    pen.rectangle((0, 0, side - 1, side - 1), outline="white", width=2)
    for row, col in np.ndindex(kernel.shape[1:]):
        pen.circle((2 * cell * (col + 1), 2 * cell * (row + 1)), 2, fill=(90, 90, 90))
    for index in np.argsort(np.abs(kernel), axis=None):
        m, row, col = np.unravel_index(index, kernel.shape)
        weight = kernel[m, row, col] / limit
        if abs(weight) > 0.05:
            start = 2 * cell * complex(col + 1, row + 1)
            angle = np.radians(degrees + 360 * m / len(kernel))
            end = start + 1.8 * cell * abs(weight) * np.exp(-1j * angle)
            colour = "white" if weight > 0 else "black"
            pen.line((start.real, start.imag, end.real, end.imag), colour, max(3, cell // 6))
    return np.asarray(picture.reduce(2))


def arrows(units: ArrayLike, cell: int = 12) -> np.ndarray:
    """(K, rows, cols) oriented units as colours: an arrowhead for each, `cell` pixels across."""
    units = np.asarray(units)
    colours = rgb.orientation_map(units).astype(np.float32)
    x = np.linspace(-1, 1, cell)
    turns = np.exp(-2j * np.pi * np.arange(len(units)) / len(units))
    z = (x - 1j * x[:, None]) * turns[:, None, None]
    inside = np.minimum(0.42 * (1.1 - z.real) - np.abs(z.imag), z.real + 0.75)
    heads = np.clip(0.5 + inside * cell / 2, 0, 1).astype(np.float32)[units.argmax(axis=0)]
    picture = (heads[..., None] * colours[:, :, None, None]).astype(np.uint8).swapaxes(1, 2)
    return picture.reshape(units.shape[1] * cell, -1, 3)


def detections(
    values: ArrayLike,
    posterior: ArrayLike | None = None,
    *,
    size: int | None = None,
    threshold: float = 0.5,
    key: bool = True,
    ax: Axes | None = None,
    title: str | None = None,
) -> Axes:
    """An input, with a box round the receptive field of each unit that detects something in it.

    `values` is one plane of oriented units, (K, rows, cols) or (1, K, rows, cols), or one picture.
    `posterior` is a layer's for that input, (planes, K, rows, cols). A box's colour is its
    rotation, and its dashes its plane. With pooling in between, give the `size` of a field.
    """
    values = np.asarray(values)
    values = values[0] if values.ndim == 4 and len(values) == 1 else values
    oriented = values.ndim == 3 and not (values.dtype == np.uint8 and values.shape[-1] == 3)
    shape = np.array(values.shape[1:] if oriented else values.shape[:2])
    ax = image(arrows(values) if oriented else values, ax=own_axes(ax, (4.8, 3.6)), title=title)
    ax.images[-1].set_extent((0, shape[1], shape[0], 0))
    if posterior is not None:
        posterior = np.asarray(posterior)
        if posterior.ndim != 4:
            raise ValueError(
                f"Boxes need a posterior of shape (planes, K, rows, cols), not {posterior.shape}. "
                "Choose one image, as in model.posterior(X)[0]."
            )
        places = np.array(posterior.shape[2:])
        size = size or int(shape[0] - places[0] + 1)
        stride = max(1, int(np.min((shape - size) // np.maximum(places - 1, 1))))
        margin = (shape - size - stride * (places - 1)) / 2
        for _, plane, k, *place in detection.detections(posterior[None], threshold):
            top, left = margin + stride * np.array(place)
            colour = rgb.orientation_colour(360 * k / posterior.shape[1])
            style = BOX_STYLES[plane % len(BOX_STYLES)]
            ax.add_patch(Rectangle((left, top), size, size, fill=False, ec=colour, ls=style, lw=2))
    if key:
        orientation_key(ax)
    return ax


def projections(
    net: Any,
    layer: int = -1,
    *,
    columns: int | None = None,
    ax: Axes | None = None,
    title: str | None = None,
) -> Axes:
    """The features of one layer of a `SteerDBN` in pixels, each on its own colour scale."""
    tiles = [tile / rgb.symmetric_limit(tile) for tile in net.projections(layer)]
    return filters(tiles, columns=columns, ax=ax, title=title)
