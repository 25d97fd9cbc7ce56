"""Writing an experiment's results."""

import csv
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure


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
