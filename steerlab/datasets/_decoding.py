"""From the bytes of an image file to upright grey levels, by way of Pillow and tifffile."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, BinaryIO, NamedTuple

import numpy as np

_PILLOW_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "GIF", "WEBP", "AVIF", "PPM")
_TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_TIFFFILE_COMPRESSIONS = (1, 8, 32946, 32773, 34925)  # none, Deflate twice, PackBits, LZMA
_ORIENTATION = 274  # the number of the tag, in EXIF and in TIFF
_OTHER_BYTE = {"B": "L", "L": "B", "N": "B" if sys.byteorder == "little" else "L"}
_ROWS_AT_ONCE = 64
_PILLOW_SETTINGS = threading.RLock()


class UnknownFormat(Exception):
    """The bytes do not begin like any image that can be read."""


class Page(NamedTuple):
    """One picture in a file: its size, known from the header, and a function that decodes it."""

    n_pixels: int
    decode: Callable[[], np.ndarray]


@contextmanager
def open_pages(file: BinaryIO) -> Iterator[list[Page]]:
    """The pages or frames of a file, without its thumbnails."""
    file.seek(0)
    is_tiff = file.read(4) in _TIFF_SIGNATURES
    file.seek(0)
    with _pillow_settings():
        if is_tiff:
            import tifffile

            with tifffile.TiffFile(file, name="image.tif") as tiff:
                yield _tiff_pages(tiff, file)
        else:
            image = _open(file)
            # A phone's JPEG may carry a preview, depth map or gain map as further frames.
            n_frames = 1 if image.format == "MPO" else getattr(image, "n_frames", 1)
            decoders = [partial(_decode_frame, image, index, file) for index in range(n_frames)]
            yield [Page(image.width * image.height, decode) for decode in decoders]


@contextmanager
def _pillow_settings() -> Iterator[None]:
    """Pillow's size limit gives way to ours, and a file cut short is an error. Both are global."""
    from PIL import Image, ImageFile

    with _PILLOW_SETTINGS:
        before = Image.MAX_IMAGE_PIXELS, ImageFile.LOAD_TRUNCATED_IMAGES
        Image.MAX_IMAGE_PIXELS, ImageFile.LOAD_TRUNCATED_IMAGES = None, False
        try:
            yield
        finally:
            Image.MAX_IMAGE_PIXELS, ImageFile.LOAD_TRUNCATED_IMAGES = before


def _open(file: BinaryIO, frame: int = 0) -> Any:
    from PIL import Image, UnidentifiedImageError

    Image.init()
    try:
        image = Image.open(file, formats=[name for name in _PILLOW_FORMATS if name in Image.OPEN])
    except (UnidentifiedImageError, ValueError, OSError) as error:
        raise UnknownFormat from error
    image.seek(frame)
    return image


def _decode_frame(image: Any, index: int, file: BinaryIO) -> np.ndarray:
    image.seek(index)
    samples = _pillow_samples(image, file)
    if image.format == "PPM" and image.mode == "I":
        samples = samples.astype(np.uint16)
    return _upright(_grey(samples), image.getexif().get(_ORIENTATION))


def _pillow_samples(image: Any, file: BinaryIO) -> np.ndarray:
    """(rows, cols, channels) of grey or RGB, then perhaps alpha, at the file's full depth."""
    layout, key = _layout(image), image.info.get("transparency")
    if layout == "LA;16B":
        _set_layout(image, "RGBA")  # the four bytes of a pixel, as they are
        return np.asarray(image).view(">u2")
    if layout.startswith(("RGB;16", "RGBA;16", "RGBX;16")):
        # Pillow keeps the high byte of 16-bit colour. Told the opposite order, it keeps the low.
        samples = np.asarray(image).astype(np.uint16)
        samples <<= 8
        again = _open(file, image.tell())
        _set_layout(again, layout[:-1] + _OTHER_BYTE[layout[-1]])
        samples |= np.asarray(again)
    elif image.mode.startswith(("I", "F")):
        if getattr(image, "use_load_libtiff", False) and layout in ("F;32BF", "I;16BS", "I;32BS"):
            _set_layout(image, layout.replace("B", "N"))  # libtiff has put the bytes in order
        samples = np.atleast_3d(np.asarray(image))
    else:
        mode = "RGBA" if image.has_transparency_data else "L" if image.mode in "1L" else "RGB"
        return np.atleast_3d(np.asarray(image if image.mode == mode else image.convert(mode)))
    if key is None:
        return samples
    return np.where((samples == key).all(axis=-1, keepdims=True), np.uint16(65535), samples)


def _layout(image: Any) -> str:
    """Pillow's name for the order of a pixel's bytes in a PNG or TIFF file."""
    if image.format not in ("PNG", "TIFF") or not image.tile:
        return ""
    args = image.tile[0].args
    return args if isinstance(args, str) else args[0]


