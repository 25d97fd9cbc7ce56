"""Planted patterns found in clutter (Kivinen and Williams, figure 2), and how reliably.

Each trial draws a new pattern of three inputs and one of two, fits two planes to 200 images without
seeing the truth, and scores the detections on 100 fresh ones.
"""

import time
from functools import partial
from typing import Any

import numpy as np
from matplotlib import pyplot as plt
from matplotlib.figure import Figure

from .. import plot
from ..analysis import detection_score, match_pattern
from ..datasets import random_patterns, rotational_patterns
from ..models import ConvSteerRBM
from . import Options
from .files import write_csv
from .runner import run_cells

FIRST_SEED = 1000  # the defaults were chosen on lower ones
CASES = {"K=4": (4, True), "K=8": (8, True), "K=4, random start": (4, False)}


def run(options: Options) -> None:
    seeds = range(FIRST_SEED, FIRST_SEED + (1 if options.quick else 10))
    rows = run_cells([partial(trial, case, seed) for case in CASES for seed in seeds], options)
    table, picture = (options.out / f"rotational-patterns.{suffix}" for suffix in ("csv", "png"))
    write_csv(rows, table)
    figure((4,) if options.quick else (4, 8)).savefig(picture)
    for case in CASES:
        mine = [row for row in rows if row["case"] == case]
        found = sum(min(row["cosine_3"], row["cosine_2"]) >= 0.9 for row in mine)
        columns = {name: [row[name] for row in mine] for name in ("precision", "recall")}
        scores = (f"{name} {np.mean(x):.2f} (least {min(x):.2f})" for name, x in columns.items())
        print(f"{case}: both patterns in {found} of {len(mine)} trials; {', '.join(scores)}")
    print(f"Wrote {table} and {picture}")


def trial(case: str, seed: int) -> dict[str, Any]:
    (k, shaped), rng = CASES[case], np.random.default_rng(seed)
    patterns = random_patterns((3, 2), k, random_state=rng)
    train, fresh = (rotational_patterns(n, patterns, random_state=rng) for n in (200, 100))
    start = time.process_time()
    model = layer(seed).set_params(shape_filters=shaped).fit(train.images)
    numbers = {
        "cpu_seconds": time.process_time() - start,
        "cosine_3": match_pattern(model, patterns[0]).cosine,
        "cosine_2": match_pattern(model, patterns[1]).cosine,
        **detection_score(model, fresh)._asdict(),
    }
    return {"case": case, "seed": seed} | {name: round(x, 3) for name, x in numbers.items()}


def layer(seed: int) -> ConvSteerRBM:
    return ConvSteerRBM(2, filter_size=5, visible="oriented", random_state=seed)


def figure(ks: tuple[int, ...]) -> Figure:
    """A row for each K: the standard patterns, the learned kernels, and detections."""
    drawing, axes = plot.panels(3, len(ks), size=(3.6, 2.9), squeeze=False)
    plt.close(drawing)
    for k, row in zip(ks, axes, strict=True):
        data = rotational_patterns(201, n_rotations=k, random_state=0)
        model, fresh = layer(0).fit(data.images[:-1]), data.images[-1:]
        plot.hinton(data.patterns, ax=row[0], title=f"Planted, K={k}")
        plot.hinton(model, ax=row[1], title="Learned, at any turn and shift")
        plot.detections(fresh[0], model.posterior(fresh)[0], ax=row[2], title="A fresh image")
    return drawing
