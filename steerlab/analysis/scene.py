"""Images as continuous scenes, which can be photographed at any angle with no resampling error."""

import numpy as np
from scipy import fft, interpolate, special

from ..transforms import disk, pixel_coordinates

FADE = 0.7, 1.0  # waves fade out between these fractions of the finest that a grid can hold
FINER = 2  # times the grid on which a spline is fitted; there all that is left is smooth
DEGREE = 3


class Scene:
    """The part of (..., size, size) images that any turn keeps whole.

    Two things are lost when pixels turn: the corners of the square, and the diagonal waves that
    are too fine for the grid once they lie along it. A scene has neither. Outside its disk it
    takes the mean value of the image's border.
    """

    def __init__(self, images: np.ndarray) -> None:
        self.shape, self.size = images.shape, images.shape[-1]
        border = np.pad(np.zeros((self.size - 2,) * 2, bool), 1, constant_values=True)
        self.background = images[..., border].mean(axis=-1)[..., None, None]
        content = ((images - self.background) * disk(self.size)).reshape(-1, self.size, self.size)
        margin = int(0.21 * self.size) + 3  # room for the corners of a turned frame
        padded = np.pad(content.astype(np.float64), [(0, 0), (margin, margin), (margin, margin)])

        side = padded.shape[-1]
        fineness = np.hypot(*np.indices((side, side))) / side
        gain = np.cos(np.pi / 2 * np.clip((fineness - FADE[0]) / (FADE[1] - FADE[0]), 0, 1)) ** 2
        spectrum = fft.dctn(padded, axes=(1, 2), norm="forward") * gain
        grid = (np.arange(FINER * side) + 0.5) / FINER - side / 2
        waves = fft.idct(np.eye(side), n=FINER * side, axis=0, norm="forward")
        self._spline = fit_spline(grid, waves, spectrum)

    def at(self, degrees: float, offset: tuple[float, float] = (0, 0)) -> np.ndarray:
        """The images, had the scene been turned counter-clockwise before they were taken.

        `offset` moves the camera down and to the right in the scene, in pixels.
        """
        images = read_turned(self._spline, self.size, degrees, offset).reshape(self.shape)
        return (images + self.background).astype(np.float32)


def fit_spline(grid: np.ndarray, basis: np.ndarray, amounts: np.ndarray) -> interpolate.NdBSpline:
    """Through the n images ``basis @ amounts @ basis.T``, whose rows and columns lie at `grid`."""
    along_axis = interpolate.make_interp_spline(grid, basis, min(DEGREE, len(grid) - 1))
    coefficients = np.moveaxis(along_axis.c @ amounts @ along_axis.c.T, 0, -1).copy()
    return interpolate.NdBSpline((along_axis.t,) * 2, coefficients, along_axis.k)


def read_turned(
    spline: interpolate.NdBSpline, size: int, degrees: float, offset: tuple[float, float] = (0, 0)
) -> np.ndarray:
    """(n, size, size): the spline, turned counter-clockwise about its origin."""
    quarters, rest = divmod(degrees, 90)
    x, y = pixel_coordinates(size)
    cos, sin = special.cosdg(rest), special.sindg(rest)
    values = spline(np.column_stack([sin * x - cos * y, cos * x + sin * y]) + offset)
    return np.rot90(values.T.reshape(-1, size, size), int(quarters), axes=(1, 2))
