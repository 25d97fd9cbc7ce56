"""Your own image files, as upright grey arrays from 0 (black) to 1 (white)."""

import io
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from os import PathLike
from pathlib import Path
from typing import BinaryIO

import numpy as np

from ._decoding import Page, UnknownFormat, open_pages

MAX_PIXELS = 500_000_000
MAX_STACK_PIXELS = 2_000_000_000

# Some of these are TIFF inside, with a small preview where the picture should be.
RAW_SUFFIXES = {".arw", ".cr2", ".cr3", ".dng", ".nef", ".nrw", ".orf", ".pef", ".raf", ".rw2"}

Source = str | PathLike | BinaryIO


class UnknownFormatError(ValueError):
    """The file is not an image of a kind that steerlab reads."""


def read_image(source: Source) -> np.ndarray:
    """One picture as a 2-D float32 array, 0 black to 1 white, the way up that a viewer shows it.

    `source` is a path, or a file object in binary mode. Colour becomes luma, and transparency is
    laid over white. 8- and 16-bit values are divided by 255 and 65535. Other numbers are kept
    if they lie in [0, 1], and otherwise are squeezed into it linearly, never clipped.
    """
    with _opened(source) as (name, pages):
        if len(pages) == 1:
            image = pages[0].decode()
    _require_one_page(name, len(pages))
    return _into_unit_range(image, name)


def read_stack(source: Source) -> np.ndarray:
    """Every page of a TIFF or frame of an animation, (n, rows, cols), on one common grey scale."""
    with _opened(source) as (name, pages):
        first = pages[0].decode()
        stack = np.empty((len(pages), *first.shape), np.float32)
        for index, page in enumerate(pages):
            image = page.decode() if index else first
            if image.shape != first.shape:
                raise ValueError(
                    f"page {index + 1} is {image.shape} but page 1 is {first.shape}, and pages "
                    "of different sizes need a file each"
                )
            stack[index] = image
    return _into_unit_range(stack, name)


def check_header(source: Source) -> None:
    """Raise what `read_image` would, as far as that can be told without decoding the pixels."""
    with _opened(source) as (name, pages):
        pass
    _require_one_page(name, len(pages))


@contextmanager
def _opened(source: Source) -> Iterator[tuple[str, list[Page]]]:
    """The name and pages of a file. Whatever goes wrong in decoding them names the file."""
    with ExitStack() as stack:
        file: BinaryIO
        if isinstance(source, str | PathLike):
            name = str(source)
            if Path(source).expanduser().is_dir():
                raise IsADirectoryError(f"{name} is a folder: read it with ImageFolder.")
            file = stack.enter_context(Path(source).expanduser().open("rb"))
        elif hasattr(source, "read") and not isinstance(source, io.TextIOBase):
            name = str(getattr(source, "name", "The file"))
            file = source if source.seekable() else io.BytesIO(source.read())
        else:
            raise TypeError(
                f"Expected a path or a file opened in binary mode, not {type(source).__name__}. "
                "Wrap bytes in io.BytesIO."
            )
        try:
            if Path(name).suffix.lower() in RAW_SUFFIXES:
                raise UnknownFormat
            pages = stack.enter_context(open_pages(file))
            sizes = [page.n_pixels for page in pages]
            if max(sizes) <= MAX_PIXELS and sum(sizes) <= MAX_STACK_PIXELS:
                yield name, pages
                return
        except UnknownFormat as error:
            raise UnknownFormatError(
                f"{name} is damaged, or is not PNG, JPEG, TIFF, BMP, GIF, WebP, AVIF or PNM of a "
                "kind that steerlab reads. Export HEIC, camera raw and other formats as PNG, JPEG "
                "or uncompressed TIFF."
            ) from error
        except MemoryError:
            raise
        except Exception as error:  # decoders raise many kinds for a damaged file
            raise ValueError(
                f"{name} cannot be read: {error}. Copy it again, or export it afresh."
            ) from error
    raise ValueError(
        f"{name} has {sum(sizes) / 1e6:,.0f} megapixels; the limit is {MAX_PIXELS / 1e6:,.0f} for "
        f"an image and {MAX_STACK_PIXELS / 1e6:,.0f} for a stack. Shrink it or split it up."
    )


def _require_one_page(name: str, n_pages: int) -> None:
    if n_pages > 1:
        raise ValueError(f"{name} has {n_pages} pages or frames. Read them all with read_stack.")


def _into_unit_range(grey: np.ndarray, name: str) -> np.ndarray:
    low, high = float(grey.min()), float(grey.max())
    if not np.isfinite([low, high]).all():
        raise ValueError(
            f"{name} holds NaN or infinite pixels. Load it with skimage.io.imread and fill them."
        )
    black, white = min(low, 0), max(high, 1)
    if (black, white) != (0, 1):
        grey -= black
        grey /= grey.dtype.type(white) - grey.dtype.type(black)
    return grey
