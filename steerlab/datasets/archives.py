"""Two published data sets as their authors distribute them: MNIST-rot and IMAGES.mat."""

import io
import zipfile
import zlib
from os import PathLike
from pathlib import Path

import numpy as np

from .downloads import fetch
from .handwriting import SPLIT_SIZES, Digits, Splits, binarise

MNIST_ROT_URL = "http://www.iro.umontreal.ca/~lisa/icml2007data/mnist_rotation_new.zip"
MNIST_ROT_HASH = "md5:0f9a947ff3d30e95cd685462cbf3b847"
MNIST_ROT_FILES = (
    "mnist_all_rotation_normalized_float_train_valid.amat",
    "mnist_all_rotation_normalized_float_test.amat",
)
OLSHAUSEN_URL = "https://www.rctn.org/bruno/sparsenet/IMAGES.mat"
OLSHAUSEN_HASH = "md5:b20cb33935e95b556cb83bef5e9afcf1"


def mnist_rot(
    path: str | PathLike | None = None, *, threshold: float | None = None
) -> Splits[Digits]:
    """The official MNIST-rot (Larochelle et al. 2007), split 10,000 / 2,000 / 50,000.

    `path` is the zip archive, or a folder that holds it or its two .amat files. Without a path
    the archive is downloaded. Pixels are kept in the order of the file, which may be the
    transpose of MNIST's: never mix these digits with those of `rotated_digits`.
    """
    root = fetch([MNIST_ROT_URL], MNIST_ROT_HASH) if path is None else Path(path).expanduser()
    n_train, n_validation, n_test = SPLIT_SIZES["mnist"]
    parts = []
    for name, expected in zip(MNIST_ROT_FILES, (n_train + n_validation, n_test), strict=True):
        images, labels = _read_table(_find_amat(root, name))
        if len(labels) != expected:
            raise ValueError(
                f"{name} in {root} has {len(labels):,} rows, but MNIST-rot's has {expected:,}. "
                "Download it again, or use read_amat for a file of another length."
            )
        parts.append(Digits(binarise(images, threshold), labels))
    (images, labels), test = parts
    train = Digits(images[:n_train], labels[:n_train])
    return Splits(train, Digits(images[n_train:], labels[n_train:]), test)


def read_amat(path: str | PathLike, *, threshold: float | None = None) -> Digits:
    """Digits from a text file whose rows are 784 grey levels from 0 to 1, then a label."""
    images, labels = _read_table(Path(path).expanduser())
    return Digits(binarise(images, threshold), labels)


def olshausen(path: str | PathLike | None = None) -> np.ndarray:
    """Olshausen and Field's ten natural images, (10, 512, 512), already whitened.

    `path` is IMAGES.mat or its folder; without it the file is downloaded. The images are scaled
    together to unit variance, the scale of `whiten`; the file's own variance is 0.1.
    """
    from scipy.io import loadmat

    file = fetch([OLSHAUSEN_URL], OLSHAUSEN_HASH) if path is None else Path(path).expanduser()
    file = file / "IMAGES.mat" if file.is_dir() else file
    cure = f"Get {OLSHAUSEN_URL} and save it as {file}."
    if not file.exists():
        raise FileNotFoundError(f"There is no file {file}. {cure}")
    try:
        images = loadmat(file).get("IMAGES", np.empty(0))
    except Exception as error:  # SciPy raises many kinds for a damaged file
        raise ValueError(f"{file} cannot be read as a MATLAB file ({error}). {cure}") from error
    if images.shape != (512, 512, 10) or not 0 < images.std() < np.inf:
        raise ValueError(f"{file} has no array IMAGES of ten 512×512 images. {cure}")
    return np.ascontiguousarray(np.moveaxis(images / images.std(), -1, 0), dtype=np.float32)


def _find_amat(root: Path, name: str) -> Path | zipfile.Path:
    archive_name = MNIST_ROT_URL.rsplit("/", 1)[1]
    folder = root.parent if root.suffix == ".amat" else root
    if unpacked := [*folder.glob(name), *folder.glob(f"*/{name}")]:
        return unpacked[0]
    archive = folder / archive_name if folder.is_dir() else folder
    if not archive.exists():
        raise FileNotFoundError(f"Found no {name}. Get {MNIST_ROT_URL} and save it as {archive}.")
    if zipfile.is_zipfile(archive):
        top = zipfile.Path(archive)
        for place in (top, *top.iterdir()):
            if (place / name).exists():
                return place / name
    raise ValueError(f"{archive} is not a whole zip archive with {name}. Get {MNIST_ROT_URL}.")


def _read_table(file: Path | zipfile.Path) -> Digits:
    rows = []
    try:
        with io.TextIOWrapper(file.open("rb"), encoding="utf-8-sig") as lines:
            for number, line in enumerate(lines, 1):
                if fields := line.partition("#")[0].split():
                    rows.append(_read_row(fields, f"Line {number} of {file}"))
    except UnicodeDecodeError as error:
        raise ValueError(
            f"{file} is not plain text. Unpack it, or save it as UTF-8; mnist_rot reads the zip."
        ) from error
    except (zipfile.BadZipFile, zlib.error) as error:
        raise ValueError(f"{file} is damaged ({error}). Download it again.") from error
    if not rows:
        raise ValueError(f"{file} holds no digits: it is empty. Download or copy it again.")
    images = np.array([row[:-1] for row in rows]).reshape(-1, 28, 28)
    return Digits(images, np.array([row[-1] for row in rows], dtype=np.int64))


def _read_row(fields: list[str], where: str) -> np.ndarray:
    layout = (
        "A row is 784 grey levels from 0 to 1 and then a label from 0 to 9, with decimal points "
        "and white space between them. Start a heading with #."
    )
    if len(fields) != 785:
        raise ValueError(
            f"{where} has {len(fields)} values, not 785: is it cut short, or separated by "
            f"commas or semicolons? {layout}"
        )
    try:
        row = np.array(fields, dtype=np.float32)
    except ValueError as error:
        raise ValueError(f"{where}: {error}. {layout}") from error
    if row[-1] not in range(10):
        raise ValueError(f"{where} has the label {fields[-1]}. {layout}")
    valid = np.abs(row[:-1] - 0.5) < 0.51  # room for the rounding of an interpolated image
    if not valid.all():
        raise ValueError(f"{where} has the grey level {fields[valid.argmin()]}. {layout}")
    return row