def _set_layout(image: Any, layout: str) -> None:
    image.tile = [
        tile._replace(args=layout if isinstance(tile.args, str) else (layout, *tile.args[1:]))
        for tile in image.tile
    ]


def _tiff_pages(tiff: Any, file: BinaryIO) -> list[Page]:
    pages = [page.aspage() for page in tiff.pages]
    # tifffile stops quietly at a link to a page that is not there.
    file.seek(tiff.pages.next_page_offset)
    if not pages or file.read(tiff.tiff.offsetsize) != bytes(tiff.tiff.offsetsize):
        raise ValueError("it is cut short, and pages are missing")
    may_hide_planes = tiff.is_imagej or tiff.is_stk or tiff.is_shaped
    if len(pages) == 1 and may_hide_planes and tiff.series[0].size > pages[0].size:
        raise ValueError("it is a stack stored as a single page; tifffile.imread can read it")
    pictures = [page for page in pages if not (page.is_reduced or page.is_mask)]
    if not pictures or file.seek(0) or file.read(10)[8:] == b"CR":
        raise UnknownFormat  # a camera's raw file, whose pages are only previews
    return [
        Page(page.imagelength * page.imagewidth, partial(_decode_tiff_page, page, file))
        for page in pictures
    ]


def _decode_tiff_page(page: Any, file: BinaryIO) -> np.ndarray:
    """tifffile knows every kind of number; Pillow knows every compression and colour space."""
    size = page.parent.filehandle.size
    if any(at + n > size for at, n in zip(page.dataoffsets, page.databytecounts, strict=True)):
        raise ValueError("it is cut short")
    n_colours = {0: 1, 1: 1, 2: 3}.get(page.photometric)  # min-is-white, min-is-black, RGB
    extra = page.extrasamples[0] if page.extrasamples else 0  # 1 premultiplied, 2 plain alpha
    if page.imagedepth > 1 or (n_colours == 1 and page.samplesperpixel > 1 + (extra > 0)):
        raise ValueError("a page has several channels or slices that are not colours")
    inverted = page.photometric == 0
    if (
        n_colours
        and page.compression in _TIFFFILE_COMPRESSIONS
        and page.predictor in (1, 2)
        and page.bitspersample in (8, 16, 32, 64)
    ):
        samples = np.moveaxis(page.asarray(squeeze=False), 0, -1)
        samples = samples.reshape(page.imagelength, page.imagewidth, -1)
        grey = _grey(samples[..., : n_colours + (extra > 0)], inverted, premultiplied=extra == 1)
        return _upright(grey, page.tags.valueof(_ORIENTATION))

    if n_colours == 3 and page.bitspersample > 8 and (page.planarconfig == 2 or extra == 1):
        raise ValueError("this layout of 16-bit colour must be uncompressed or use Deflate")
    samples = _pillow_samples(_open(file, page.index), file)  # Pillow turns a TIFF upright itself
    if page.bitspersample == 12:
        samples = samples / np.float32(4095)
    elif page.dtype.kind in "iu" and page.dtype.itemsize == samples.itemsize:
        samples = samples.view(page.dtype.newbyteorder(samples.dtype.byteorder))  # restore the sign
    return _grey(samples, inverted and page.bitspersample > 8)  # Pillow inverts up to 8 bits


def _grey(samples: np.ndarray, inverted: bool = False, premultiplied: bool = False) -> np.ndarray:
    """Luma over white. 8- and 16-bit unsigned samples are scaled to [0, 1]; others are not."""
    if samples.dtype.kind == "c":
        raise ValueError("its pixels are complex numbers")
    has_range = samples.dtype.kind == "u" and samples.itemsize <= 2
    white = np.iinfo(samples.dtype).max if has_range else 1
    grey = np.empty(samples.shape[:2], np.float32)
    for start in range(0, len(grey), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        channels = list(np.moveaxis(samples[rows], -1, 0).astype(np.float32, order="C") / white)
        luma = channels[0]
        if len(channels) >= 3:
            red, green, blue = channels[:3]
            luma = green + 0.299 * (red - green) + 0.114 * (blue - green)  # exact for greys
        if inverted:
            luma = 1 - luma
        if len(channels) in (2, 4):
            luma = (luma if premultiplied else luma * channels[-1]) + (1 - channels[-1])
        grey[rows] = luma
    return grey


def _upright(grey: np.ndarray, orientation: int | None) -> np.ndarray:
    """Undo the mirroring and turning that an EXIF orientation from 1 to 8 records."""
    if orientation in (2, 4, 5, 7):
        grey = np.fliplr(grey)
    quarter_turns = {3: 2, 4: 2, 5: 1, 6: 3, 7: 3, 8: 1}.get(orientation or 1, 0)
    return np.ascontiguousarray(np.rot90(grey, quarter_turns))
