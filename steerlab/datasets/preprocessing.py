"""What is done to images before a model sees them: whitening, cropping and turning."""

from collections.abc import Sequence
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

Seed = int | np.random.Generator | np.random.RandomState | None

WHITENING_CUTOFF = 0.4  # cycles per pixel
_PIXELS_AT_ONCE = 2**15  # few enough that the temporary arrays of `rotate` stay in cache


def whiten(image: ArrayLike) -> np.ndarray:
    """Flatten the spectrum of a grey image; the result has zero mean and unit variance.

    Photographs have most of their power at low frequencies, which hides their edges from a
    model. Following Olshausen and Field, the spectrum is multiplied by f·exp(−(f/0.4)⁴), with f in
    cycles per pixel. The cosine transform mirrors the image at its borders, where the Fourier
    transform would join opposite sides and find an edge there.
    """
    from scipy import fft

    grey = _grey(image)
    low, high = float(grey.min()), float(grey.max())
    if low == high:
        raise ValueError(f"The image is blank (every pixel is {low:g}): it cannot be whitened.")
    scaled = grey - np.float32(low)
    scaled /= high - low
    spectrum = fft.dctn(scaled, norm="ortho", overwrite_x=True)
    down, across = (np.arange(n, dtype=np.float32) / (2 * n) for n in grey.shape)
    for row, vertical in zip(spectrum, down, strict=True):
        squared = vertical**2 + across**2
        row *= np.sqrt(squared) * np.exp(-np.square(squared / WHITENING_CUTOFF**2))
    # The transform is orthonormal and the mean is gone, so this is the variance of the result.
    variance = np.einsum("ij,ij->", spectrum, spectrum, dtype=np.float64) / spectrum.size
    spectrum /= float(np.sqrt(variance))
    return fft.idctn(spectrum, norm="ortho", overwrite_x=True)


def shrink(image: ArrayLike, longest_side: int) -> np.ndarray:
    """A grey image, reduced in proportion if either side is over `longest_side` pixels."""
    from PIL import Image

    check_counts(longest_side=longest_side)
    grey = _grey(image)
    factor = longest_side / max(grey.shape)
    if factor >= 1:
        return grey
    rows, cols = (max(1, round(side * factor)) for side in grey.shape)
    smaller = Image.fromarray(grey).resize((cols, rows), Image.Resampling.LANCZOS)
    return np.asarray(smaller).clip(grey.min(), grey.max())


def crops(
    images: Sequence[np.ndarray] | np.ndarray, size: int, n: int, *, random_state: Seed = None
) -> np.ndarray:
    """(n, size, size) squares, each from a random place in a random one of the images.

    `images` is one 2-D array or a sequence of them, of any sizes. Each is read at most once.
    """
    check_counts(size=size, n=n)
    if len(images) == 0:
        raise ValueError("There are no images to crop: pass at least one.")
    if isinstance(images, np.ndarray) and images.ndim == 2:
        images = [images]
    rng = np.random.default_rng(random_state)
    sources = rng.integers(len(images), size=n)
    result = np.empty((n, size, size), np.float32)
    for source in np.unique(sources).tolist():
        image = np.asarray(images[source])
        if image.ndim != 2 or min(image.shape) < size:
            raise ValueError(
                f"Image {source} has shape {image.shape}, but a {size}×{size} crop needs a 2-D "
                "grey image at least that large. Use smaller crops, or read_image for colour."
            )
        wanted = sources == source
        windows = np.lib.stride_tricks.sliding_window_view(image, (size, size))
        top, left = rng.integers(windows.shape[:2], size=(wanted.sum(), 2)).T
        result[wanted] = windows[top, left]
    return result


