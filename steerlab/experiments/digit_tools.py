"""What the two experiments on rotated digits share: their data and their tables."""

import csv
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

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


def write_csv(rows: Sequence[dict[str, Any]], path: Path) -> None:
    """Write the rows, and say where."""
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
    print(path)


def write_figure(figure: Figure, path: Path) -> None:
    """Write the figure, and say where."""
    figure.savefig(path)
    print(path)
