"""Does the output turn when the image does (equivariance), or stay as it was (invariance)?"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..datasets import rotate
from ..validation import as_array, require_count
from ._functions import each_image, function_subject
from ._inputs import first_layer
from ._subjects import (
    Subject,
    layer_subject,
    shift_states,
    unchanged,
    value_range,
    whole_images,
)
from .scene import Scene


@dataclass(frozen=True, repr=False, eq=False)
class TurningError:
    """Root-mean-square errors at each angle: 0 is exact, and 1 is as bad as an unrelated image.

    They are the three distances between what the output should be, what it is for an exactly
    turned image, and what it is for one turned by bilinear interpolation.
    """

    degrees: np.ndarray
    model: np.ndarray  #: the exactly turned image against the law: the model's own error
    resampling: np.ndarray  #: the interpolated image against the exactly turned one
    total: np.ndarray  #: the interpolated image against the law, as a plain test would find it
    unit: str  #: what the errors are fractions of

    def __repr__(self) -> str:
        rows = zip(self.degrees, self.model, self.resampling, self.total, strict=True)
        lines = ["{:6.5g}° {:7.3f} {:11.3f} {:7.3f}".format(*row) for row in rows]
        heading = f"error as a fraction of {self.unit}\n  angle   model  resampling   total"
        return "\n".join([heading, *lines])


def equivariance(
    model: Any,
    images: Any,
    degrees: ArrayLike | None = None,
    *,
    output: str = "posterior",
    layer: int = -1,
    mirror: bool = False,
    orientation_axis: int | None = None,
    n_samples: int = 500,
    random_state: Any = 0,
) -> TurningError:
    """How far the output for a turned image is from the turned output, at each angle.

    A turn should move each unit's K states on, and turn a map with the image. A plain RBM has no
    states to move, so its units should stay as they are. The images first lose their corners and
    their very finest detail, which no turn on a grid could keep.

    Parameters
    ----------
    model : fitted model, or function
        A function takes one square image and returns a map, with rows and columns last, or K
        values by orientation, or both. It gets the central square, 192 pixels wide at most.
    images
        As the model takes them; for a function, one image or several.
    degrees : optional
        By default the model's own K angles and the quarter turns, or else every 15°.
    output : {"posterior", "drive"}
    layer : int
        Of a deep belief net.
    mirror : bool
        Whether left and right are swapped before the turn.
    orientation_axis : int, optional
        The axis of a function's result that counts K orientations over 360°.
    n_samples : int
        How many of the images are used at most, or how many places for a convolutional model.
    """
    require_count("n_samples", n_samples)
    rng = np.random.default_rng(random_state)
    if hasattr(model, "posterior"):
        subject = layer_subject(model, images, output, layer, mirror, n_samples, rng)
        return _measure(subject, degrees, mirror)
    squares = whole_images(None, images, n_samples, rng)
    return _measure(function_subject(model, squares, orientation_axis, mirror), degrees, mirror)


def invariance(
    model: Any,
    images: Any,
    degrees: ArrayLike | None = None,
    *,
    mirror: bool = False,
    n_samples: int = 500,
    random_state: Any = 0,
) -> TurningError:
    """How much a model's `transform`, or a function of one image, changes when the image turns.

    The parameters are those of `equivariance`. By default the angles are 15° apart.
    """
    require_count("n_samples", n_samples)
    squares = whole_images(
        first_layer(model), images, n_samples, np.random.default_rng(random_state)
    )
    evaluate = model.transform if hasattr(model, "transform") else each_image(model)
    return _measure(Subject(squares, evaluate, unchanged), degrees, mirror)


def _measure(subject: Subject, degrees: ArrayLike | None, mirror: bool) -> TurningError:
    angles, images = _angles(degrees, subject.n_states), subject.images
    oriented, size = images.ndim == 5, images.shape[-1]
    if size < 3 or not np.ptp(images):
        raise ValueError("The images are blank or smaller than 3×3, so turning them shows nothing.")
    low, high = value_range(images)

    def outputs(turned: np.ndarray, angle: float) -> np.ndarray:
        turned = np.clip(shift_states(turned, angle) if oriented else turned, low, high)
        if oriented:
            turned = turned / np.maximum(1, turned.sum(axis=2, keepdims=True))
        return as_array(subject.evaluate(turned)).astype(np.float64)

    def distance(a: np.ndarray, b: np.ndarray) -> float:
        return float(np.sqrt(np.mean((a - b)[subject.compared] ** 2)))

    scene = Scene(images)
    before = outputs(scene.at(0), 0)
    scene = Scene(images[..., ::-1]) if mirror else scene
    content, errors = (scene.at(0) - scene.background).reshape(-1, size, size), []
    for angle in angles:
        expected, exact = subject.law(before, angle), outputs(scene.at(angle), angle)
        rough = outputs(rotate(content, angle).reshape(images.shape) + scene.background, angle)
        errors.append(
            [distance(exact, expected), distance(rough, exact), distance(rough, expected)]
        )

    # Measured from each feature's mean, so that a large constant cannot flatter the result.
    values = before[subject.compared]
    scale = np.sqrt(2 * values.var(axis=subject.pooled_axes).mean())
    unit, magnitude = "the difference between unrelated outputs", np.sqrt(np.mean(values**2))
    if scale <= 1e-4 * magnitude:  # one image, or images that the features cannot tell apart
        scale, unit = magnitude or 1.0, "the output's size"
    model, resampling, total = np.transpose(errors) / scale
    return TurningError(angles, model, resampling, total, unit)


def _angles(degrees: ArrayLike | None, n_states: int) -> np.ndarray:
    if degrees is None:
        steps = n_states if n_states > 4 else 24
        return np.union1d(np.arange(steps + 1) * 360 / steps, [90, 180, 270])
    angles = np.atleast_1d(as_array(degrees)).astype(np.float64)
    if angles.ndim != 1 or not angles.size or not np.isfinite(angles).all():
        raise ValueError(f"degrees must be one finite angle or a list of them, not {degrees!r}.")
    return angles
