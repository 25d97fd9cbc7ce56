"""MNIST's handwritten digits (LeCun, Cortes and Burges), upright and turned at random."""

import gzip
import hashlib
import re
import zlib
from importlib.resources import files
from os import PathLike
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from .downloads import cache_folder, fetch
from .preprocessing import Seed, rotate
from .synthetic import RotatedImages

MNIST_MIRRORS = (
    "https://ossci-datasets.s3.amazonaws.com/mnist/",
    "https://storage.googleapis.com/cvdf-datasets/mnist/",
)
# For each file, the MD5 of its contents unpacked and the SHA-256 of the official .gz.
MNIST_FILES = {
    "train-images-idx3-ubyte": (
        "6bbc9ace898e44ae57da46a324031adb",
        "440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609",
    ),
    "train-labels-idx1-ubyte": (
        "a25bea736e30d166cdddb491f175f624",
        "3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c",
    ),
    "t10k-images-idx3-ubyte": (
        "2646ac647ad5339dbf082846283269ea",
        "8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6",
    ),
    "t10k-labels-idx1-ubyte": (
        "27ae3e4e09519cfbb04c329615203637",
        "f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6",
    ),
}
SPLIT_SIZES = {"shipped": (8_000, 1_000, 3_000), "mnist": (10_000, 2_000, 50_000)}

Part = TypeVar("Part")


class Digits(NamedTuple):
    """Images (n, 28, 28), float32 with 0 for paper and 1 for ink, and labels (n,) from 0 to 9."""

    images: np.ndarray
    labels: np.ndarray


class Splits(NamedTuple, Generic[Part]):
    """Disjoint data to learn from, to choose settings on, and to report the final figure on."""

    train: Part
    validation: Part
    test: Part


def digits(*, threshold: float | None = None) -> Digits:
    """The first 12,000 digits of MNIST's training set, which come with steerlab.

    With a `threshold`, pixels above it become 1 and the rest 0.
    """
    with (files(__package__) / "data" / "digits.npz").open("rb") as file, np.load(file) as saved:
        return Digits(binarise(saved["images"] / np.float32(255), threshold), saved["labels"])


def mnist(folder: str | PathLike | None = None, *, threshold: float | None = None) -> Digits:
    """All 70,000 digits of MNIST: the 60,000 for training, then the 10,000 for testing.

    The four files, packed or not, are looked for in `folder` and up to two levels below it.
    Without a folder they come from `cache_folder`, and are downloaded if they are not there.
    """
    parts = [_mnist_file(name, folder) for name in MNIST_FILES]
    pixels = np.concatenate([np.frombuffer(part, np.uint8, offset=16) for part in parts[::2]])
    labels = np.concatenate([np.frombuffer(part, np.uint8, offset=8) for part in parts[1::2]])
    images = pixels.reshape(-1, 28, 28) / np.float32(255)
    return Digits(binarise(images, threshold), labels.astype(np.int64))


def rotated_digits(
    source: str = "shipped",
    *,
    folder: str | PathLike | None = None,
    sizes: tuple[int, int, int] | None = None,
    threshold: float | None = None,
    random_state: Seed = 0,
) -> Splits[RotatedImages]:
    """Digits shuffled, each turned by its own uniform angle, and split three ways.

    Parameters
    ----------
    source : {"shipped", "mnist"}
        "shipped" splits `digits` 8,000 / 1,000 / 3,000. "mnist" regenerates MNIST-rot from all
        of `mnist`, split 10,000 / 2,000 / 50,000.
    folder : path, optional
        Where a local copy of MNIST is. Without it, the source "mnist" is downloaded.
    sizes : (train, validation, test), optional
        Other sizes for the splits.
    threshold : float, optional
        After turning, pixels above it become 1 and the rest 0. Giuffrida and Tsaftaris use 0.3.
    """
    if source not in SPLIT_SIZES:
        raise ValueError(
            f"source must be 'shipped' or 'mnist', not {source!r}. "
            "For a local copy of MNIST, use rotated_digits('mnist', folder=...)."
        )
    if source == "shipped" and folder is not None:
        raise ValueError("To read MNIST from a folder, use rotated_digits('mnist', folder=...).")
    counts = np.asarray(SPLIT_SIZES[source] if sizes is None else sizes)
    if counts.shape != (3,) or counts.dtype.kind not in "iu" or counts.min() < 0:
        raise ValueError(f"sizes must be three counts (train, validation, test), not {sizes!r}.")
    images, labels = digits() if source == "shipped" else mnist(folder)
    if counts.sum() > len(images):
        raise ValueError(
            f"sizes add up to {counts.sum():,}, but the source {source!r} has {len(images):,} "
            "digits. Ask for fewer; the source 'mnist' has 70,000."
        )
    rng = np.random.default_rng(random_state)
    order, angles = rng.permutation(len(images)), rng.uniform(0, 360, len(images))

    def turned(start: int, stop: int) -> RotatedImages:
        chosen, degrees = order[start:stop], angles[start:stop]
        grey = rotate(images[chosen], degrees).clip(0, 1)
        return RotatedImages(binarise(grey, threshold), degrees, labels[chosen])

    ends = np.cumsum(counts)
    return Splits(*map(turned, ends - counts, ends))


def binarise(images: np.ndarray, threshold: float | None) -> np.ndarray:
    """1 above the threshold and 0 elsewhere; with no threshold, the images as they are."""
    if threshold is None:
        return images
    if not 0 <= threshold < 1:
        raise ValueError(f"threshold must be a grey level in [0, 1) like 0.3, not {threshold!r}.")
    return (images > threshold).astype(np.float32)


def _mnist_file(name: str, folder: str | PathLike | None) -> bytes:
    """The unpacked contents of one official file."""
    md5, sha256 = MNIST_FILES[name]
    root = cache_folder() if folder is None else Path(folder).expanduser()
    spelling = re.compile(name.replace("-", "[-._]"), re.IGNORECASE)
    found = [
        path
        for depth in ("*", "*/*", "*/*/*")
        for path in sorted(root.glob(depth))
        if spelling.match(path.name) and path.is_file()
    ]
    # Fashion-MNIST uses the same names and sizes, so only the hash tells which data this is.
    for contents in map(_unpacked, found):
        if hashlib.md5(contents, usedforsecurity=False).hexdigest() == md5:
            return contents
    every_file = f"MNIST is four files: {', '.join(f'{each}.gz' for each in MNIST_FILES)}."
    urls = [f"{mirror}{name}.gz" for mirror in MNIST_MIRRORS]
    if folder is None:
        return _unpacked(fetch(urls, f"sha256:{sha256}", advice=every_file))
    if found:
        raise ValueError(
            f"{found[0]} is not MNIST's {name}: it is damaged, or from another data set such as "
            f"Fashion-MNIST. Replace it with {urls[0]}."
        )
    raise FileNotFoundError(
        f"There is no {name} in the folder {root}. Put {urls[0]} there. {every_file}"
    )


def _unpacked(path: Path) -> bytes:
    contents = path.read_bytes()
    try:
        return gzip.decompress(contents)
    except (OSError, EOFError, zlib.error):  # unpacked already, or damaged: the hash will tell
        return contents
