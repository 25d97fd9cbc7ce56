"""Saved models: one versioned .npz file of plain arrays and a JSON description, with no pickle."""

import json
import os
import time
import uuid
import zipfile
import zlib
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator

from .training import Progress, TrainingState

FORMAT = 1
DESCRIPTION = "steerlab"  # the entry that holds the JSON


def save(model: BaseEstimator, path: str | PathLike) -> None:
    """Write `model` to exactly `path`. A file already there is replaced whole, or not at all."""
    arrays: dict[str, Any] = {}
    description = json.dumps({"format": FORMAT, "model": _encode(model, arrays)})
    target = Path(path).expanduser().resolve()
    _require_folder(target)
    draft = target.with_name(f".{uuid.uuid4().hex}.part")
    try:
        with draft.open("xb") as file:
            np.savez(file, allow_pickle=False, **{DESCRIPTION: description}, **arrays)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            draft.chmod(target.stat().st_mode)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def load(path: str | PathLike) -> Any:
    """Open a model that `save` or a `Checkpoint` wrote. No code in the file is ever run."""
    with Path(path).expanduser().open("rb") as file:
        if file.read(2) != b"PK":
            raise ValueError(f"{path} is not a steerlab model: it is not an .npz file.")
        try:
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
                arrays = dict(archive) if DESCRIPTION in archive else {}
        except (
            zipfile.BadZipFile,
            zlib.error,
            EOFError,
            ValueError,
            OSError,
            RuntimeError,
        ) as error:
            raise ValueError(f"{path} is truncated or damaged ({error}). Copy it again.") from error
    if not arrays:
        raise ValueError(f"{path} is not a steerlab model: it was not written by model.save.")
    try:
        description = json.loads(str(arrays[DESCRIPTION]))
        if description["format"] <= FORMAT:
            return _decode(description["model"], arrays)
    except (KeyError, TypeError, ValueError) as error:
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
        _require_folder(Path(path).expanduser().resolve())  # now, not a minute into the run
        self.path, self.seconds, self._saved_at = path, seconds, -np.inf

    def __call__(self, model: BaseEstimator, progress: Progress) -> None:
        due = time.monotonic() - self._saved_at >= self.seconds
        if progress.verified and (due or progress.step == progress.n_steps):
            save(model, self.path)
            self._saved_at = time.monotonic()


def _require_folder(path: Path) -> None:
    if not path.parent.is_dir():
        raise FileNotFoundError(
            f"Cannot save {path.name}: the folder {path.parent} does not exist."
        )
    if path.is_dir():
        raise IsADirectoryError(f"Cannot save to {path}, which is a folder. Name a file in it.")


def _model_classes() -> dict[str, type]:
    from . import models  # which imports this module

    return {name: getattr(models, name) for name in models.__all__}


def _encode(value: Any, arrays: dict[str, Any]) -> Any:
    """A JSON value for `value`; the arrays in it move to `arrays`."""
    if isinstance(value, BaseEstimator):
        name = type(value).__name__
        if _model_classes().get(name) is not type(value):
            raise TypeError(f"Only steerlab's own models can be saved, not {name}. Use pickle.")
        fitted = {key: item for key, item in vars(value).items() if key.endswith("_")}
        parts = {"settings": value.get_params(deep=False), "fitted": fitted}
        return {"model": name} | {key: _encode(part, arrays) for key, part in parts.items()}
    if isinstance(value, TrainingState):
        return {"training": _encode(vars(value), arrays)}
    if isinstance(value, np.random.Generator | np.random.RandomState):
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
    return value.item() if isinstance(value, np.generic) else value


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
