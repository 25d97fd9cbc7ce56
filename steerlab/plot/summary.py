"""What a fitted model shows as the last line of a notebook cell."""

from html import escape
from math import prod
from typing import Any

import numpy as np

from . import rgb

MOST_FILTERS = 32
MOST_PIXELS = 128  # on a side; larger filters are thinned out


def summary_html(model: Any) -> str:
    """The model's settings, size and training in a few lines, above its first filters."""
    layers = getattr(model, "layers_", [model])
    lines = [f"<code>{escape(repr(model))}</code>"]
    for depth, layer in enumerate(layers):
        filters = model.projections(depth) if depth else layer.views()[:, 0]
        name = f"Layer {depth}: " if len(layers) > 1 else ""
        lines.append(escape(name + _facts(layer)) + _picture(filters[:MOST_FILTERS], len(filters)))
    return "".join(f'<div style="margin:4px 0">{line}</div>' for line in lines)


def _facts(model: Any) -> str:
    count = sum(np.size(getattr(model, name)) for name in model.PARAMETERS)
    kind = "plane" if hasattr(model, "filter_size") else "unit"
    states = f" × {model.n_rotations_} states" * (model.n_rotations_ > 1)
    facts = f"{model.n_components} {kind}{'s' * (model.n_components > 1)}{states}, "
    facts += f"{model.visible} visibles, {count:,} parameters."
    if errors := model.history_["reconstruction_error"]:
        facts += (
            f" After epoch {len(errors):,}: reconstruction error {errors[-1]:.3g}, units on "
            f"{model.history_['activity'][-1]:.1%} of the time."
        )
    return facts


def _picture(filters: np.ndarray, n_filters: int) -> str:
    if filters.ndim == 2:  # flat rows that are no image: show them as one table
        tiles, columns = filters[None, :, : 4 * MOST_PIXELS], 1
    else:  # an oriented kernel shows its slices one above another
        tiles = filters.reshape(len(filters), prod(filters.shape[1:-1]), -1)
        step = -(-tiles.shape[-1] // MOST_PIXELS)
        tiles, columns = tiles[:, ::step, ::step], min(len(tiles), 16)
    sheet = rgb.mosaic(rgb.signed(tiles), columns)
    width = min(720, sheet.shape[1] * max(1, 64 // tiles.shape[-1], 4 * (filters.ndim == 2)))
    shown = f"The first {len(filters)} of {n_filters}" if len(filters) < n_filters else "The"
    caption = f"{shown} filters; red is positive and blue negative."
    return (
        f'<br><img src="{rgb.data_url(sheet)}" alt="{caption}" width="{width}" '
        f'style="image-rendering:pixelated;max-width:100%"><br><small>{caption}</small>'
    )
