"""What the two experiments on rotated digits share: their data and their tables."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..datasets import rotated_digits
from ..datasets.handwriting import Digits
from . import Options


def splits(options: Options, sizes: tuple[int, int, int]) -> list[Digits]:
    """Grey digits to train, validate and test on: regenerated MNIST-rot, or the shipped ones."""
    source = "shipped" if options.quick else "mnist"
    parts = rotated_digits(source, folder=None if options.quick else options.data, sizes=sizes)
    return [Digits(part.images, part.labels) for part in parts]


def black_and_white(images: np.ndarray) -> np.ndarray:
    """Thresholded as by Giuffrida and Tsaftaris. Booleans travel light to a worker."""
    return images > 0.3


def summary(accuracies: Sequence[float]) -> dict[str, Any]:
    """The columns that describe one accuracy, in percent, over its seeds."""
    percent = [100 * float(accuracy) for accuracy in accuracies]
    figures = {"accuracy": sum(percent) / len(percent), "least": min(percent), "most": max(percent)}
    return {name: round(value, 2) for name, value in figures.items()} | {"seeds": len(percent)}