def rotate(images: ArrayLike, degrees: ArrayLike) -> np.ndarray:
    """Turn one image, or a stack (n, rows, cols), counter-clockwise about its centre.

    `degrees` is one angle, or one for each image. Interpolation is bilinear, and the shape is
    kept: what leaves the frame is lost and what enters is zero. On squares, 90° is ``np.rot90``.
    """
    pixels, angles = np.asarray(images), np.asarray(degrees, dtype=float)
    if pixels.ndim not in (2, 3) or 0 in pixels.shape[-2:]:
        raise ValueError(f"images must be (rows, cols) or (n, rows, cols), not {pixels.shape}.")
    if angles.shape not in ((), pixels.shape[:-2]):
        raise ValueError(
            f"Got {angles.size} angles for an array of shape {pixels.shape}. Give one angle, or "
            "one for each image of a stack (n, rows, cols)."
        )
    if not np.isfinite(angles).all():
        raise ValueError("degrees must be finite, but holds NaN or infinity.")
    stack = pixels.reshape(-1, *pixels.shape[-2:])
    angles = np.broadcast_to(angles, len(stack))
    result = np.empty(stack.shape, np.float32)
    step = max(1, _PIXELS_AT_ONCE // (stack.shape[1] * stack.shape[2]))
    for start in range(0, len(stack), step):
        part = slice(start, start + step)
        result[part] = _rotate_stack(stack[part], angles[part])
    return result.reshape(pixels.shape)


def _rotate_stack(stack: np.ndarray, degrees: np.ndarray) -> np.ndarray:
    n, rows, cols = stack.shape
    padded = np.zeros((n, rows + 3, cols + 3), np.float32)
    padded[:, 1:-2, 1:-2] = stack
    x, y = (axis.astype(np.float32) for axis in centred_grid((rows, cols)))
    cos, sin = np.array([special.cosdg(degrees), special.sindg(degrees)], "f4")[..., None, None]
    # Where each pixel comes from in `padded`. Places outside the image land on its rim of zeros.
    row = np.clip((rows + 1) / 2 - cos * y + sin * x, 0, rows + 1)
    col = np.clip((cols + 1) / 2 + sin * y + cos * x, 0, cols + 1)
    top, left = np.floor(row), np.floor(col)
    down, right = row - top, col - left
    width, flat = cols + 3, padded.ravel()
    corner = (top.astype(int) + np.arange(n)[:, None, None] * (rows + 3)) * width + left.astype(int)
    upper = flat.take(corner) * (1 - right) + flat[1:].take(corner) * right
    lower = flat[width:].take(corner) * (1 - right) + flat[width + 1 :].take(corner) * right
    return upper * (1 - down) + lower * down


def centred_grid(shape: int | tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """The x (rightward, a row) and y (upward, a column) of the pixels, from the centre."""
    rows, cols = np.broadcast_to(shape, 2).tolist()
    check_counts(rows=rows, cols=cols)
    return np.arange(cols)[None, :] - (cols - 1) / 2, (rows - 1) / 2 - np.arange(rows)[:, None]


def check_counts(**counts: int) -> None:
    """Refuse any of the named arguments that is not a positive whole number."""
    for name, count in counts.items():
        if not isinstance(count, Integral) or count < 1:
            raise ValueError(f"{name} must be a positive whole number, not {count!r}.")


def _grey(image: ArrayLike) -> np.ndarray:
    pixels = np.asarray(image)
    if pixels.ndim == 3 and pixels.shape[-1] in (3, 4):
        raise ValueError(
            f"The image has shape {pixels.shape}, which looks like colour. Make it grey first, "
            "with skimage.color.rgb2gray, or load the file with read_image."
        )
    if pixels.ndim != 2 or pixels.size == 0 or pixels.dtype.kind not in "buif":
        raise ValueError(
            f"Expected one 2-D image of real numbers, not {pixels.dtype} of shape {pixels.shape}. "
            "For several, use [whiten(image) for image in images]; for a file, read_image."
        )
    grey = np.ascontiguousarray(pixels, dtype=np.float32)
    if not np.isfinite(grey).all():
        raise ValueError("The image holds NaN or infinity. Fill or crop away those pixels first.")
    return grey
