"""Saved models: one versioned .npz file of plain arrays and a JSON description, with no pickle."""

import json
import os
import time
import uuid
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator

from . import __version__
from .training import Progress, TrainingState
from .validation import require_number

FORMAT = 1
DESCRIPTION = "steerlab"  # the entry that holds the JSON
RANDOM_STATES = (
    np.random.Generator,
    np.random.RandomState,
    np.random.BitGenerator,
    np.random.SeedSequence,
)


def save(model: BaseEstimator, path: str | PathLike) -> None:
    """Write `model` to exactly `path`. A file already there is replaced whole, or not at all."""
    arrays: dict[str, Any] = {}
    description = json.dumps(
        {"format": FORMAT, "version": __version__, "model": _encode(model, arrays)}
    )
    target = _writable(path)
    draft = target.with_name(f".steerlab-{uuid.uuid4().hex}.part")
    try:
        with draft.open("xb") as file:
            np.savez(file, allow_pickle=False, **{DESCRIPTION: description}, **arrays)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            draft.chmod(target.stat().st_mode)
        draft.replace(target)
    except OSError as error:  # such as a full disk; name the user's file, not the draft
        raise OSError(error.errno, f"Cannot save ({error.strerror})", str(target)) from error
    finally:
        draft.unlink(missing_ok=True)


def load(path: str | PathLike) -> Any:
    """Open a model that `save` or a `Checkpoint` wrote. No code in the file is ever run."""
    with Path(path).expanduser().open("rb") as file:
        if not b"PK".startswith(file.read(2)):
            raise ValueError(f"{path} is not a steerlab model: it is not an .npz file.")
        try:
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
                # NumPy trusts each array's header, so test the checksums before it reads one.
                if DESCRIPTION in archive and archive.zip and (entry := archive.zip.testzip()):
                    raise ValueError(f"wrong checksum of {entry}")
                arrays = dict(archive) if DESCRIPTION in archive else {}
        except MemoryError:
            raise
        except Exception as error:  # zipfile and its decompressors raise many kinds
            raise ValueError(f"{path} is truncated or damaged ({error}). Copy it again.") from error
    if not arrays:
        raise ValueError(f"{path} is not a steerlab model: it was not written by model.save.")
    try:
        description = json.loads(str(arrays[DESCRIPTION]))
        if description["format"] <= FORMAT:
            model = _decode(description["model"], arrays)
            model._require_fitted()
            return model
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise ValueError(
            f"{path} is damaged, or holds something that needs a newer steerlab ({error!r})."
        ) from error
    raise ValueError(
        f"{path} has format {description['format']}, from a newer steerlab; this one reads up to "
        f"format {FORMAT}. Upgrade steerlab to open it."
    )


class Checkpoint:
    """A callback that saves the model about every `seconds` of training, and at the end.

    ``sl.load(path).resume(X)`` then finishes the run, with the very result of an unbroken one.
    """

    def __init__(self, path: str | PathLike, *, seconds: float = 60.0) -> None:
        self.path, self.seconds = _writable(path), seconds  # fails now, not a minute into the run
        require_number("seconds", seconds)
        self._due: float | None = None

    def __call__(self, model: BaseEstimator, progress: Progress) -> None:
        if self._due is None:  # a cell run again by mistake can be stopped before it overwrites
            self._due = time.monotonic() + self.seconds * self.path.exists()
        if progress.verified and (
            time.monotonic() >= self._due or progress.step == progress.n_steps
        ):
            save(model, self.path)
            self._due = time.monotonic() + self.seconds


def _writable(path: str | PathLike) -> Path:
    """`path` in full, if a file can be saved there."""
    path = Path(path).expanduser().resolve()
    if not path.parent.is_dir():
        raise FileNotFoundError(
            f"Cannot save {path.name}: the folder {path.parent} does not exist."
        )
    if path.is_dir():
        raise IsADirectoryError(f"Cannot save to {path}, which is a folder. Name a file in it.")
    if not all(os.access(each, os.W_OK) for each in (path, path.parent) if each.exists()):
        raise PermissionError(f"Cannot save to {path}, which is read-only. Choose another place.")
    return path


def _model_classes() -> dict[str, type]:
    from . import models  # which imports this module

    return {name: getattr(models, name) for name in models.__all__}


def _encode(value: Any, arrays: dict[str, Any]) -> Any:
    """A JSON value for `value`; the arrays in it move to `arrays`."""
    if isinstance(value, BaseEstimator):
        name = type(value).__name__
        if type(value) not in _model_classes().values():
            raise TypeError(f"Only steerlab's own models can be saved, not {name}. Use pickle.")
        fitted = {key: item for key, item in vars(value).items() if key.endswith("_")}
        parts = {"settings": value.get_params(deep=False), "fitted": fitted}
        return {"model": name} | {key: _encode(part, arrays) for key, part in parts.items()}
    if isinstance(value, TrainingState):
        return {"training": _encode(vars(value), arrays)}
    if isinstance(value, RANDOM_STATES):
        return {"generator": _encode(np.random.default_rng(value).bit_generator.state, arrays)}
    if sparse.issparse(value):
        value = value.toarray()
    if isinstance(value, np.ndarray):
        if value.dtype == object:  # the names of a data frame's columns
            return {"names": value.tolist()}
        arrays[f"array_{len(arrays)}"] = value
        return {"array": f"array_{len(arrays) - 1}"}
    if isinstance(value, dict):
        return {"dict": {key: _encode(item, arrays) for key, item in value.items()}}
    if isinstance(value, list | tuple):
        return {"list" if isinstance(value, list) else "tuple": [_encode(x, arrays) for x in value]}
    if isinstance(value, np.generic):  # its type decides the precision of what it multiplies
        return {"scalar": value.item(), "dtype": value.dtype.str}
    return value


def _decode(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    match value:
        case {"model": name, "settings": settings, "fitted": fitted}:
            model = _model_classes()[name](**_decode(settings, arrays))
            vars(model).update(_decode(fitted, arrays))
            return model
        case {"training": fields}:
            return TrainingState(**_decode(fields, arrays))
        case {"generator": encoded}:
            state = _decode(encoded, arrays)
            kinds = {kind.__name__: kind for kind in np.random.BitGenerator.__subclasses__()}
            bits = kinds[state["bit_generator"]]()
            bits.state = state
            return np.random.Generator(bits)
        case {"scalar": item, "dtype": dtype}:
            return np.dtype(dtype).type(item)
        case {"names": names}:
            return np.array(names, object)
        case {"array": name}:
            return arrays[name]
        case {"dict": items}:
            return {key: _decode(item, arrays) for key, item in items.items()}
        case {"list": items}:
            return [_decode(item, arrays) for item in items]
        case {"tuple": items}:
            return tuple(_decode(item, arrays) for item in items)
        case dict():
            raise ValueError(f"unknown entry {sorted(value)}")
    return value
